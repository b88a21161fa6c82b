package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.exchange.Advice;
import io.shardgate.routing.exchange.ExchangePlanner;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.parser.DmlParser;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.syntax.Dml;
import io.shardgate.routing.write.WritePlanner;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Plans statements that read or write rows. Safe for any number of threads. */
public final class Planner {
    /** A plan this costly is worth making anew for each statement's own values. */
    private static final double COSTLY = 20_000;

    private final PlanCache<Plan> plans;
    private final PlanCache<SpreadPlan> spreadPlans;
    private final PlanCache<List<TableName>> scatteredTables;

    /** @param capacity how many plans of ordinary size each of the caches holds */
    public Planner(long capacity) {
        this.plans = new PlanCache<>(capacity);
        this.spreadPlans = new PlanCache<>(capacity);
        this.scatteredTables = new PlanCache<>(capacity);
    }

    /** The plan if it is at hand. Never parses, so an event loop may call it. */
    public @Nullable Plan cached(Tokens tokens, PlanningContext context) {
        return plans.get(tokens, context, null);
    }

    public Plan plan(Tokens tokens, PlanningContext context) {
        Plan plan = cached(tokens, context);
        if (plan == null) {
            BoundStatement statement = bind(tokens, context);
            Shard target = context.target();
            plan = ReplaceSessionValues.apply(statement)
                    .or(() -> InlineSystemTables.apply(statement))
                    .or(() -> target == null ? InlineViews.apply(statement) : Optional.empty())
                    .map(Plan.class::cast)
                    .or(() -> NamedLockPlanner.plan(statement))
                    .orElseGet(() ->
                            target == null ? RoutePlanner.plan(statement) : TargetPlanner.plan(statement, target));
            plans.put(tokens, context, null, plan);
        }
        return plan;
    }

    /** As {@link #cached}, for {@link #spread}. */
    public @Nullable SpreadPlan cachedSpread(Tokens tokens, PlanningContext context, Advice advice) {
        return spreadPlans.get(tokens, context, variant(advice));
    }

    private static Object variant(Advice advice) {
        return List.of(advice.settings(), advice.statisticsGeneration(), advice.mayFold());
    }

    /** The plan for when {@link Plan.Routed}'s values lead to several shards. */
    public SpreadPlan spread(Tokens tokens, PlanningContext context, Advice advice) {
        SpreadPlan plan = cachedSpread(tokens, context, advice);
        if (plan == null) {
            plan = spread(bind(tokens, context), advice);
            if (!(plan instanceof StagedPlan staged && staged.cost() > COSTLY)) {
                spreadPlans.put(tokens, context, variant(advice), plan);
            }
        }
        return plan;
    }

    /** The tables that no vindex narrows. */
    public List<TableName> scattered(Tokens tokens, PlanningContext context) {
        List<TableName> tables = scatteredTables.get(tokens, context, null);
        if (tables == null) {
            tables = ScatteredTables.of(bind(tokens, context));
            scatteredTables.put(tokens, context, null, tables);
        }
        return tables;
    }

    private static SpreadPlan spread(BoundStatement statement, Advice advice) {
        return switch (statement.dml()) {
            case Dml.Read read ->
                ScatterPlanner.plan(statement, advice)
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
