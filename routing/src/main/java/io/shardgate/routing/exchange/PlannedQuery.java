package io.shardgate.routing.exchange;

import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.splice.SqlTemplate;
import java.util.List;
import java.util.Optional;

/**
 * A whole query as SQL that yields its rows where they are.
 *
 * @param placings what tells a row's shard, by positions in the result
 */
record PlannedQuery(
        SqlTemplate sql, Distribution distribution, List<OutputPlacing> placings, double rows, List<Step> steps) {
    record OutputPlacing(Placing.Placer placer, List<Integer> positions) {}

    static List<OutputPlacing> placingsOf(Block block, Distribution distribution) {
        List<Optional<ColumnRef>> outputs = block.outputs().stream()
                .map(output -> Optional.ofNullable(output.column()))
                .toList();
        return distribution.placings().stream()
                .filter(Placing::coversNulls)
                .map(placing -> new OutputPlacing(
                        placing.placer(),
                        placing.columns().stream()
                                .map(column -> outputs.indexOf(Optional.of(column)))
                                .toList()))
                .filter(placing -> !placing.positions().contains(-1))
                .toList();
    }

    /** The distribution in terms of the relation by which the query is used. */
    Distribution distributionAs(QueryTable table) {
        if (!(distribution instanceof Distribution.Spread spread)) {
            return distribution;
        }
        return spread.with(placings.stream()
                .map(placing -> new Placing(
                        placing.placer(),
                        placing.positions().stream().map(table.columns()::get).toList()))
                .toList());
    }
}
