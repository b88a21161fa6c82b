package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.VindexHints;
import io.shardgate.routing.support.Lists;
import java.util.List;

/** A vindex on columns of a relation. {@code allowed} is false if a vindex hint forbids routing by it. */
public record ShardKey(VindexKey key, List<ColumnRef> columns, boolean allowed) {
    /** The functional vindexes of a sharded table, the primary first. */
    static List<ShardKey> of(BaseTable table) {
        return Lists.map(VindexKey.functional(table.stored(), table.name()), key -> {
            List<ColumnRef> columns =
                    Lists.map(key.vindex().columns(), name -> table.column(name).orElseThrow());
            return new ShardKey(key, columns, VindexHints.allow(table.source(), key.vindex()));
        });
    }

    /** Whether rows with equal values in these columns, NULLs too, are always on one shard. */
    public boolean groups() {
        return key.vindex().primary() && key.mapper().keepsEqualValuesTogether();
    }

    boolean linesUpWith(ShardKey other) {
        return key.vindex().primary()
                && other.key.vindex().primary()
                && key.keyspace().equals(other.key.keyspace())
                && columns.size() == other.columns.size()
                && key.mapper().colocatesWith(other.key.mapper());
    }
}
