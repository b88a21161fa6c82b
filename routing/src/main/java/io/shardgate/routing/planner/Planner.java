package io.shardgate.routing.planner;

import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.exchange.ExchangePlanner;
import io.shardgate.routing.planner.exchange.PlannerInputs;
import io.shardgate.routing.planner.write.WritePlanner;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.parser.DmlParser;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Plans statements that read or write rows. Safe for any number of threads. */
public final class Planner {
    /** An exchange plan above this cost isn't cached: planning again with each statement's values pays off. */
    private static final double COSTLY = 20_000;

    private final PlanCache<Plan> plans;
    private final PlanCache<MultiShardPlan> multiShardPlans;
    private final PlanCache<List<TableName>> scatteredTables;

    /** {@code capacity} is the number of plans of ordinary size that each cache holds. */
    public Planner(long capacity) {
        this.plans = new PlanCache<>(capacity);
        this.multiShardPlans = new PlanCache<>(capacity);
        this.scatteredTables = new PlanCache<>(capacity);
    }

    /** The cached plan, or null. Never parses, so an event loop may call it. */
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

    /** As {@link #cached}, for {@link #multiShard}. */
    public @Nullable MultiShardPlan cachedMultiShard(Tokens tokens, PlanningContext context, PlannerInputs.Key key) {
        return multiShardPlans.get(tokens, context, key);
    }

    /** The plan for a statement whose {@link Plan.Routed} plan routes its values to several shards. */
    public MultiShardPlan multiShard(Tokens tokens, PlanningContext context, PlannerInputs inputs) {
        MultiShardPlan plan = cachedMultiShard(tokens, context, inputs.key());
        if (plan == null) {
            plan = multiShard(bind(tokens, context), inputs);
            if (!(plan instanceof ExchangePlan exchange && exchange.cost() > COSTLY)) {
                multiShardPlans.put(tokens, context, inputs.key(), plan);
            }
        }
        return plan;
    }

    /** The statement's tables that must be read on every shard, because no vindex routes them. */
    public List<TableName> scattered(Tokens tokens, PlanningContext context) {
        List<TableName> tables = scatteredTables.get(tokens, context, null);
        if (tables == null) {
            tables = ScatteredTables.of(bind(tokens, context));
            scatteredTables.put(tokens, context, null, tables);
        }
        return tables;
    }

    private static MultiShardPlan multiShard(BoundStatement statement, PlannerInputs inputs) {
        return switch (statement.dml()) {
            case Dml.Read read ->
                ScatterPlanner.plan(statement, inputs)
                        .orElseGet(reason -> ExchangePlanner.plan(statement, inputs, reason));
            case Dml.Evaluate evaluate -> ExchangePlanner.plan(statement, inputs, "DO");
            case Dml.Insert insert -> WritePlanner.plan(statement, inputs);
            case Dml.Update update -> WritePlanner.plan(statement, inputs);
            case Dml.Delete delete -> WritePlanner.plan(statement, inputs);
        };
    }

    public static BoundStatement bind(Tokens tokens, PlanningContext context) {
        return new BoundStatement(DmlParser.parse(tokens), tokens, context.catalog(), context.keyspace());
    }
}
