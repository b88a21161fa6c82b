package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Step;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.List;
import java.util.Optional;

/**
 * A whole query as SQL that yields its rows where they are.
 *
 * @param partitionings what tells a row's shard, by positions in the result
 */
record PlannedQuery(
        SqlTemplate sql, Distribution distribution, List<OutputPlacing> partitionings, double rows, List<Step> steps) {
    record OutputPlacing(Partitioning.Placer placer, List<Integer> positions) {}

    static List<OutputPlacing> placingsOf(Block block, Distribution distribution) {
        List<Optional<ColumnRef>> outputs = block.outputs().stream()
                .map(output -> Optional.ofNullable(output.column()))
                .toList();
        return distribution.partitionings().stream()
                .filter(Partitioning::coversNulls)
                .map(partitioning -> new OutputPlacing(
                        partitioning.placer(),
                        partitioning.columns().stream()
                                .map(column -> outputs.indexOf(Optional.of(column)))
                                .toList()))
                .filter(placing -> !placing.positions().contains(-1))
                .toList();
    }

    /** The distribution in terms of the relation by which the query is used. */
    Distribution distributionAs(QueryTable table) {
        if (!(distribution instanceof Distribution.Partitioned partitioned)) {
            return distribution;
        }
        return partitioned.with(partitionings.stream()
                .map(placing -> new Partitioning(
                        placing.placer(),
                        placing.positions().stream().map(table.columns()::get).toList()))
                .toList());
    }
}
