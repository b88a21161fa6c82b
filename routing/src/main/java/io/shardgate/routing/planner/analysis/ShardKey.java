package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.VindexHints;
import io.shardgate.vschema.FunctionalVindex;
import java.util.List;

/** A vindex on columns of a relation. {@code allowed} is false if a vindex hint forbids routing by it. */
public record ShardKey(VindexKey key, List<ColumnRef> columns, boolean allowed) {
    /** The functional vindexes of a sharded table, the primary first. */
    static List<ShardKey> of(BaseTable table) {
        return table.table().columnVindexes().stream()
                .filter(vindex -> vindex.vindex() instanceof FunctionalVindex)
                .map(vindex -> new ShardKey(
                        new VindexKey(
                                table.keyspace(),
                                table.name(),
                                vindex,
                                table.stored().mapper(vindex)),
                        vindex.columns().stream()
                                .map(name -> table.column(name).orElseThrow())
                                .toList(),
                        VindexHints.allow(table.source(), vindex)))
                .toList();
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
