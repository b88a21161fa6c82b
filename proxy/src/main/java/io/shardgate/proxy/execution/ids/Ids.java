package io.shardgate.proxy.execution.ids;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.ids.IdCounters;
import io.shardgate.proxy.cluster.ids.ShardIds;
import io.shardgate.proxy.cluster.membership.Notices;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.math.BigInteger;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Hands out ids for tables that have a {@link StoredTable#generatedIdColumn}. */
public final class Ids {
    private final ControlPlane control;
    private final Map<TableName, Counter> counters;
    private final Map<TableName, Sequence> sequences;

    /** After a reload, takes over the blocks of the {@code earlier} instance. */
    public Ids(ControlPlane control, @Nullable Ids earlier) {
        this.control = control;
        this.counters = earlier == null ? new ConcurrentHashMap<>() : earlier.counters;
        this.sequences = earlier == null ? new ConcurrentHashMap<>() : earlier.sequences;
        recheckShards();
        if (earlier == null) {
            control.membership().notices().subscribe(revoker(counters));
        }
    }

    private static Notices.Subscriber revoker(Map<TableName, Counter> counters) {
        return (topic, subjects) -> counters.forEach((table, counter) -> {
            if (topic == Notices.Topic.IDS && subjects.test(table.toString())) {
                counter.revoke();
            }
        });
    }

    /** For rows that all generate their ids. */
    public IdRange reserve(StoredTable table, int count, SessionState session) {
        IdRange range = reserve(table, count, null, session);
        if (range.get(count - 1).compareTo(IdLimits.of(table)) > 0) {
            throw IdLimits.exhausted(table, range.start());
        }
        return range;
    }

    /**
     * Reserves {@code count} ids, and room for the explicit ids to come anywhere among them. Blocks until no other
     * proxy can generate one of the explicit ids. A sequence ignores explicit ids.
     */
    public IdRange reserve(StoredTable table, long count, @Nullable ExplicitIds explicit, SessionState session) {
        Table.AutoIncrement sequenced = table.table().autoIncrement();
        return sequenced != null
                ? reserve(sequenced.sequence(), request(count, null, session))
                : counter(table).reserve(control.counters(), source(table), request(count, explicit, session));
    }

    /** As {@link #reserve(StoredTable, long, ExplicitIds, SessionState)}, or null if that would block. */
    public @Nullable IdRange tryReserve(
            StoredTable table, long count, @Nullable ExplicitIds explicit, SessionState session) {
        Table.AutoIncrement sequenced = table.table().autoIncrement();
        return sequenced != null
                ? sequence(sequenced.sequence()).tryReserve(request(count, null, session))
                : counter(table).tryReserve(control.counters(), source(table), request(count, explicit, session));
    }

    private IdRequest request(long count, @Nullable ExplicitIds explicit, SessionState session) {
        return new IdRequest(count, count == 0 ? Stride.ONE : Stride.of(session, control.facts()), explicit);
    }

    /** Reserves {@code count} consecutive values of a sequence table, and returns the first. */
    public BigInteger nextValues(TableName sequence, long count) {
        return reserve(sequence, new IdRequest(count, Stride.ONE, null)).get(0);
    }

    private IdRange reserve(TableName name, IdRequest request) {
        StoredTable table = StoredTable.of(name, control.schema().including(name));
        return sequence(name).reserve(control.counters(), table, request, () -> aboveRowsOf(name));
    }

    /** The lowest id above all rows that use the sequence. An unreachable shard is skipped, as such ids are probed. */
    private BigInteger aboveRowsOf(TableName sequence) {
        Catalog catalog = control.schema().current();
        return catalog.tables().keySet().stream()
                .map(name -> StoredTable.of(name, catalog))
                .filter(table -> table.table().autoIncrement() != null
                        && table.table().autoIncrement().sequence().equals(sequence)
                        && ShardIds.findsHighestRowAtOnce(table))
                .map(table -> control.counters()
                        .shards()
                        .look(table, ShardIds.Witness.ROWS)
                        .free())
                .reduce(BigInteger.ZERO, BigInteger::max);
    }

    /** Never blocks. Call when rows may have been inserted with ids that the proxy didn't see. */
    public void recheckShards() {
        counters.values().forEach(Counter::recheckShards);
        sequences.values().forEach(Sequence::recheckShards);
    }

    /** The table's next id. The shards' own counters miss the ids that were used up without a row. */
    public BigInteger firstFree(StoredTable table) {
        IdCounters store = control.counters();
        return store.firstFreeId(table)
                .max(counter(table).reachedIn(store.generation(source(table).name())));
    }

    /** After DDL: restarts the table's counter from the shards' own counters. */
    public void restart(TableName table) {
        control.counters().reset(StoredTable.of(table, control.schema().current()));
    }

    /** After DDL, which may have recreated a sequence table or dropped a table. */
    public void forgetSequence(TableName table) {
        sequences.remove(table);
        if (control.schema().current().table(table) == null) {
            counters.remove(table);
        }
    }

    /** Copies of a reference table in other keyspaces share their source's counter. */
    private StoredTable source(StoredTable table) {
        TableName source = table.table().source();
        return source == null ? table : StoredTable.of(source, control.schema().current());
    }

    private Counter counter(StoredTable table) {
        return counters.computeIfAbsent(source(table).name(), name -> new Counter());
    }

    private Sequence sequence(TableName name) {
        return sequences.computeIfAbsent(name, unused -> new Sequence());
    }
}
