package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.planner.analysis.TypeOracle;
import io.shardgate.routing.planner.exchange.JoinSettings;
import io.shardgate.routing.planner.exchange.PlannerInputs;
import io.shardgate.routing.semantics.binding.MissingTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gets a statement's plans, and answers the planner's questions by asking shards. */
public final class Planning {
    /** MySQL's limit on the nesting of queries. */
    private static final int MOST_REWRITES = 64;

    private Planning() {}

    /** A statement as it finally runs: on {@code shard}, or else by {@code multiShard}. */
    public record Planned(
            StatementContext context,
            List<Plan.Rewrite> rewrites,
            Plan.Routed routed,
            @Nullable Shard shard,
            @Nullable MultiShardPlan multiShard) {}

    public static Planned plan(StatementContext original) {
        return withFreshTables(original, () -> planOnce(original));
    }

    private static Planned planOnce(StatementContext original) {
        List<Plan.Rewrite> rewrites = new ArrayList<>();
        StatementContext context = original;
        while (true) {
            Plan plan = first(context);
            if (plan instanceof Plan.Routed routed) {
                Shard shard = context.shardOf(routed.location());
                if (shard == null) {
                    refuseReopenedTables(original);
                }
                MultiShardPlan multiShard = shard == null ? multiShard(context) : null;
                if (copiesRows(multiShard)) {
                    context.services().checks().requireAsPlanned(context, routed.accessed());
                }
                if (!(multiShard instanceof Plan.Rewrite rewrite)) {
                    return new Planned(context, rewrites, routed, shard, multiShard);
                }
                refuseIfReadOnly(context, rewrite);
                plan = rewrite;
            }
            context = apply((Plan.Rewrite) plan, context, rewrites);
        }
    }

    private static boolean copiesRows(@Nullable MultiShardPlan plan) {
        return plan instanceof ExchangePlan
                || plan instanceof WritePlan.OnWorkingCopies
                || plan instanceof WritePlan.WithInput
                || plan instanceof WritePlan.OwnedVindex;
    }

    /** The statement's first plan, which tells what it touches. */
    public static Plan.Routed routed(StatementContext original) {
        return (Plan.Routed) first(rewritten(original));
    }

    /** The statement after its rewrites, such as the inlining of views. */
    public static StatementContext rewritten(StatementContext original) {
        return withFreshTables(original, () -> {
            List<Plan.Rewrite> rewrites = new ArrayList<>();
            StatementContext context = original;
            while (first(context) instanceof Plan.Rewrite rewrite) {
                context = apply(rewrite, context, rewrites);
            }
            return context;
        });
    }

    /** Runs a step of planning, and again if it misses a table and the pinned catalog proves outdated. */
    public static <T> T withFreshTables(StatementContext context, Supplier<T> step) {
        return Attempts.run(context, Restart.Scope.QUERY, restarts -> {
            try {
                return step.get();
            } catch (MissingTable missing) {

                Catalog latest = context.refreshed(missing.table());
                throw latest.version() == context.catalog().version()
                        ? missing
                        : new Restart(Restart.Reason.SCHEMA_CHANGED, missing);
            }
        });
    }

    /** Asks for new statistics on the statement's tables, after an estimate has proved far off. */
    public static void resampleTables(StatementContext context) {
        for (AccessedTables.Use use : routed(context).accessed().uses()) {
            context.services().statistics().resampleSoon(use.table());
        }
    }

    /** Never blocks. */
    public static @Nullable Plan cached(StatementContext context) {
        return context.services().planner().cached(context.tokens(), context.planningContext());
    }

    /** Never blocks. */
    public static @Nullable MultiShardPlan cachedMultiShard(StatementContext context) {
        return context.services().planner().cachedMultiShard(context.tokens(), context.planningContext(), key(context));
    }

    /** Raises the faults that MySQL finds as it opens tables, which PREPARE and EXPLAIN report too. */
    private static Plan first(StatementContext context) {
        Plan plan = context.services().planner().plan(context.tokens(), context.planningContext());
        if (plan instanceof Plan.Routed routed) {
            AccessCheck.require(context, routed);
            AccessCheck.requireTables(context, routed.accessed().uses());
            TableChecks.requireRoutable(context, routed.accessed());
        }
        refuseIfReadOnly(context, plan);
        return plan;
    }

    /** MySQL refuses to open a stored table for writing before it finds the faults that planning may find. */
    private static void refuseIfReadOnly(StatementContext context, Plan plan) {
        if (context.transactions().isInReadOnlyTransaction() && opensForWriting(context, plan)) {
            refuseReopenedTables(context);
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
    }

    private static boolean opensForWriting(StatementContext context, Plan plan) {
        return switch (plan) {
            case Plan.Routed routed -> !routed.accessed().firings().isEmpty();
            // Without checks, a rewrite raises no fault before the rewritten statement's own plan is tested.
            case Plan.Rewrite rewrite ->
                rewrite.forUpdate() || (!rewrite.checks().isEmpty() && writesStoredTable(context));
        };
    }

    private static boolean writesStoredTable(StatementContext context) {
        return Planner.bind(context.tokens(), context.planningContext()).writtenTables().stream()
                .anyMatch(table -> !context.session()
                        .temporaryTables()
                        .containsKey(table.stored().name()));
    }

    /** MySQL can't open a temporary table twice, which copies of the table would hide. */
    private static void refuseReopenedTables(StatementContext context) {
        if (!context.session().temporaryTables().isEmpty()) {
            Planner.bind(context.tokens(), context.planningContext()).refuseReopenedTables();
        }
    }

    private static StatementContext apply(Plan.Rewrite rewrite, StatementContext context, List<Plan.Rewrite> applied) {
        applied.add(rewrite);
        if (applied.size() > MOST_REWRITES) {
            throw ErrorCode.SELF_REFERRING_VIEW.error(MOST_REWRITES);
        }
        rewrite.checks().forEach(check -> context.describe(check.sql(), context.borrow(check.shard())));
        return context.derive(rewrite.sql(), context.answer());
    }

    private static MultiShardPlan multiShard(StatementContext context) {
        PlannerInputs inputs = new PlannerInputs(types(context), context.statistics(), key(context));
        return context.services().planner().multiShard(context.tokens(), context.planningContext(), inputs);
    }

    private static PlannerInputs.Key key(StatementContext context) {
        JoinSettings settings = context.session().joinSettings();
        if (context.restartedBy(Restart.Reason.EARLY_FAULT) != null) {
            settings = settings.withoutEarlyTests();
        } else if (context.restartedBy(Restart.Reason.OVERSIZED_BROADCAST) != null) {
            settings = settings.withoutBroadcasts();
        }
        return new PlannerInputs.Key(
                context.services().statistics().generation(), settings, OrderedAggregate.canFoldFor(context.session()));
    }

    private static TypeOracle types(StatementContext context) {
        return (keyspace, query) -> {
            ShardConnection connection = context.borrow(context.transactions().anyShard(keyspace));
            try {
                return Optional.of(Lists.map(context.describe(query, connection).columns(), ColumnKinds::of));
            } catch (ServerError rejected) {
                return Optional.empty();
            }
        };
    }
}
