package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.analysis.Colocation;
import io.shardgate.routing.analysis.Combining;
import io.shardgate.routing.analysis.Partition;
import io.shardgate.routing.analysis.TypeOracle;
import io.shardgate.routing.analysis.Verdict;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.BoundQuery;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.Splice;

/** Tier 2: a query whose shards' rows need only concatenating, merging in order, limiting or adding up. */
final class ScatterPlanner {
    private ScatterPlanner() {}

    static Verdict<SpreadPlan> plan(BoundStatement statement, TypeOracle oracle) {
        if (statement.effects().leavesState()) {
            return Verdict.no(statement.effects().countsRows() ? "SQL_CALC_FOUND_ROWS" : "it assigns variables");
        }
        BoundQuery query = statement.bindings().root();
        Colocation colocation = statement.colocation();
        return query.onlyBlock()
                .map(block -> colocation.joinedRows(block).then(rows -> block(statement, block, rows, oracle)))
                .orElseGet(() -> colocation
                        .query(query)
                        .then(route -> Verdict.yes(new SpreadPlan.Scatter(
                                route, statement.shardText().statement(), new Combination.Concatenate(), null))));
    }

    private static Verdict<SpreadPlan> block(BoundStatement statement, Block block, Partition rows, TypeOracle oracle) {
        Route route = rows.route();
        Splice splice = statement.shardText();
        Holes.ShardValues.splitList(route, splice);
        boolean addsUp = Combining.addsUp(statement, block, route.keyspace(), oracle);
        return (addsUp ? Verdict.yes(rows) : statement.colocation().resultRows(block, rows))
                .then(result -> new Combining(statement, block, splice, ColumnRef::qualified)
                        .plan(addsUp, route.keyspace(), oracle))
                .then(combined -> Verdict.yes(
                        new SpreadPlan.Scatter(route, combined.sql(), combined.combination(), combined.limit())));
    }
}
