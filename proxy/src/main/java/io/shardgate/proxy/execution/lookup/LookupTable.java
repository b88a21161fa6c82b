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
import io.shardgate.routing.support.Lists;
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
        this.placing = backing.table().kind() == Table.Kind.SHARDED ? backing.mapper(backing.primaryVindex()) : null;
    }

    /** The {@code from} values as the lookup table stores them, which for a hashed lookup are hashes. */
    List<KeyLiteral> from(LookupEntry entry) {
        return from(entry.from());
    }

    private List<KeyLiteral> from(List<KeyLiteral> values) {
        return Lists.generate(values.size(), index -> {
            KeyLiteral cell = values.get(index);
            return key.hashed() && !(cell.value() instanceof Value.Null)
                    ? LookupValues.hash(key.hasher(index).placeStored(List.of(cell.value())))
                    : cell;
        });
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

        String to = SqlTemplate.quote(lookup.to());
        byShard(tuples, tuple -> shardsToRead(tuple, access)).forEach((shard, own) -> {
            String condition = new TupleMatcher(all.columns(), own).condition();
            String sql = "SELECT %s, CAST(%s AS BINARY) FROM %s WHERE %s AND %2$s IS NOT NULL %s"
                    .formatted(all.position(), to, backing.quoted(), condition, SqlTemplate.NO_LIMIT);
            statements.put(shard, sql);
        });
        return Lists.map(
                queries.select(statements, access),
                row -> new Hit(TupleMatcher.position(row[0]), lookup.keyspaceIdOf(requireNonNull(row[1]))));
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
                List<Hit> hits = find(Lists.map(asked, this::from), Effects.Access.SHARED_LOCK);
                hits.forEach(hit -> found.put(asked.get(hit.position()), hit.keyspaceId()));
                open = hits.isEmpty() ? List.of() : Lists.filter(asked, row -> !found.containsKey(row));
            }
        }
        return Lists.map(rows, row -> Optional.ofNullable(found.get(row)));
    }

    /** The entries that have no row in the lookup table. */
    List<LookupEntry> missing(List<LookupEntry> entries, Effects.Access access) {
        Set<Hit> hits = new HashSet<>(find(Lists.map(entries, this::from), access));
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
        return Lists.filter(
                unmatched,
                entry -> !found.contains(entry.keyspaceId())
                        || !missing(List.of(entry), access).isEmpty());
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
        String head = BatchWriter.insertInto(backing.quoted(), names);
        byShard(rows, row -> shardsToInsert(names, row)).forEach((shard, own) -> queries.insert(shard, head, own, key));
    }

    void delete(List<LookupEntry> entries) {
        deleteRows(Lists.map(entries, this::row));
    }

    /** Deletes the rows with an entry's {@code from} values, wherever they point. */
    void deleteValues(LookupEntry entry) {
        deleteRows(List.of(from(entry)));
    }

    private void deleteRows(List<List<KeyLiteral>> rows) {
        List<String> names = columns.subList(0, rows.getFirst().size());
        byShard(rows, row -> shardsOf(names, row)).forEach((shard, own) -> {
            String condition = new TupleMatcher(names, own).condition();
            queries.delete(
                    shard, "DELETE FROM " + backing.quoted() + " WHERE " + condition + " " + SqlTemplate.NO_LIMIT, key);
        });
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
                : List.of(backing.shardOf(placing.placeStored(placingValues(names, row))));
    }

    /** The row's values for the lookup table's own primary vindex, up to the first column that the row lacks. */
    private List<Value> placingValues(List<String> names, List<KeyLiteral> row) {
        Map<String, Value> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        IntStream.range(0, names.size())
                .forEach(index -> byName.put(names.get(index), row.get(index).value()));
        return backing.primaryVindex().columns().stream()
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
