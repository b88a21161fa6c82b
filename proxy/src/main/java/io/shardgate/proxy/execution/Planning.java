package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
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
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gets a statement's plans, doing for the planner what takes a connection. */
public final class Planning {
    /** MySQL nests queries no deeper. */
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
        List<Plan.Rewrite> rewrites = new ArrayList<>();
        StatementContext context = original;
        while (true) {
            context = rewritten(context, rewrites);
            Catalog catalog = context.services().catalog();
            Plan.Routed routed = (Plan.Routed) first(context);
            Shard shard = context.shardOf(routed.location());
            refuseAsOpeningTablesWould(original, rewrites, routed, shard == null);
            MultiShardPlan multiShard =
                    shard == null ? multiShard(context, context.session().joinSettings()) : null;
            if (multiShard instanceof Plan.Rewrite rewrite) {
                context = apply(rewrite, context, rewrites);
            } else if (!copiesRows(multiShard)
                    || context.services().checks().areAsPlanned(context, routed.accessed(), catalog)) {
                return new Planned(context, rewrites, routed, shard, multiShard);
            } else {
                context = original;
                rewrites.clear();
            }
        }
    }

    /** MySQL finds these faults before any other, and copies or a rewritten statement would hide them. */
    private static void refuseAsOpeningTablesWould(
            StatementContext original, List<Plan.Rewrite> rewrites, Plan.Routed routed, boolean spreads) {
        if (spreads && !original.session().temporaryTables().isEmpty()) {
            Planner.bind(original.tokens(), original.planningContext()).refuseReopenedTables();
        }
        boolean writesStored = spreads && !routed.accessed().firings().isEmpty();
        if (writesStored || rewrites.stream().anyMatch(Plan.Rewrite::forUpdate)) {
            refuseInReadOnlyTransaction(original);
        }
    }

    /** For a statement that opens a stored table for writing, or defines a table. */
    public static void refuseInReadOnlyTransaction(StatementContext context) {
        if (isInReadOnlyTransaction(context)) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
    }

    private static boolean isInReadOnlyTransaction(StatementContext context) {
        return (context.transactions().statusFlags() & ServerStatus.IN_READ_ONLY_TRANSACTION) != 0;
    }

    private static boolean copiesRows(@Nullable MultiShardPlan plan) {
        return plan instanceof ExchangePlan
                || plan instanceof WritePlan.OnWorkingCopies
                || plan instanceof WritePlan.WithInput
                || plan instanceof WritePlan.OwnedVindex;
    }

    /** Never blocks: the cached plan, unless the statement needs more than running it, or is to be refused. */
    public static @Nullable Plan cached(StatementContext context) {
        Services services = context.services();
        Plan plan = services.planner().cached(context.tokens(), context.planningContext());
        if (!(plan instanceof Plan.Routed routed)) {
            return plan;
        }
        try {
            AccessCheck.require(context, routed);
            return context.directives().timeoutMillis() == 0
                            && services.checks().tryRequireRoutable(routed.accessed())
                    ? plan
                    : null;
        } catch (SqlError leftToTheBlockingPath) {
            return null;
        }
    }

    /** The statement's first plan, which tells what it touches. */
    public static Plan.Routed routed(StatementContext original) {
        return (Plan.Routed) first(rewritten(original));
    }

    /** The statement as it runs once its views and the like are written out. */
    public static StatementContext rewritten(StatementContext original) {
        return rewritten(original, new ArrayList<>());
    }

    /** Runs a step of planning, once more for each table that may have been created since the catalog was read. */
    public static <T> T withFreshTables(Services services, Supplier<T> step) {
        Set<TableName> refreshed = new HashSet<>();
        while (true) {
            try {
                return step.get();
            } catch (MissingTable missing) {
                TableName table = missing.table();
                if (!refreshed.add(table)) {
                    throw missing;
                }
                services.control().schema().refresh(table.keyspace(), List.of(table.name()));
            }
        }
    }

    private static StatementContext rewritten(StatementContext original, List<Plan.Rewrite> rewrites) {
        StatementContext context = original;
        while (first(context) instanceof Plan.Rewrite rewrite) {
            context = apply(rewrite, context, rewrites);
        }
        return context;
    }

    private static StatementContext apply(Plan.Rewrite rewrite, StatementContext context, List<Plan.Rewrite> applied) {
        applied.add(rewrite);
        if (applied.size() > MOST_REWRITES) {
            throw ErrorCode.SELF_REFERRING_VIEW.error(MOST_REWRITES);
        }
        if (!rewrite.checks().isEmpty() && isInReadOnlyTransaction(context) && writesStoredTable(context)) {
            // MySQL reports this ahead of what the checks may find.
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
        for (Plan.Rewrite.Check check : rewrite.checks()) {
            context.transactions()
                    .borrow(check.shard())
                    .describe(context.rendering()
                            .render(check.sql(), check.shard())
                            .text());
        }
        return context.derive(rewrite.sql(), context.answer());
    }

    private static boolean writesStoredTable(StatementContext context) {
        return Planner.bind(context.tokens(), context.planningContext()).writtenTables().stream()
                .anyMatch(table -> !context.session()
                        .temporaryTables()
                        .containsKey(table.stored().name()));
    }

    private static Plan first(StatementContext context) {
        Services services = context.services();
        Plan plan =
                withFreshTables(services, () -> services.planner().plan(context.tokens(), context.planningContext()));
        if (plan instanceof Plan.Routed routed) {
            AccessCheck.require(context, routed);
            // A session that names its shard isn't routed, which lets it move misplaced rows.
            if (context.session().targetShard() == null) {
                services.checks().requireRoutable(routed.accessed());
            }
        }
        return plan;
    }

    /** Never blocks: the cached second plan of a statement that nothing but its own values routes. */
    public static @Nullable MultiShardPlan cachedMultiShard(StatementContext context, Plan.Routed routed) {
        Services services = context.services();
        boolean looksUp = routed.location().routes().stream()
                .anyMatch(route -> !route.lookups().isEmpty());
        return looksUp || services.config().noScatter()
                ? null
                : services.planner()
                        .cachedMultiShard(
                                context.tokens(),
                                context.planningContext(),
                                advice(context, context.session().joinSettings()));
    }

    public static MultiShardPlan multiShard(StatementContext context, JoinSettings settings) {
        return context.services()
                .planner()
                .multiShard(context.tokens(), context.planningContext(), advice(context, settings));
    }

    private static PlannerInputs advice(StatementContext context, JoinSettings settings) {
        long generation = context.services().statistics().generation();
        return new PlannerInputs(
                types(context),
                context.statistics(),
                generation,
                settings,
                OrderedAggregate.canFoldFor(context.session()));
    }

    private static TypeOracle types(StatementContext context) {
        return (keyspace, query) -> {
            ShardConnection connection =
                    context.transactions().borrow(context.transactions().anyShard(keyspace));
            try {
                return Optional.of(
                        connection
                                .describe(context.rendering()
                                        .render(query, connection.shard())
                                        .text())
                                .columns()
                                .stream()
                                .map(ColumnKinds::of)
                                .toList());
            } catch (ServerError rejected) {
                return Optional.empty();
            }
        };
    }
}
