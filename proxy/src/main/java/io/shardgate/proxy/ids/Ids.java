package io.shardgate.proxy.ids;

import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Hands out ids for tables that have a {@link StoredTable#generatedIdColumn}. */
public final class Ids {
    private final ControlPlane control;
    private final Map<TableName, Counter> counters = new ConcurrentHashMap<>();
    private final Map<TableName, Sequence> sequences = new ConcurrentHashMap<>();

    public Ids(ControlPlane control) {
        this.control = control;
    }

    public IdRange reserve(StoredTable table, int count, SessionState session) {
        Demand demand = Demand.of(count, session, control.facts());
        Table.AutoIncrement sequenced = table.table().autoIncrement();
        return sequenced != null
                ? reserve(sequenced.sequence(), demand)
                : counter(table).reserve(source(table), demand);
    }

    /** Never blocks: one id, or null if none is at hand. */
    public @Nullable IdRange tryReserveOne(StoredTable table, SessionState session) {
        Demand demand = Demand.of(1, session, control.facts());
        Table.AutoIncrement sequenced = table.table().autoIncrement();
        return sequenced != null
                ? sequence(sequenced.sequence()).tryReserve(demand)
                : counter(table).tryReserve(source(table), demand);
    }

    /** As {@link #noteExplicit} of one id, or false if that would block. */
    public boolean tryNoteExplicit(StoredTable table, BigInteger id) {
        return highestToNote(table, id, id) == null || counter(table).tryNote(id);
    }

    /** The first of so many consecutive values of a sequence table. */
    public BigInteger nextValues(TableName sequence, long count) {
        return reserve(sequence, new Demand(count, 1, 1)).get(0);
    }

    private IdRange reserve(TableName name, Demand demand) {
        Catalog catalog = control.schema().current();
        if (catalog.table(name) == null) {
            catalog = control.schema().refresh(name.keyspace(), List.of(name.name()));
        }
        return sequence(name).reserve(StoredTable.of(name, catalog), demand);
    }

    /** Returns once no proxy will generate any of these ids, which a client has given. */
    public void noteExplicit(StoredTable table, BigInteger lowest, BigInteger highest) {
        BigInteger top = highestToNote(table, lowest, highest);
        if (top != null) {
            counter(table).note(source(table), lowest, top, true);
        }
    }

    /** An id that the column can't hold fails its statement, and mustn't use up the counter. */
    private static @Nullable BigInteger highestToNote(StoredTable table, BigInteger lowest, BigInteger highest) {
        BigInteger top = highest.compareTo(IdLimits.of(table)) > 0 ? lowest : highest;
        return table.table().autoIncrement() != null || top.signum() <= 0 || top.compareTo(IdLimits.of(table)) > 0
                ? null
                : top;
    }

    /** After DDL: the table's next id is what its shards now say. */
    public void restart(TableName table) {
        control.counters().reset(table);
    }

    /** After DDL on a sequence table. */
    public void forgetSequence(TableName table) {
        sequences.remove(table);
    }

    /** Copies of a reference table in other keyspaces share their source's counter. */
    private StoredTable source(StoredTable table) {
        TableName source = table.table().source();
        return source == null ? table : StoredTable.of(source, control.schema().current());
    }

    private Counter counter(StoredTable table) {
        return counters.computeIfAbsent(source(table).name(), name -> new Counter(control.counters()));
    }

    private Sequence sequence(TableName name) {
        return sequences.computeIfAbsent(name, unused -> new Sequence(control.counters()));
    }
}
