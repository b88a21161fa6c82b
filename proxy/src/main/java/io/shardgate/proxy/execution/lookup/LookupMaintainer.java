package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.execution.ids.IdRange;
import io.shardgate.proxy.execution.rows.RowBatch;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps one lookup table in step with rows that have just been written. */
final class LookupMaintainer {
    private static final Set<String> ONE_TO_ONE_ON_INTEGERS = Set.of("hash", "numeric", "reverse_bits");
    private static final Set<String> ONE_TO_ONE = Set.of("xxhash", "binary_md5");

    private final LookupKey key;
    private final Catalog catalog;
    private final LookupQueries queries;
    private final LookupTable table;
    private final IntFunction<IdRange> ids;

    LookupMaintainer(LookupKey key, Catalog catalog, LookupQueries queries, IntFunction<IdRange> ids) {
        this.key = key;
        this.catalog = catalog;
        this.queries = queries;
        this.table = new LookupTable(key, queries);
        this.ids = ids;
    }

    /** Skips entries with NULL in the first column, which no equality matches, or with ignore_nulls in any column. */
    private List<List<LookupEntry>> batches(List<LookupEntry> entries) {
        int checkedColumns = key.lookup().has(LookupVindex.Flag.IGNORE_NULLS)
                ? key.vindex().columns().size()
                : 1;
        return RowBatch.split(entries.stream()
                .filter(entry -> entry.from().stream()
                        .limit(checkedColumns)
                        .noneMatch(cell -> cell.value() instanceof Value.Null))
                .distinct()
                .toList());
    }

    List<LookupEntry> missing(List<LookupEntry> entries, Effects.Access access) {
        return Lists.flatMap(batches(entries), batch -> table.missing(batch, access).stream());
    }

    void add(List<LookupEntry> entries) {
        batches(entries).forEach(batch -> table.groups(batch).forEach(this::insert));
    }

    private void insert(List<LookupEntry> entries) {
        try {
            table.insert(entries, ids);
        } catch (SqlError e) {
            if (!e.is(ErrorCode.DUPLICATE_ENTRY)) {
                throw e;
            }
            entries.forEach(this::insertAfterConflict);
        }
    }

    /** After a duplicate-key error. The conflicting lookup row may be this entry, an orphan or a true duplicate. */
    private void insertAfterConflict(LookupEntry entry) {
        List<KeyspaceId> present = Lists.map(
                table.find(List.of(table.from(entry)), Effects.Access.EXCLUSIVE_LOCK), LookupTable.Hit::keyspaceId);
        if (present.contains(entry.keyspaceId())) {
            return;
        }
        if (!present.isEmpty()
                && key.backing().schema().indexes().stream()
                        .anyMatch(index -> index.isWithin(key.lookup().from()))) {
            List<LookupEntry> conflicting = Lists.map(present, id -> new LookupEntry(entry.from(), id));
            if (!stillNeeded(conflicting, users()).isEmpty()) {
                throw duplicate(entry);
            }
            table.deleteValues(entry);
        }
        table.insert(List.of(entry), ids);
    }

    private SqlError duplicate(LookupEntry entry) {
        List<String> columns = key.vindex().columns();
        Optional<IndexSchema> index = Lists.find(key.table().schema().indexes(), unique -> unique.isWithin(columns));
        Map<String, String> shown = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (int at = 0; at < columns.size(); at++) {
            shown.put(columns.get(at), LookupValues.shown(entry.from().get(at)));
        }
        String value = index.map(IndexSchema::columnNames)
                .orElseGet(columns::stream)
                .map(shown::get)
                .collect(Collectors.joining("-"));
        return key.table()
                .duplicate(
                        value, index.map(IndexSchema::name).orElse(key.vindex().name()));
    }

    void remove(List<LookupEntry> entries) {
        List<StoredTable> others =
                Lists.filter(users(), user -> !(user.name().equals(key.table().name()) && hasOneRowPerEntry()));
        // Other text may have the same hash, and its rows can't be searched for. A surplus entry does no harm.
        if (key.hashed() && !others.isEmpty()) {
            return;
        }
        for (List<LookupEntry> batch : batches(entries)) {
            table.delete(batch);
            add(stillNeeded(batch, others));
        }
    }

    private List<StoredTable> users() {
        return key.table().keyspace().tablesUsing(key.lookup()).stream()
                .filter(user -> catalog.table(user.name()) != null)
                .map(user -> StoredTable.of(user.name(), catalog))
                .toList();
    }

    /** Whether a unique key rules out a second row with the same values and keyspace id. */
    private boolean hasOneRowPerEntry() {
        ColumnVindex primary = key.table().primaryVindex();
        String type = primary.vindex().type();
        boolean onInteger =
                ValueKind.of(key.table().vindexColumns(primary).getFirst().type()) == ValueKind.INTEGER;
        List<String> fixed =
                new ArrayList<>(key.hashed() ? List.of() : key.vindex().columns());
        if (ONE_TO_ONE.contains(type) || (onInteger && ONE_TO_ONE_ON_INTEGERS.contains(type))) {
            key.table().vindexColumns(primary).stream()
                    .filter(column -> !column.nullable())
                    .forEach(column -> fixed.add(column.name()));
        }
        return key.table().schema().indexes().stream().anyMatch(index -> index.isWithin(fixed));
    }

    /** Which of the entries a row in one of these tables still needs. The rows found are locked. */
    private List<LookupEntry> stillNeeded(List<LookupEntry> entries, List<StoredTable> tables) {
        Keyspace keyspace = key.table().keyspace();
        Map<Integer, List<LookupEntry>> byShard = entries.stream()
                .collect(Collectors.groupingBy(
                        entry -> keyspace.shardOf(entry.keyspaceId()), TreeMap::new, Collectors.toList()));
        Set<KeyspaceId> wanted = entries.stream().map(LookupEntry::keyspaceId).collect(Collectors.toSet());
        List<LookupEntry> needed = new ArrayList<>();
        for (StoredTable user : tables) {
            ColumnVindex vindex = user.table().use(key.lookup());
            EntryReader reader = new EntryReader(user, vindex, catalog, queries);
            byShard.forEach((index, own) -> {
                Shard shard = keyspace.shards().get(index);
                TupleMatcher matching = new TupleMatcher(vindex.columns(), Lists.map(own, LookupEntry::from));
                String rows = " FROM " + user.quoted() + " WHERE " + matching.condition() + " " + SqlTemplate.NO_LIMIT;
                String items = vindex.primary() ? "DISTINCT " + matching.position() : reader.items();
                List<byte[] @Nullable []> found =
                        queries.select(Map.of(shard, "SELECT " + items + rows), Effects.Access.SHARED_LOCK);
                if (vindex.primary()) {
                    // The lookup is this table's primary vindex, so a matching row has the entry's keyspace id.
                    found.forEach(row -> needed.add(own.get(TupleMatcher.position(row[0]))));
                } else {
                    needed.addAll(Lists.filter(reader.entries(found), entry -> wanted.contains(entry.keyspaceId())));
                }
            });
        }
        return needed;
    }
}
