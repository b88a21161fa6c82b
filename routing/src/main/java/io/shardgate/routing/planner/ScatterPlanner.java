package io.shardgate.routing.planner;

import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Colocation;
import io.shardgate.routing.planner.analysis.Combining;
import io.shardgate.routing.planner.analysis.FinalAggregation;
import io.shardgate.routing.planner.analysis.ShardSplit;
import io.shardgate.routing.planner.analysis.Verdict;
import io.shardgate.routing.planner.exchange.ExchangePlanner;
import io.shardgate.routing.planner.exchange.GuardSetOperations;
import io.shardgate.routing.planner.exchange.PlannerInputs;
import io.shardgate.routing.planner.exchange.SortByRelevance;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.sql.splice.Splice;
import java.util.Optional;

/** Tier 2: plans a query whose rows the proxy only has to concatenate, merge-sort, limit or aggregate. */
final class ScatterPlanner {
    private ScatterPlanner() {}

    static Verdict<MultiShardPlan> plan(BoundStatement statement, PlannerInputs inputs) {
        if (statement.effects().leavesState()) {
            return Verdict.no(
                    statement.effects().has(Effects.Trait.COUNTS_ROWS)
                            ? "SQL_CALC_FOUND_ROWS"
                            : "it assigns variables");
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
                .map(block -> colocation.joinedRows(block).then(rows -> block(statement, block, rows, inputs)))
                .orElseGet(() -> colocation
                        .query(query)
                        .then(route -> Verdict.yes(new MultiShardPlan.Scatter(
                                route, statement.shardText().statement(), new Combination.Concatenate(), null))));
    }

    private static Verdict<MultiShardPlan> block(
            BoundStatement statement, Block block, ShardSplit rows, PlannerInputs inputs) {
        Route route = rows.route();
        Splice splice = statement.shardText();
        Placeholders.ShardValues.splitList(route, splice);
        Combining combining = new Combining(statement, block, splice, ColumnRef::qualified);
        Verdict<ShardSplit> separate = statement.colocation().resultRows(block, rows);
        Optional<FinalAggregation> folded =
                separate instanceof Verdict.No && inputs.key().mayFold()
                        ? FinalAggregation.of(statement, block, route.keyspace(), inputs.types())
                                // With hints, leave GROUP BY to the exchange planner: they may ask for redistribution.
                                .filter(groups -> groups.keys().isEmpty()
                                        || ExchangePlanner.hintsWithoutExchange(statement)
                                                .isEmpty())
                        : Optional.empty();
        return folded.map(groups -> Verdict.yes(combining.fold(groups)))
                .orElseGet(() -> separate.then(result -> combining.plan(route.keyspace(), inputs.types())))
                .then(combined -> Verdict.yes(
                        new MultiShardPlan.Scatter(route, combined.sql(), combined.combination(), combined.limit())));
    }
}
