package io.shardgate.proxy.execution;

import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import java.util.HashSet;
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
        if ((access.readOnly() || readsReplicas)
                && mayWrite(plan, execution.services().catalog())) {
            requireWriter(
                    execution,
                    plan.effects().access() == Effects.Access.READ
                            ? "a stored function"
                            : "a statement that writes or locks for writing");
        }
        requireOwnSources(execution, plan.footprint().uses());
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

    private static boolean mayWrite(Plan.Routed plan, Catalog catalog) {
        return plan.effects().access().compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0
                || plan.footprint().uses().stream()
                        .anyMatch(use -> use.write()
                                || (use.opaque() && mayCallFunction(use.table(), catalog, new HashSet<>())));
    }

    /** MySQL keeps a view's text with every name in backquotes, so a name that isn't there isn't used. */
    private static boolean mayCallFunction(TableName view, Catalog catalog, Set<TableName> seen) {
        Set<String> functions = catalog.functions().getOrDefault(view.keyspace(), Set.of());
        TableSchema schema = catalog.table(view);
        String definition = schema == null ? null : schema.viewDefinition();
        if (functions.isEmpty() || definition == null || !seen.add(view)) {
            return false;
        }
        String text = Catalog.folded(definition);
        return text.isEmpty()
                || functions.stream().anyMatch(function -> text.contains(SqlTemplate.quote(function) + "("))
                || catalog.tables().keySet().stream()
                        .filter(other -> other.keyspace().equals(view.keyspace())
                                && definition.contains(SqlTemplate.quote(other.name())))
                        .anyMatch(other -> mayCallFunction(other, catalog, seen));
    }
}
