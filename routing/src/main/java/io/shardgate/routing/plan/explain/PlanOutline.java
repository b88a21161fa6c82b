package io.shardgate.routing.plan.explain;

import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.Rendering;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes a plan as it would run with one statement's values.
 * {@code measured} gives, for a step's name, the lines that report a real run of that step.
 */
public record PlanOutline(Rendering rendering, Function<String, List<Outline>> measured) {
    /** The name under which the statement's last fragment is measured. */
    public static final String RESULT = "result";

    public Outline routed(Plan.Routed plan, Shard shard) {
        List<Outline> children = new ArrayList<>();
        plan.location().routes().stream().distinct().map(PlanOutline::route).forEach(children::add);
        boolean any = plan.location().shard(rendering.arguments()) == Location.ANY_SHARD;
        children.add(new Outline("Shard: " + (any ? "any, such as " : "") + shard));
        children.add(new Outline("SQL: " + sql(plan.sql(), shard)));
        return new Outline("Route (tier 1)", children)
                .plus(measured.apply(RESULT))
                .plus(notes(plan, plan.joinHints()));
    }

    public Outline multiShard(Plan.Routed first, MultiShardPlan plan) {
        Outline outline = switch (plan) {
            case Plan.Rewrite rewrite -> rewrite(rewrite);
            case ExchangePlan exchange -> new ExchangeOutline(this, measured).of(exchange);
            case MultiShardPlan.Scatter scatter ->
                new Outline(
                                "Scatter (tier 2): " + combination(scatter.combination(), scatter.limit()),
                                fragment(scatter.route(), scatter.sql()))
                        .plus(measured.apply(RESULT));
            case WritePlan write -> new WriteOutline(this, new ExchangeOutline(this, measured)).of(write);
        };
        String obstacle = Objects.requireNonNullElse(first.location().obstacle(), "the rows can be on several shards");
        return outline.plus(List.of(new Outline("Not tier 1: " + obstacle)))
                .plus(notes(first, plan instanceof ExchangePlan exchange ? exchange.notes() : first.joinHints()));
    }

    public static Outline rewrite(Plan.Rewrite rewrite) {
        return new Outline("Rewritten with " + rewrite.reason());
    }

    private static List<Outline> notes(Plan.Routed plan, List<ExchangePlan.HintNote> joinHints) {
        return Stream.concat(plan.notes().stream(), joinHints.stream())
                .map(note -> new Outline("Hint: " + note))
                .toList();
    }

    String combination(Combination combination, Query.@Nullable Limit limit) {
        String rows = switch (combination) {
            case Combination.Concatenate concatenate -> "concatenate";
            case Combination.Fold fold -> fold.keys().isEmpty() ? "add up" : "merge groups";
            case Combination.Merge merge -> "merge in order";
        };

        return limit == null
                ? rows
                : "%s, skip %s, keep %s"
                        .formatted(rows, rendering.rowCount(limit.offset()), rendering.rowCount(limit.count()));
    }

    List<Outline> fragment(Route route, SqlTemplate sql) {
        return Stream.concat(Stream.of(route(route)), statements(route.targets(rendering.arguments()), sql).stream())
                .toList();
    }

    /** Shards that get the same text are listed together. */
    List<Outline> statements(List<Shard> shards, SqlTemplate sql) {
        Map<String, List<Shard>> bySql = Lists.groupBy(shards, shard -> sql(sql, shard));
        return Lists.map(
                bySql.entrySet(),
                group -> new Outline(
                        "Shards: " + Lists.join(", ", group.getValue(), Shard::toString),
                        new Outline("SQL: " + group.getKey())));
    }

    private static Outline route(Route route) {
        Stream<String> lookups =
                route.lookups().stream().map(lookup -> lookup.key().toString());
        String keys = Stream.concat(route.keys().stream().map(VindexKey::toString), lookups.distinct())
                .collect(Collectors.joining(", "));
        String kind = route.rank().name().toLowerCase(Locale.ROOT).replace('_', ' ');
        return new Outline("By: "
                + (route instanceof Route.Fixed
                        ? "the table's one shard"
                        : route.rank() == Route.Rank.SCATTER ? "no vindex, so all shards" : keys + ", " + kind));
    }

    String sql(SqlTemplate template, Shard shard) {
        byte[] text = rendering.render(template, shard).text();
        return rendering.arguments().tokens().dialect().charset().decode(text);
    }
}
