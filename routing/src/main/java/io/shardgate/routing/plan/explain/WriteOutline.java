package io.shardgate.routing.plan.explain;

import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;

/** Describes a multi-shard write, with the work that its lookups and unique keys need. */
record WriteOutline(PlanOutline plans, ExchangeOutline exchanges) {

    Outline of(WritePlan plan) {
        return switch (plan) {
            case WritePlan.Scattered write ->
                new Outline("Scatter write (tier 2)", plans.fragment(write.route(), write.sql()));
            case WritePlan.Replicated write ->
                new Outline(
                        "Write to every copy (tier 2)",
                        Lists.flatMap(write.copies(), copy -> plans.statements(copy.shards(), copy.sql()).stream()));
            case WritePlan.SplitInsert insert ->
                new Outline(
                                "Split insert (tier 2): each row goes to its shard as written",
                                upkeep(insert.target(), WritePlan.Action.INSERT))
                        .plus(List.of(new Outline("Otherwise: a working copy, if "
                                + insert.otherwise().reason())));
            case WritePlan.OwnedVindex write ->
                new Outline(
                                "Watched write (tier 2): the rows' keys are read first",
                                plans.fragment(
                                        write.write().route(), write.write().sql()))
                        .plus(upkeep(write.target(), write.otherwise().action()))
                        .plus(List.of(new Outline("Otherwise: a working copy, for a row that moves or more than "
                                + WritePlan.OwnedVindex.MOST_ROWS + " rows")));
            case WritePlan.WithInput write ->
                new Outline("Write on one shard (tier 3)", exchanges.steps(write.inputs(), write.home()))
                        .plus(plans.statements(List.of(write.shard()), write.sql()));
            case WritePlan.OnWorkingCopies write -> onWorkingCopies(write);
        };
    }

    private Outline onWorkingCopies(WritePlan.OnWorkingCopies plan) {
        List<Outline> children = new ArrayList<>(exchanges.steps(plan.inputs(), plan.home()));
        Shard any = plan.home().shards().getFirst();
        for (WritePlan.Written table : plan.tables()) {
            Outline copy = new Outline(
                    "Working copy of " + table.target().stored().name().name());
            WritePlan.Candidates candidates = table.candidates();
            if (candidates != null) {
                copy = copy.plus(exchanges.steps(candidates.fetches(), plan.home()))
                        .plus(plans.fragment(candidates.route(), SqlTemplate.of("SELECT * FROM", candidates.source())));
            }
            if (plan.dryRun() != null) {
                copy = copy.plus(List.of(new Outline("Gets the rows that a dry run of the statement collides with")));
            }
            children.add(copy.plus(upkeep(table.target(), plan.action())));
        }
        children.addAll(List.of(
                new Outline("SQL: " + plans.sql(plan.sql(), any)), new Outline("Not tier 2: " + plan.reason())));
        return new Outline("Write through a working copy (tier 3)", children);
    }

    private static List<Outline> upkeep(WriteTarget target, WritePlan.Action action) {
        List<String> lines = new ArrayList<>();
        target.ownedLookups().forEach(vindex -> lines.add("Lookup " + vindex.name() + ": kept in step"));
        if (action != WritePlan.Action.DELETE) {
            target.unownedLookups().forEach(vindex -> lines.add("Lookup " + vindex.name() + ": verified"));
            target.uniqueKeys()
                    .forEach(key -> lines.add("Unique key " + key.index().name() + ": " + cost(key, target)));
        }
        if (action == WritePlan.Action.INSERT && target.id() != null) {
            lines.add("Ids for " + target.id().name() + ": from the proxy");
        }
        return Lists.map(lines, Outline::new);
    }

    private static String cost(WriteTarget.UniqueKey key, WriteTarget target) {
        return switch (key.guard()) {
            case SHARD -> "free, as equal values share a shard";
            case APPLICATION -> "not checked across shards, as the application guarantees it";
            case LOOKUP -> "kept by its lookup vindex";
            case PROBE ->
                "probed on " + (target.stored().shards().size() - 1) + " other shards"
                        + (target.id() != null && key.holdsWhole(target.id()) ? ", unless the id is generated" : "");
        };
    }
}
