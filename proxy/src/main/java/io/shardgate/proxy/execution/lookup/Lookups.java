package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.proxy.execution.rows.RowBatch;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.KeyspaceLookup;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One session's access to lookup vindexes. A write must update the lookups inside its atomic section, after it has
 * written the table's own rows, and must remove all old entries before it adds any.
 */
public final class Lookups {
    private static final Logger LOG = LoggerFactory.getLogger(Lookups.class);

    private final ControlPlane control;
    private final Ids ids;
    private final SessionState session;
    private final LookupQueries queries;

    /** @param trace is told of each statement sent */
    public Lookups(
            ControlPlane control,
            Ids ids,
            TransactionManager transactions,
            SessionState session,
            BiConsumer<Shard, byte[]> trace) {
        this.control = control;
        this.ids = ids;
        this.session = session;
        this.queries = new LookupQueries(transactions, trace);
    }

    /** Fails with MySQL's duplicate-key error if a unique lookup maps the values to another row. */
    public void add(StoredTable table, ColumnVindex vindex, List<LookupEntry> entries) {
        maintainer(table, vindex).add(entries);
    }

    /** Keeps the entries that other rows still need. Removing an absent entry is not an error. */
    public void remove(StoredTable table, ColumnVindex vindex, List<LookupEntry> entries) {
        maintainer(table, vindex).remove(entries);
    }

    /** For a table that doesn't own the vindex: whether the lookup has all the entries. Those found are locked. */
    public boolean mapsAll(StoredTable table, ColumnVindex vindex, List<LookupEntry> entries) {
        return ((LookupVindex) vindex.vindex()).has(LookupVindex.Flag.NO_VERIFY)
                || maintainer(table, vindex)
                        .missing(entries, Effects.Access.SHARED_LOCK)
                        .isEmpty();
    }

    /** Each row's keyspace id, for a table whose primary vindex is this lookup. The entries found are locked. */
    public List<Optional<KeyspaceId>> keyspaceIds(StoredTable table, ColumnVindex vindex, List<List<KeyLiteral>> rows) {
        return new LookupTable(key(table, vindex), queries).keyspaceIds(rows);
    }

    /** Runs a client's direct write to lookup tables. If rows change, the lookups stop routing before the commit. */
    public OkPacket modifying(List<KeyspaceLookup> modifiedLookups, Supplier<OkPacket> write) {
        if (modifiedLookups.isEmpty()) {
            return write.get();
        }
        return queries.transactions().atomically(() -> {
            OkPacket end = write.get();
            if (end.affectedRows() != 0) {
                modifiedLookups.forEach(this::distrust);
            }
            return end;
        });
    }

    private void distrust(KeyspaceLookup lookup) {
        control.lookups().distrust(lookup.keyspace(), lookup.vindex());
        LOG.warn(
                "A client has changed rows of {}, so vindex {}.{} routes nothing until `lookup fill` has run",
                lookup.vindex().table(),
                lookup.keyspace().name(),
                lookup.vindex().name());
    }

    /** Whether {@link #add} enforces this unique key across shards, so that other shards need no probe. */
    public boolean enforces(StoredTable table, IndexSchema index) {
        return LookupKey.enforcing(table, index, control.schema().current())
                .filter(key -> isComplete(key, Effects.Access.WRITE))
                .isPresent();
    }

    /** Whether a read with this access sees a filled lookup. An old snapshot may predate the end of the fill. */
    public boolean isComplete(LookupKey key, Effects.Access access) {
        OptionalLong since = control.lookups().completeSince(key.table().keyspace(), key.lookup());
        return since.isPresent()
                && hiddenPart(key.table(), key.lookup()).isEmpty()
                && !(access == Effects.Access.READ && queries.transactions().beganBefore(since.getAsLong()));
    }

    /** For each value, the shards that may have its rows. Empty if the lookup can't tell for certain. */
    public Optional<List<BitSet>> find(LookupKey key, List<Value> values, Effects.Access access) {
        // After a write the transaction sees rows newer than its snapshot, whose entries the snapshot may lack.
        if (access == Effects.Access.READ && queries.transactions().wrotePastSnapshot()) {
            return Optional.empty();
        }
        List<Integer> asked = new ArrayList<>();
        List<List<KeyLiteral>> tuples = new ArrayList<>();
        for (int index = 0; index < values.size(); index++) {
            if (!(values.get(index) instanceof Value.Null)) {
                Optional<KeyLiteral> cell = fromCell(key, values.get(index));
                if (cell.isEmpty()) {
                    return Optional.empty();
                }
                asked.add(index);
                tuples.add(List.of(cell.get()));
            }
        }
        Keyspace keyspace = key.table().keyspace();
        LookupTable table = new LookupTable(key, queries);
        Map<List<KeyLiteral>, BitSet> found = new HashMap<>();
        for (List<List<KeyLiteral>> batch :
                RowBatch.split(tuples.stream().distinct().toList())) {
            for (LookupTable.Hit hit : table.find(batch, access)) {
                found.computeIfAbsent(batch.get(hit.position()), unused -> new BitSet())
                        .set(keyspace.shardOf(hit.keyspaceId()));
            }
        }
        // If the application maintains the lookup table, or with no_verify, a row may exist without an entry.
        boolean vouchesForAbsence = key.vindex().owned()
                || (key.lookup().owner() != null && !key.lookup().has(LookupVindex.Flag.NO_VERIFY));
        BitSet absent = vouchesForAbsence ? new BitSet() : keyspace.shardsOf(Destination.ALL);
        List<BitSet> shards = new ArrayList<>(Collections.nCopies(values.size(), new BitSet()));
        for (int index = 0; index < asked.size(); index++) {
            shards.set(asked.get(index), found.getOrDefault(tuples.get(index), absent));
        }
        return Optional.of(shards);
    }

    private static Optional<KeyLiteral> fromCell(LookupKey key, Value value) {
        Optional<KeyLiteral> cell = LookupValues.comparedWith(key.columns().getFirst(), value);
        if (!key.hashed() || cell.isEmpty()) {
            return cell;
        }
        return key.hasher(0).equalTo(List.of(value)) instanceof Destination.Id(KeyspaceId id)
                ? Optional.of(LookupValues.hash(id))
                : Optional.empty();
    }

    LookupQueries queries() {
        return queries;
    }

    LookupKey key(StoredTable table, ColumnVindex vindex) {
        LookupVindex lookup = (LookupVindex) vindex.vindex();
        hiddenPart(table, lookup).ifPresent(hidden -> {
            throw ErrorCode.UNSUPPORTED.error(
                    "keeping vindex %s while a temporary table hides %s".formatted(lookup.name(), hidden));
        });
        return LookupKey.of(table, vindex, control.schema().including(lookup.table()));
    }

    /** The lookup table, or a table that uses the vindex, if a temporary table of this session hides it. */
    private Optional<TableName> hiddenPart(StoredTable table, LookupVindex lookup) {
        if (session.temporaryTables().isEmpty()) {
            return Optional.empty();
        }
        return Stream.concat(
                        Stream.of(lookup.table()),
                        table.keyspace().tablesUsing(lookup).stream().map(Table::name))
                .filter(session.temporaryTables()::containsKey)
                .findFirst();
    }

    LookupMaintainer maintainer(StoredTable table, ColumnVindex vindex) {
        LookupKey key = key(table, vindex);
        return new LookupMaintainer(
                key, control.schema().current(), queries, count -> ids.reserve(key.backing(), count, session));
    }
}
