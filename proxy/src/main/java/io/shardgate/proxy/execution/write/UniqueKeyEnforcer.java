package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.lookup.LookupEntry;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Shard;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** After rows are written: updates their lookup vindexes, and enforces their unique keys across shards. */
record UniqueKeyEnforcer(WriteContext write, WriteTarget target, Numbering numbering) {

    /** Removes the lookup entries of the rows' old values. Call before any {@link #addKeys} of the statement. */
    void removeKeys(List<Change> changes) {
        if (changes.stream().anyMatch(change -> change.alters(target.cascading()))) {
            throw ErrorCode.UNSUPPORTED.error(
                    "a change that a foreign key cascades into a vindex or a unique key across shards");
        }
        for (ColumnVindex vindex : target.ownedLookups()) {
            List<LookupEntry> entries = entries(vindex, changes, Change::before);
            if (!entries.isEmpty()) {
                write.context().lookups().remove(target.stored(), vindex, entries);
            }
        }
    }

    void addKeys(List<Change> changes) {
        target.secondary().forEach(key -> verify(key, changes));
        for (ColumnVindex vindex : target.unownedLookups()) {
            List<LookupEntry> entries = entries(vindex, changes, Change::after);
            if (!entries.isEmpty() && !write.context().lookups().mapsAll(target.stored(), vindex, entries)) {
                throw mismatch(vindex);
            }
        }
        for (ColumnVindex vindex : target.ownedLookups()) {
            List<LookupEntry> entries = entries(vindex, changes, Change::after);
            if (!entries.isEmpty()) {
                write.context().lookups().add(target.stored(), vindex, entries);
            }
        }
        ColumnSchema id = target.id();
        if (id != null) {
            changes.stream()
                    .filter(change -> change.before() == null || change.alters(List.of(id)))
                    .flatMap(change -> Stream.ofNullable(change.after()))
                    .flatMap(row -> idOf(row).stream())
                    .forEach(numbering::written);
            numbering.noteExplicit();
        }
        for (WriteTarget.UniqueKey key : target.checkedKeys()) {
            List<KeyValues> rows = touching(key.columns(), changes, Change::after)
                    .filter(row -> !row.hasNullIn(key.index()))
                    .toList();
            if (!rows.isEmpty() && !write.context().lookups().enforces(target.stored(), key.index())) {
                probe(key, id != null && key.holdsWhole(id) ? withoutSafeIds(rows) : rows);
            }
        }
    }

    private List<KeyValues> withoutSafeIds(List<KeyValues> rows) {
        List<KeyValues> explicit = Lists.filter(
                rows, row -> idOf(row).filter(numbering::isGenerated).isEmpty());
        return explicit.size() < rows.size() && numbering.mayCollide() ? rows : explicit;
    }

    private Optional<BigInteger> idOf(KeyValues row) {
        return Optional.of(row.of(requireNonNull(target.id())))
                .filter(cell -> !cell.equals(KeyLiteral.NULL))
                .map(cell -> new BigDecimal(cell.sql()).toBigInteger());
    }

    /** Reads are routed by secondary vindexes too, so each must map the row to the row's keyspace id. */
    private void verify(VindexKey key, List<Change> changes) {
        List<ColumnSchema> columns = target.stored().vindexColumns(key.vindex());
        touching(columns, changes, Change::after)
                .filter(row -> !row.of(columns).contains(KeyLiteral.NULL))
                .filter(row ->
                        !RowPlacer.place(key.mapper(), row.values(columns)).equals(row.keyspaceId()))
                .findAny()
                .ifPresent(row -> {
                    throw mismatch(key.vindex());
                });
    }

    private static SqlError mismatch(ColumnVindex vindex) {
        return ErrorCode.VINDEX_MISMATCH.error(String.join(", ", vindex.columns()), vindex.name());
    }

    /** Searches the other shards for the rows' values. A row's own shard has enforced the key itself. */
    private void probe(WriteTarget.UniqueKey key, List<KeyValues> rows) {
        Map<Shard, List<KeyValues>> sought = new LinkedHashMap<>();
        for (Shard shard : target.stored().shards()) {
            List<KeyValues> foreign = Lists.filter(rows, row -> !row.shard().equals(shard));
            if (!foreign.isEmpty()) {
                sought.put(shard, foreign);
            }
        }
        KeySearch search = new KeySearch(write, target, key);
        search.searchOutsideTransaction(sought).forEach((shard, seen) -> {
            List<KeyValues> foreign = requireNonNull(sought.get(shard));
            // Two writers of one value would deadlock, so the writer on the higher shard rolls back and retries.
            boolean waits =
                    !write.mayRetry() || foreign.stream().allMatch(row -> Shard.ORDER.compare(row.shard(), shard) < 0);
            List<KeyValues> found = seen.or(() -> search.searchInTransaction(shard, foreign, waits))
                    .orElseThrow(
                            () -> new WriteContext.Yielded(() -> search.searchInTransaction(shard, foreign, true)));
            if (seen.isEmpty() && found.isEmpty()) {
                // The lock may come from this transaction's DELETE of the key. On one server, a locking read that
                // waited for the old row would then find the new one, so this counts as a move.
                foreign.forEach(row ->
                        write.context().transactions().moveRow(target.stored().name(), shard, row.shard()));
            }
            if (!found.isEmpty()) {
                String value = foreign.stream()
                        .map(KeyValues::shard)
                        .distinct()
                        .flatMap(written -> search.shown(written, found.getFirst()).stream())
                        .findFirst()
                        .orElse("?");
                throw target.stored().duplicate(value, key.index().name());
            }
        });
    }

    private List<LookupEntry> entries(
            ColumnVindex vindex, List<Change> changes, Function<Change, @Nullable KeyValues> side) {
        List<ColumnSchema> columns = target.stored().vindexColumns(vindex);
        return touching(Lists.concat(columns, target.backfillColumns()), changes, side)
                .map(row -> new LookupEntry(row.of(columns), requireNonNull(row.keyspaceId())))
                .toList();
    }

    private static Stream<KeyValues> touching(
            List<ColumnSchema> columns, List<Change> changes, Function<Change, @Nullable KeyValues> side) {
        return changes.stream()
                .filter(change -> change.touches(columns))
                .flatMap(change -> Stream.ofNullable(side.apply(change)));
    }
}
