package io.shardgate.proxy.execution;

import io.shardgate.proxy.state.SystemVariables;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import java.util.List;
import java.util.Set;

/**
 * Decides whether a session may run a plan. Every plan passes here on its way out of the planner or its cache.
 * Keyspaces that a user may not use need no check: they are not in the catalog that the user's names are resolved in.
 */
public final class Admission {
    private Admission() {}

    /** Never blocks. */
    static void require(Execution execution, Plan.Routed plan) {
        Services.Access access = execution.services().access();
        boolean readsReplicas = execution.session().readsReplicas();
        if (readsReplicas && plan.footprint().namedLocks()) {
            throw ErrorCode.READ_ONLY_TARGET.error("GET_LOCK and its kin");
        }
        if ((access.readOnly() || readsReplicas) && mayWrite(plan)) {
            requireWriter(
                    execution,
                    plan.effects().access() == Effects.Access.READ
                            ? "a function that MySQL hasn't built in"
                            : "a statement that writes or locks for writing");
        }
        requireOwnSources(execution, plan.footprint().uses());
        if (!plan.footprint().settingHints().isEmpty()) {
            plan.footprint().settingHints().keySet().forEach(name -> requireSettable(execution, name));
        }
    }

    /** Throws if setting the system variable would borrow a privilege that the user isn't lent. */
    public static void requireSettable(Execution execution, String name) {
        if (SystemVariables.isDenied(name, execution.services().access().readOnly())) {
            throw ErrorCode.NEEDS_PRIVILEGE.error(
                    name, execution.session().client().user());
        }
    }

    /** Throws unless the session may change things. */
    public static void requireWriter(Execution execution, String what) {
        if (execution.services().access().readOnly()) {
            throw ErrorCode.READ_ONLY_USER.error(execution.session().client().user(), what);
        }
        if (execution.session().readsReplicas()) {
            throw ErrorCode.READ_ONLY_TARGET.error(what);
        }
    }

    /** For a statement that names tables but has no plan, such as DDL or LOAD DATA. */
    public static void requireTables(Execution execution, Set<Footprint.Use> uses) {
        requireOwnSources(execution, uses);
        if (execution.session().targetShard() == null) {
            uses.forEach(use -> execution.services().checks().placements().require(use.table()));
        }
    }

    /** A change to a reference table's copy is a change to its source. */
    private static void requireOwnSources(Execution execution, Set<Footprint.Use> uses) {
        VSchema vschema = execution.services().access().vschema();
        if (!vschema.isLimited()) {
            return;
        }
        for (Footprint.Use use : uses) {
            TableName source = use.write() && vschema.find(use.table()) instanceof Resolution.Found found
                    ? found.table().source()
                    : null;
            if (source != null && vschema.keyspace(source.keyspace()).isEmpty()) {
                throw ErrorCode.KEYSPACE_DENIED.error(
                        execution.session().client().user(), source.keyspace());
            }
        }
    }

    /** For a statement that is about to run, under {@code no_scatter}. */
    public static void requireNoScatter(Planning.Planned planned) {
        Execution execution = planned.execution();
        if (planned.shard() == null
                && execution.services().config().noScatter()
                && !execution.directives().allowScatter()) {
            List<TableName> scattered =
                    execution.services().planner().scattered(execution.tokens(), execution.planningContext());
            if (!scattered.isEmpty()) {
                throw ErrorCode.SCATTER_REFUSED.error(scattered);
            }
        }
    }

    private static boolean mayWrite(Plan.Routed plan) {
        return plan.effects().access().compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0
                || plan.footprint().uses().stream().anyMatch(Footprint.Use::write)
                || !plan.footprint().routines().isEmpty();
    }
}
