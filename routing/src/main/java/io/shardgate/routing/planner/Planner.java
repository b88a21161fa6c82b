package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.analysis.TypeOracle;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.parser.DmlParser;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.syntax.Dml;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Plans statements that read or write rows. Safe for any number of threads. */
public final class Planner {
    private final PlanCache<Plan> plans;
    private final PlanCache<SpreadPlan> spreadPlans;

    /** @param capacity how many plans of ordinary size each of the two caches holds */
    public Planner(long capacity) {
        this.plans = new PlanCache<>(capacity);
        this.spreadPlans = new PlanCache<>(capacity);
    }

    /** The plan if it is at hand. Never parses, so an event loop may call it. */
    public @Nullable Plan cached(Tokens tokens, PlanningContext context) {
        return plans.get(tokens, context);
    }

    public Plan plan(Tokens tokens, PlanningContext context) {
        return planned(
                plans,
                tokens,
                context,
                statement -> ReplaceSessionValues.apply(statement)
                        .or(() -> InlineViews.apply(statement))
                        .map(Plan.class::cast)
                        .orElseGet(() -> RoutePlanner.plan(statement)));
    }

    /** The plan for when {@link Plan.Routed}'s values lead to several shards. */
    public SpreadPlan spread(Tokens tokens, PlanningContext context, TypeOracle oracle) {
        return planned(spreadPlans, tokens, context, statement -> switch (statement.dml()) {
            case Dml.Read read ->
                ScatterPlanner.plan(statement, oracle).orElseGet(reason -> {
                    throw ErrorCode.UNSUPPORTED.error(reason);
                });
            case Dml.Evaluate evaluate -> throw ErrorCode.UNSUPPORTED.error("DO with a subquery across shards");
            case Dml.Insert insert -> WritePlanner.plan(statement);
            case Dml.Update update -> WritePlanner.plan(statement);
            case Dml.Delete delete -> WritePlanner.plan(statement);
        });
    }

    private static <P> P planned(
            PlanCache<P> cache, Tokens tokens, PlanningContext context, Function<BoundStatement, P> planner) {
        P plan = cache.get(tokens, context);
        if (plan == null) {
            BoundStatement statement =
                    new BoundStatement(DmlParser.parse(tokens), tokens, context.catalog(), context.keyspace());
            plan = planner.apply(statement);
            cache.put(tokens, context, statement.bindings().pinned(), plan);
        }
        return plan;
    }
}
