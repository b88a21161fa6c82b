package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Step;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A whole query as SQL, to be run on the shards of {@code distribution} after {@code steps}.
 *
 * @param partitionings the result columns, by position, that determine a row's shard
 */
record PlannedQuery(
        SqlTemplate sql,
        Distribution distribution,
        List<OutputPartitioning> partitionings,
        double rows,
        List<Step> steps) {
    record OutputPartitioning(Partitioning.Placer placer, List<Integer> positions) {}

    static List<OutputPartitioning> partitioningsOf(Block block, Distribution distribution) {
        List<@Nullable ColumnRef> outputs = block.columnsByPosition();
        return distribution.partitionings().stream()
                .filter(Partitioning::coversNulls)
                .map(partitioning -> new OutputPartitioning(
                        partitioning.placer(), Lists.map(partitioning.columns(), outputs::indexOf)))
                .filter(output -> !output.positions().contains(-1))
                .toList();
    }

    /** The distribution, restated on the columns of the derived table or subquery that wraps this query. */
    Distribution distributionAs(QueryTable table) {
        return distribution.with(Lists.map(
                partitionings,
                output -> new Partitioning(output.placer(), Lists.map(output.positions(), table.columns()::get))));
    }
}
