package io.shardgate.proxy.execution;

import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.analysis.TypeOracle;
import io.shardgate.routing.binding.MissingTable;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.exchange.Advice;
import io.shardgate.routing.exchange.JoinSettings;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.planner.Planner;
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

    /** A statement as it finally runs: on {@code shard}, or else by {@code spread}. */
    public record Planned(
            Execution execution,
            List<Plan.Rewrite> rewrites,
            Plan.Routed routed,
            @Nullable Shard shard,
            @Nullable SpreadPlan spread) {}

    public static Planned plan(Execution original) {
        List<Plan.Rewrite> rewrites = new ArrayList<>();
        Execution execution = original;
        while (true) {
            execution = rewritten(execution, rewrites);
            Catalog catalog = execution.services().catalog();
            Plan.Routed routed = (Plan.Routed) first(execution);
            Shard shard = execution.shardOf(routed.location());
            refuseAsOpeningTablesWould(original, rewrites, routed, shard == null);
            SpreadPlan spread =
                    shard == null ? spread(execution, execution.session().joinSettings()) : null;
            if (spread instanceof Plan.Rewrite rewrite) {
                execution = apply(rewrite, execution, rewrites);
            } else if (!copiesRows(spread)
                    || execution.services().checks().areAsPlanned(execution, routed.footprint(), catalog)) {
                return new Planned(execution, rewrites, routed, shard, spread);
            } else {
                execution = original;
                rewrites.clear();
            }
        }
    }

    /** MySQL finds these faults before any other, and copies or a rewritten statement would hide them. */
    private static void refuseAsOpeningTablesWould(
            Execution original, List<Plan.Rewrite> rewrites, Plan.Routed routed, boolean spreads) {
        if (spreads && !original.session().temporaryTables().isEmpty()) {
            Planner.bind(original.tokens(), original.planningContext()).refuseReopenedTables();
        }
        boolean writesStored = spreads && !routed.footprint().firings().isEmpty();
        if ((original.transactions().statusFlags() & ServerStatus.IN_READ_ONLY_TRANSACTION) != 0
                && (writesStored || rewrites.stream().anyMatch(Plan.Rewrite::forUpdate))) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
    }

    private static boolean copiesRows(@Nullable SpreadPlan plan) {
        return plan instanceof StagedPlan
                || plan instanceof WritePlan.Staged
                || plan instanceof WritePlan.Supplied
                || plan instanceof WritePlan.Watched;
    }

    /** Never blocks: the cached plan, unless the statement needs more than running it, or is to be refused. */
    public static @Nullable Plan atHand(Execution execution) {
        Services services = execution.services();
        Plan plan = services.planner().cached(execution.tokens(), execution.planningContext());
        if (!(plan instanceof Plan.Routed routed)) {
            return plan;
        }
        try {
            Admission.require(execution, routed);
            return execution.directives().timeoutMillis() == 0
                            && services.checks().tryRequireRoutable(routed.footprint())
                    ? plan
                    : null;
        } catch (SqlError leftToTheBlockingPath) {
            return null;
        }
    }

    /** The statement's first plan, which tells what it touches. */
    public static Plan.Routed routed(Execution original) {
        return (Plan.Routed) first(rewritten(original));
    }

    /** The statement as it runs once its views and the like are written out. */
    public static Execution rewritten(Execution original) {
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

    private static Execution rewritten(Execution original, List<Plan.Rewrite> rewrites) {
        Execution execution = original;
        while (first(execution) instanceof Plan.Rewrite rewrite) {
            execution = apply(rewrite, execution, rewrites);
        }
        return execution;
    }

    private static Execution apply(Plan.Rewrite rewrite, Execution execution, List<Plan.Rewrite> applied) {
        applied.add(rewrite);
        if (applied.size() > MOST_REWRITES) {
            throw ErrorCode.SELF_REFERRING_VIEW.error(MOST_REWRITES);
        }
        for (Plan.Rewrite.Check check : rewrite.checks()) {
            execution
                    .transactions()
                    .borrow(check.shard())
                    .describe(execution
                            .rendering()
                            .render(check.sql(), check.shard())
                            .text());
        }
        return execution.derive(rewrite.sql(), execution.answer());
    }

    private static Plan first(Execution execution) {
        Services services = execution.services();
        Plan plan = withFreshTables(
                services, () -> services.planner().plan(execution.tokens(), execution.planningContext()));
        if (plan instanceof Plan.Routed routed) {
            Admission.require(execution, routed);
            // A session that names its shard isn't routed, which lets it move misplaced rows.
            if (execution.session().targetShard() == null) {
                services.checks().requireRoutable(routed.footprint());
            }
        }
        return plan;
    }

    /** Never blocks: the cached second plan of a statement that nothing but its own values routes. */
    public static @Nullable SpreadPlan spreadAtHand(Execution execution, Plan.Routed routed) {
        Services services = execution.services();
        boolean looksUp = routed.location().routes().stream()
                .anyMatch(route -> !route.lookups().isEmpty());
        return looksUp || services.config().noScatter()
                ? null
                : services.planner()
                        .cachedSpread(
                                execution.tokens(),
                                execution.planningContext(),
                                advice(execution, execution.session().joinSettings()));
    }

    public static SpreadPlan spread(Execution execution, JoinSettings settings) {
        return execution
                .services()
                .planner()
                .spread(execution.tokens(), execution.planningContext(), advice(execution, settings));
    }

    private static Advice advice(Execution execution, JoinSettings settings) {
        long generation = execution.services().statistics().generation();
        return new Advice(
                types(execution), execution.statistics(), generation, settings, Groups.canFoldFor(execution.session()));
    }

    private static TypeOracle types(Execution execution) {
        return (keyspace, query) -> {
            Lease lease =
                    execution.transactions().borrow(execution.transactions().anyShard(keyspace));
            try {
                return Optional.of(
                        lease
                                .describe(execution
                                        .rendering()
                                        .render(query, lease.shard())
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
