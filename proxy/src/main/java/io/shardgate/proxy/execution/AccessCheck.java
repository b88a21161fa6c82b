package io.shardgate.proxy.execution;

import io.shardgate.proxy.session.state.SystemVariables;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import java.util.List;
import java.util.Set;

/**
 * Decides whether a session may run a plan. Keyspaces that a user may not use need no check: they are not in the
 * catalog in which the user's names are resolved.
 */
public final class AccessCheck {
    private AccessCheck() {}

    /** Never blocks. */
    public static void require(StatementContext context, Plan.Routed plan) {
        boolean readsReplicas = context.session().readsReplicas();
        if (readsReplicas && plan.accessed().namedLocks()) {
            throw ErrorCode.READ_ONLY_TARGET.error("GET_LOCK and its kin");
        }
        if ((context.userIsReadOnly() || readsReplicas) && mayWrite(plan)) {
            requireWriter(
                    context,
                    plan.effects().access() == Effects.Access.READ
                            ? "a function that MySQL hasn't built in"
                            : "a statement that writes or locks for writing");
        }
        if (!plan.accessed().settingHints().isEmpty()) {
            plan.accessed().settingHints().keySet().forEach(name -> requireSettable(context, name));
        }
    }

    /** Throws if setting the variable needs a privilege of the backend account that the user must not use. */
    public static void requireSettable(StatementContext context, String name) {
        if (SystemVariables.isDenied(name, context.userIsReadOnly())) {
            throw ErrorCode.NEEDS_PRIVILEGE.error(
                    name, context.session().client().user());
        }
    }

    /** Throws unless the session may change things. */
    public static void requireWriter(StatementContext context, String what) {
        if (context.userIsReadOnly()) {
            throw ErrorCode.READ_ONLY_USER.error(context.session().client().user(), what);
        }
        if (context.session().readsReplicas()) {
            throw ErrorCode.READ_ONLY_TARGET.error(what);
        }
    }

    /** Never blocks. Throws if the user may not change a table, or a later topology has placed it differently. */
    public static void requireTables(StatementContext context, Set<AccessedTables.Use> uses) {
        requireOwnSources(context, uses);
        requireCurrent(context, uses);
    }

    /** Never blocks. Throws if a later topology has placed a table differently. */
    public static void requireCurrent(StatementContext context, Set<AccessedTables.Use> uses) {
        if (context.session().targetShard() == null) {
            for (AccessedTables.Use use : uses) {
                context.services().checks().requireCurrent(context, use);
            }
        }
    }

    /** A change to a reference table's copy is a change to its source. */
    private static void requireOwnSources(StatementContext context, Set<AccessedTables.Use> uses) {
        VSchema vschema = context.catalog().vschema();
        if (!vschema.isLimited()) {
            return;
        }
        for (AccessedTables.Use use : uses) {
            TableName source = use.write() && vschema.find(use.table()) instanceof Resolution.Found found
                    ? found.table().source()
                    : null;
            if (source != null && vschema.keyspace(source.keyspace()).isEmpty()) {
                throw ErrorCode.KEYSPACE_DENIED.error(context.session().client().user(), source.keyspace());
            }
        }
    }

    /** For a statement that is about to run on several shards. */
    public static void requireNoScatter(StatementContext context) {
        if (context.config().noScatter() && !context.directives().allowScatter()) {
            List<TableName> scattered =
                    context.services().planner().scattered(context.tokens(), context.planningContext());
            if (!scattered.isEmpty()) {
                throw ErrorCode.SCATTER_REFUSED.error(scattered);
            }
        }
    }

    private static boolean mayWrite(Plan.Routed plan) {
        return plan.effects().access().compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0
                || plan.accessed().uses().stream().anyMatch(AccessedTables.Use::write)
                || !plan.accessed().routines().isEmpty();
    }
}
