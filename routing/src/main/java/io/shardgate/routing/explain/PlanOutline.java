package io.shardgate.routing.explain;

import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.Rendering;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.route.Key;
import io.shardgate.routing.route.Location;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Query;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Describes a plan as it would run with one statement's values. */
public final class PlanOutline {
    private final Rendering rendering;

    public PlanOutline(Rendering rendering) {
        this.rendering = rendering;
    }

    public Outline routed(Plan.Routed plan, Shard shard) {
        List<Outline> children = new ArrayList<>();
        plan.location().routes().stream().distinct().map(PlanOutline::route).forEach(children::add);
        boolean any = plan.location().shard(rendering.arguments()) == Location.ANY_SHARD;
        children.add(new Outline("Shard: " + (any ? "any, such as " : "") + shard));
        children.add(new Outline("SQL: " + sql(plan.sql(), shard)));
        return new Outline("Route (tier 1)", children).plus(notes(plan));
    }

    public Outline spread(Plan.Routed first, SpreadPlan plan) {
        Outline outline = switch (plan) {
            case Plan.Rewrite rewrite -> rewrite(rewrite);
            case SpreadPlan.Scatter scatter ->
                new Outline("Scatter (tier 2): " + combination(scatter), fragment(scatter.route(), scatter.sql()));
            case SpreadPlan.ScatterWrite write ->
                new Outline("Scatter write (tier 2)", fragment(write.route(), write.sql()));
            case SpreadPlan.ReplicatedWrite write ->
                new Outline(
                        "Write to every copy (tier 2)",
                        write.copies().stream()
                                .flatMap(copy -> statements(copy.shards(), copy.sql()).stream())
                                .toList());
        };
        String obstacle = Objects.requireNonNullElse(first.location().obstacle(), "the rows can be on several shards");
        return outline.plus(List.of(new Outline("Not tier 1: " + obstacle))).plus(notes(first));
    }

    public static Outline rewrite(Plan.Rewrite rewrite) {
        return new Outline("Rewritten with " + rewrite.reason());
    }

    private static List<Outline> notes(Plan.Routed plan) {
        return plan.notes().stream().map(note -> new Outline("Hint: " + note)).toList();
    }

    private String combination(SpreadPlan.Scatter scatter) {
        String rows = switch (scatter.combination()) {
            case Combination.Concatenate concatenate -> "concatenate";
            case Combination.AddUp addUp -> "add up";
            case Combination.Merge merge -> "merge in order";
        };
        Query.Limit limit = scatter.limit();
        return limit == null
                ? rows
                : "%s, skip %s, keep %s"
                        .formatted(rows, rendering.rowCount(limit.offset()), rendering.rowCount(limit.count()));
    }

    private List<Outline> fragment(Route route, SqlTemplate sql) {
        return Stream.concat(Stream.of(route(route)), statements(route.targets(rendering.arguments()), sql).stream())
                .toList();
    }

    /** Shards that get the same text are listed together. */
    private List<Outline> statements(List<Shard> shards, SqlTemplate sql) {
        return shards.stream()
                .collect(Collectors.groupingBy(
                        shard -> sql(sql, shard),
                        LinkedHashMap::new,
                        Collectors.mapping(Shard::toString, Collectors.joining(", "))))
                .entrySet()
                .stream()
                .map(group -> new Outline("Shards: " + group.getValue(), new Outline("SQL: " + group.getKey())))
                .toList();
    }

    private static Outline route(Route route) {
        String keys = route.keys().stream().map(Key::toString).collect(Collectors.joining(", "));
        String kind = route.rank().name().toLowerCase(Locale.ROOT).replace('_', ' ');
        return new Outline("By: "
                + (route instanceof Route.Fixed
                        ? "the table's one shard"
                        : route.rank() == Route.Rank.SCATTER ? "no vindex, so all shards" : keys + ", " + kind));
    }

    private String sql(SqlTemplate template, Shard shard) {
        byte[] text = rendering.render(template, shard).text();
        return rendering.arguments().tokens().dialect().charset().decode(text, 0, text.length);
    }
}
