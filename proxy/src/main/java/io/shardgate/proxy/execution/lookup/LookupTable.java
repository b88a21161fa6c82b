package io.shardgate.proxy.execution.lookup;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.ids.IdRange;
import io.shardgate.proxy.execution.rows.BatchWriter;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.proxy.execution.rows.RowBatch;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyspaceId;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one lookup table, on whichever shards hold them. A row is its {@code from} cells, then its {@code to}.
 */
final class LookupTable {
    private final LookupKey key;
    private final LookupVindex lookup;
    private final StoredTable backing;
    private final LookupQueries queries;
    private final List<String> columns;
    private final @Nullable KeyMapper placing;

    /** A lookup row that matched. {@code position} is the index of the searched tuple that the row equals. */
    record Hit(int position, KeyspaceId keyspaceId) {}

    LookupTable(LookupKey key, LookupQueries queries) {
        this.key = key;
        this.lookup = key.lookup();
        this.backing = key.backing();
        this.queries = queries;
        this.columns =
                Stream.concat(lookup.from().stream(), Stream.of(lookup.to())).toList();
        this.placing = backing.table().kind() == Table.Kind.SHARDED
                ? backing.mapper(backing.table().primaryVindex())
                : null;
    }

    /** The {@code from} values as the lookup table stores them, which for a hashed lookup are hashes. */
    List<KeyLiteral> from(LookupEntry entry) {
        return from(entry.from());
    }

    private List<KeyLiteral> from(List<KeyLiteral> values) {
        return IntStream.range(0, values.size())
                .mapToObj(index -> {
                    KeyLiteral cell = values.get(index);
                    return key.hashed() && !(cell.value() instanceof Value.Null)
                            ? LookupValues.hash(key.hasher(index).placeStored(List.of(cell.value())))
                            : cell;
                })
                .toList();
    }

    private List<KeyLiteral> row(LookupEntry entry) {
        byte[] to = lookup.storedTo(entry.keyspaceId());
        KeyLiteral cell = lookup.storage() == LookupVindex.Storage.KEYSPACE_ID
                ? LookupValues.bytes(to)
                : LookupValues.number(new BigDecimal(new String(to, US_ASCII)));
        return Stream.concat(from(entry).stream(), Stream.of(cell)).toList();
    }

    /** Finds rows by their leading {@code from} columns. If tuples compare equal, only the first gets the hits. */
    List<Hit> find(List<List<KeyLiteral>> tuples, Effects.Access access) {
        TupleMatcher all = new TupleMatcher(columns.subList(0, tuples.getFirst().size()), tuples);
        Map<Shard, String> statements = new LinkedHashMap<>();
        byShard(tuples, tuple -> shardsToRead(tuple, access))
                .forEach((shard, own) -> statements.put(
                        shard,
                        "SELECT %s, CAST(%s AS BINARY) FROM %s WHERE %s AND %2$s IS NOT NULL %s"
                                .formatted(
                                        all.position(),
                                        SqlTemplate.quote(lookup.to()),
                                        name(),
                                        new TupleMatcher(all.columns(), own).condition(),
                                        SqlTemplate.NO_LIMIT)));
        return queries.select(statements, access).stream()
                .map(row -> new Hit(TupleMatcher.position(row[0]), lookup.keyspaceIdOf(requireNonNull(row[1]))))
                .toList();
    }

    /** The keyspace id that a unique lookup has for each of these tuples. */
    List<Optional<KeyspaceId>> keyspaceIds(List<List<KeyLiteral>> rows) {
        Map<List<KeyLiteral>, KeyspaceId> found = new HashMap<>();
        for (List<List<KeyLiteral>> batch :
                RowBatch.split(rows.stream().distinct().toList())) {
            List<List<KeyLiteral>> open = batch;
            // Of values that are equal under the collation, such as 'a' and 'A', each query finds only the first.
            while (!open.isEmpty()) {
                List<List<KeyLiteral>> asked = open;
                List<Hit> hits = find(asked.stream().map(this::from).toList(), Effects.Access.SHARED_LOCK);
                hits.forEach(hit -> found.put(asked.get(hit.position()), hit.keyspaceId()));
                open = hits.isEmpty()
                        ? List.of()
                        : asked.stream().filter(row -> !found.containsKey(row)).toList();
            }
        }
        return rows.stream().map(row -> Optional.ofNullable(found.get(row))).toList();
    }

    /** The entries that have no row in the lookup table. */
    List<LookupEntry> missing(List<LookupEntry> entries, Effects.Access access) {
        Set<Hit> hits = new HashSet<>(find(entries.stream().map(this::from).toList(), access));
        List<LookupEntry> unmatched = IntStream.range(0, entries.size())
                .filter(index ->
                        !hits.contains(new Hit(index, entries.get(index).keyspaceId())))
                .mapToObj(entries::get)
                .toList();
        if (entries.size() == 1 || hits.isEmpty()) {
            return unmatched;
        }
        // An entry's hit may have gone to an earlier entry that compares equal, so such entries are checked singly.
        Set<KeyspaceId> found = hits.stream().map(Hit::keyspaceId).collect(Collectors.toSet());
        return unmatched.stream()
                .filter(entry -> !found.contains(entry.keyspaceId())
                        || !missing(List.of(entry), access).isEmpty())
                .toList();
    }

    /** Groups entries by the shard that stores them. For a reference table they form one group. */
    Collection<List<LookupEntry>> groups(List<LookupEntry> entries) {
        return entries.stream()
                .collect(Collectors.groupingBy(
                        entry -> shardsOf(columns, row(entry)).getFirst(),
                        () -> new TreeMap<>(Shard.ORDER),
                        Collectors.toList()))
                .values();
    }

    /** {@code ids} generates ids if the lookup table has an AUTO_INCREMENT column of its own. */
    void insert(List<LookupEntry> entries, IntFunction<IdRange> ids) {
        Optional<String> numbered = backing.generatedIdColumn()
                .map(ColumnSchema::name)
                .filter(column -> columns.stream().noneMatch(column::equalsIgnoreCase));
        List<String> names = Stream.concat(columns.stream(), numbered.stream()).toList();
        List<List<KeyLiteral>> rows = entries.stream()
                .<List<KeyLiteral>>map(entry -> new ArrayList<>(row(entry)))
                .toList();
        if (numbered.isPresent()) {
            IdRange range = ids.apply(rows.size());
            for (int index = 0; index < rows.size(); index++) {
                rows.get(index).add(LookupValues.number(new BigDecimal(range.get(index))));
            }
        }
        String head = BatchWriter.insertInto(name(), names);
        byShard(rows, row -> shardsToInsert(names, row)).forEach((shard, own) -> queries.insert(shard, head, own, key));
    }

    void delete(List<LookupEntry> entries) {
        deleteRows(entries.stream().map(this::row).toList());
    }

    /** Deletes the rows with an entry's {@code from} values, wherever they point. */
    void deleteValues(LookupEntry entry) {
        deleteRows(List.of(from(entry)));
    }

    private void deleteRows(List<List<KeyLiteral>> rows) {
        List<String> names = columns.subList(0, rows.getFirst().size());
        byShard(rows, row -> shardsOf(names, row))
                .forEach((shard, own) -> queries.delete(
                        shard,
                        "DELETE FROM " + name() + " WHERE " + new TupleMatcher(names, own).condition() + " "
                                + SqlTemplate.NO_LIMIT,
                        key));
    }

    private String name() {
        return SqlTemplate.quote(backing.name().name());
    }

    private List<Shard> shardsToRead(List<KeyLiteral> tuple, Effects.Access access) {
        if (placing != null) {
            return shardsOf(columns.subList(0, tuple.size()), tuple);
        }
        // Locking reads of a reference table all use the first shard's copy, or their locks would not conflict.
        return List.of(
                backing.shards().size() > 1 && access == Effects.Access.READ
                        ? queries.transactions().anyShard(backing.keyspace())
                        : backing.shards().getFirst());
    }

    private List<Shard> shardsOf(List<String> names, List<KeyLiteral> row) {
        if (placing == null) {
            return backing.shards();
        }
        List<Value> values = placingValues(names, row);
        Destination destination = values.isEmpty() || values.stream().anyMatch(Value.Null.class::isInstance)
                ? Destination.ALL
                : placing.equalTo(values);
        return backing.keyspace().shardsOf(destination).stream()
                .mapToObj(backing.keyspace().shards()::get)
                .toList();
    }

    private List<Shard> shardsToInsert(List<String> names, List<KeyLiteral> row) {
        return placing == null
                ? backing.shards()
                : List.of(backing.keyspace()
                        .shards()
                        .get(backing.keyspace().shardOf(placing.placeStored(placingValues(names, row)))));
    }

    /** The row's values for the lookup table's own primary vindex, up to the first column that the row lacks. */
    private List<Value> placingValues(List<String> names, List<KeyLiteral> row) {
        Map<String, Value> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        IntStream.range(0, names.size())
                .forEach(index -> byName.put(names.get(index), row.get(index).value()));
        return backing.table().primaryVindex().columns().stream()
                .takeWhile(byName::containsKey)
                .map(byName::get)
                .toList();
    }

    /** In shard order, so that writers take their locks in one order. */
    private static <T> Map<Shard, List<T>> byShard(List<T> items, Function<T, List<Shard>> shards) {
        Map<Shard, List<T>> grouped = new TreeMap<>(Shard.ORDER);
        items.forEach(item -> shards.apply(item)
                .forEach(shard -> grouped.computeIfAbsent(shard, unused -> new ArrayList<>())
                        .add(item)));
        return grouped;
    }
}
