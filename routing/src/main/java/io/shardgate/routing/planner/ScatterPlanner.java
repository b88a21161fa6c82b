package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.analysis.Colocation;
import io.shardgate.routing.analysis.Combining;
import io.shardgate.routing.analysis.FoldedGroups;
import io.shardgate.routing.analysis.Partition;
import io.shardgate.routing.analysis.Verdict;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.BoundQuery;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.exchange.Advice;
import io.shardgate.routing.exchange.ExchangePlanner;
import io.shardgate.routing.exchange.GuardSetOperations;
import io.shardgate.routing.exchange.SortByRelevance;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.Splice;
import java.util.Optional;

/** Tier 2: a query whose shards' rows need only concatenating, merging in order, limiting or folding into groups. */
final class ScatterPlanner {
    private ScatterPlanner() {}

    static Verdict<SpreadPlan> plan(BoundStatement statement, Advice advice) {
        if (statement.effects().leavesState()) {
            return Verdict.no(statement.effects().countsRows() ? "SQL_CALC_FOUND_ROWS" : "it assigns variables");
        }
        if (GuardSetOperations.apply(statement).isPresent()) {
            return Verdict.no("a set operation needs a guard");
        }
        if (SortByRelevance.apply(statement).isPresent()) {
            return Verdict.no("a full-text search needs sorting");
        }
        BoundQuery query = statement.bindings().root();
        Colocation colocation = statement.colocation();
        return query.onlyBlock()
                .map(block -> colocation.joinedRows(block).then(rows -> block(statement, block, rows, advice)))
                .orElseGet(() -> colocation
                        .query(query)
                        .then(route -> Verdict.yes(new SpreadPlan.Scatter(
                                route, statement.shardText().statement(), new Combination.Concatenate(), null))));
    }

    private static Verdict<SpreadPlan> block(BoundStatement statement, Block block, Partition rows, Advice advice) {
        Route route = rows.route();
        Splice splice = statement.shardText();
        Holes.ShardValues.splitList(route, splice);
        Combining combining = new Combining(statement, block, splice, ColumnRef::qualified);
        Verdict<Partition> separate = statement.colocation().resultRows(block, rows);
        Optional<FoldedGroups> folded = separate instanceof Verdict.No && advice.mayFold()
                ? FoldedGroups.of(statement, block, route.keyspace(), advice.types())
                        // A hint may ask for the groups to be redistributed.
                        .filter(groups -> groups.keys().isEmpty()
                                || ExchangePlanner.hintsWithoutExchange(statement)
                                        .isEmpty())
                : Optional.empty();
        return folded.map(groups -> Verdict.yes(combining.fold(groups)))
                .orElseGet(() -> separate.then(result -> combining.plan(route.keyspace(), advice.types())))
                .then(combined -> Verdict.yes(
                        new SpreadPlan.Scatter(route, combined.sql(), combined.combination(), combined.limit())));
    }
}
