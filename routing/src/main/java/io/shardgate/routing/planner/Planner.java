package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.exchange.Advice;
import io.shardgate.routing.exchange.ExchangePlanner;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.parser.DmlParser;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.syntax.Dml;
import io.shardgate.routing.write.WritePlanner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plans statements that read or write rows. Safe for any number of threads. */
public final class Planner {
    /** A plan this costly is worth making anew for each statement's own values. */
    private static final double COSTLY = 20_000;

    private final PlanCache<Plan> plans;
    private final PlanCache<SpreadPlan> spreadPlans;

    /** @param capacity how many plans of ordinary size each of the two caches holds */
    public Planner(long capacity) {
        this.plans = new PlanCache<>(capacity);
        this.spreadPlans = new PlanCache<>(capacity);
    }

    /** The plan if it is at hand. Never parses, so an event loop may call it. */
    public @Nullable Plan cached(Tokens tokens, PlanningContext context) {
        return plans.get(tokens, context, null);
    }

    public Plan plan(Tokens tokens, PlanningContext context) {
        Plan plan = cached(tokens, context);
        if (plan == null) {
            BoundStatement statement = bind(tokens, context);
            plan = ReplaceSessionValues.apply(statement)
                    .or(() -> InlineSystemTables.apply(statement))
                    .or(() -> InlineViews.apply(statement))
                    .map(Plan.class::cast)
                    .or(() -> NamedLockPlanner.plan(statement))
                    .orElseGet(() -> RoutePlanner.plan(statement));
            plans.put(tokens, context, null, plan);
        }
        return plan;
    }

    /** The plan for when {@link Plan.Routed}'s values lead to several shards. */
    public SpreadPlan spread(Tokens tokens, PlanningContext context, Advice advice) {
        Object variant = List.of(advice.settings(), advice.statisticsGeneration());
        SpreadPlan plan = spreadPlans.get(tokens, context, variant);
        if (plan == null) {
            plan = spread(bind(tokens, context), advice);
            if (!(plan instanceof StagedPlan staged && staged.cost() > COSTLY)) {
                spreadPlans.put(tokens, context, variant, plan);
            }
        }
        return plan;
    }

    private static SpreadPlan spread(BoundStatement statement, Advice advice) {
        return switch (statement.dml()) {
            case Dml.Read read ->
                ScatterPlanner.plan(statement, advice.types())
                        .orElseGet(reason -> ExchangePlanner.plan(statement, advice, reason));
            case Dml.Evaluate evaluate -> ExchangePlanner.plan(statement, advice, "DO");
            case Dml.Insert insert -> WritePlanner.plan(statement, advice);
            case Dml.Update update -> WritePlanner.plan(statement, advice);
            case Dml.Delete delete -> WritePlanner.plan(statement, advice);
        };
    }

    public static BoundStatement bind(Tokens tokens, PlanningContext context) {
        return new BoundStatement(DmlParser.parse(tokens), tokens, context.catalog(), context.keyspace());
    }
}
