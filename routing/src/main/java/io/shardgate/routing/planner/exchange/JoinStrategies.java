package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Chooses how to bring a join's matching rows together: in place, or by gather, broadcast or redistribution. */
record JoinStrategies(ExchangePlanningContext planning, Function<SubPlan, List<ColumnRef>> needed) {
    /** Above this many rows, maintaining an index during the load costs more than MySQL's hash join without one. */
    private static final double MOST_ROWS_INDEXED = 5000;

    /** A planned join. The caller runs {@code notes}, which marks its hints as used, only if it keeps the join. */
    record Joined(SubPlan subPlan, boolean hinted, Runnable notes) {}

    /** The two sides of a join. In each equality the left side's column comes first. */
    private record Pair(SubPlan left, SubPlan right, List<Condition.Equates> equalities, boolean outer) {
        Pair flipped() {
            return new Pair(
                    /* left= */ right, /* right= */ left, Lists.map(equalities, Condition.Equates::flipped), outer);
        }

        List<ColumnRef> leftKeys() {
            return Lists.map(equalities, Condition.Equates::left);
        }

        List<ColumnRef> rightKeys() {
            return flipped().leftKeys();
        }
    }

    /** Both sides after any exchanges, ready to be joined on the shards of {@code distribution}. */
    private record Placed(SubPlan left, SubPlan right, Distribution distribution, List<JoinHints.Use> hints) {
        Placed flipped() {
            return new Placed(/* left= */ right, /* right= */ left, distribution, hints);
        }

        double cost() {
            return SubPlan.costOf(Lists.union(left.steps(), right.steps()));
        }

        boolean hinted() {
            return hints.stream().anyMatch(JoinHints.Use::choosesPlan);
        }
    }

    Joined inner(SubPlan left, SubPlan right, List<Conjunct> between) {
        Pair pair = pair(left, right, between, false);
        Placed placed = place(pair);
        Distribution distribution = placed.distribution().with(innerPartitionings(placed, pair));
        SubPlan joined = placed.left().join(placed.right(), null, List.of(), distribution, rows(pair, between));
        return new Joined(filtered(joined, between, 1), placed.hinted(), () -> planning.hints.used(placed.hints()));
    }

    SubPlan outer(SubPlan preserved, SubPlan nullable, List<Conjunct> on) {
        boolean needsSubqueries =
                on.stream().anyMatch(conjunct -> !conjunct.subqueries().isEmpty());
        Pair pair = pair(needsSubqueries ? onOneShard(preserved) : preserved, nullable, on, true);
        Placed placed = place(pair);
        planning.hints.used(placed.hints());
        Distribution distribution =
                placed.distribution().with(placed.left().distribution().partitionings());
        double rows = Math.max(preserved.rows(), rows(pair, on));
        SubPlan both = placed.left().join(placed.right(), List.of(), on, distribution, rows);
        Splice text = textOf(on, both);
        List<Step> steps = bringSubqueries(on, both, text);
        return placed.left()
                .join(placed.right(), conditions(on, both, text), on, distribution, rows)
                .after(steps);
    }

    /** Filters the sub-plan by the conjuncts, and brings the tables of their subqueries to its shards. */
    SubPlan filtered(SubPlan subPlan, List<Conjunct> conjuncts, double selectivity) {
        Splice text = textOf(conjuncts, subPlan);
        List<Step> steps = bringSubqueries(conjuncts, subPlan, text);
        return subPlan.filtered(conditions(conjuncts, subPlan, text), conjuncts, selectivity, steps);
    }

    private Splice textOf(List<Conjunct> conjuncts, SubPlan subPlan) {
        Splice text = planning.text();
        conjuncts.forEach(conjunct -> subPlan.spellIn(conjunct.nodes(), planning.bindings, text));
        return text;
    }

    private List<Step> bringSubqueries(List<Conjunct> conjuncts, SubPlan subPlan, Splice text) {
        return new BringInputs(planning, subPlan.distribution(), text)
                .bring(conjuncts.stream().flatMap(conjunct -> conjunct.subqueries().stream()));
    }

    private List<SqlTemplate> conditions(List<Conjunct> conjuncts, SubPlan subPlan, Splice text) {
        return Lists.map(conjuncts, conjunct -> planning.condition(conjunct, text, subPlan::spell));
    }

    /** Picks one shard for a sub-plan whose rows are on every shard. Any other sub-plan is returned as it is. */
    SubPlan onOneShard(SubPlan subPlan) {
        return subPlan.distribution() instanceof Distribution.Everywhere everywhere
                ? subPlan.at(everywhere.atSite(planning.home))
                : subPlan;
    }

    private static Pair pair(SubPlan left, SubPlan right, List<Conjunct> conjuncts, boolean outer) {
        List<Condition.Equates> equalities = conjuncts.stream()
                .flatMap(conjunct -> conjunct.equalities().stream())
                .map(equality -> left.has(equality.left()) ? equality : equality.flipped())
                .filter(equality -> left.has(equality.left()) && right.has(equality.right()))
                .distinct()
                .toList();
        return new Pair(left, right, equalities, outer);
    }

    private double rows(Pair pair, List<Conjunct> conjuncts) {
        int others = (int) conjuncts.stream()
                .filter(conjunct -> conjunct.equalities().isEmpty())
                .count();
        return planning.estimates.joined(pair.left(), pair.right(), pair.equalities(), others);
    }

    /** An inner join keeps the partitionings of both sides, also on the columns that the join equates with them. */
    private static List<Partitioning> innerPartitionings(Placed placed, Pair pair) {
        List<Partitioning> own = Lists.concat(
                placed.left().distribution().partitionings(),
                placed.right().distribution().partitionings());
        Stream<Partitioning> carried = own.stream()
                .flatMap(partitioning ->
                        Stream.of(pair, pair.flipped()).flatMap(side -> across(partitioning, side).stream()));
        return Stream.concat(own.stream(), carried).distinct().toList();
    }

    /** Restates a partitioning of the left side on the right side's columns that the join equates with it. */
    private static Optional<Partitioning> across(Partitioning partitioning, Pair pair) {
        return partitioning.translated(column -> pair.equalities().stream()
                .filter(equality ->
                        equality.left().equals(column) && partitioning.carriesOver(column, equality.right()))
                .map(Condition.Equates::right)
                .findFirst());
    }

    private Placed place(Pair pair) {
        Optional<Placed> free = inPlace(pair);
        if (free.isPresent()) {
            return free.get();
        }
        Optional<Placed> hashed = bothByHash(pair);
        List<Placed> options = Stream.of(
                        Optional.of(gathered(pair)),
                        broadcast(pair),
                        pair.outer()
                                ? Optional.<Placed>empty()
                                : broadcast(pair.flipped()).map(Placed::flipped),
                        redistributeRight(pair, false, hashed.isPresent()),
                        redistributeRight(pair.flipped(), pair.outer(), hashed.isPresent())
                                .map(Placed::flipped),
                        hashed)
                .flatMap(Optional::stream)
                .toList();
        boolean few = pair.left().rows() + pair.right().rows() < Estimates.FEW_ROWS;
        return options.stream()
                .filter(Placed::hinted)
                .min(Comparator.comparingDouble(Placed::cost))
                .orElseGet(() ->
                        few ? options.getFirst() : Collections.min(options, Comparator.comparingDouble(Placed::cost)));
    }

    private Optional<Placed> inPlace(Pair pair) {
        Distribution left = pair.left().distribution();
        Distribution right = pair.right().distribution();
        if (right.isWholeAt(left, planning.home)) {
            return Optional.of(new Placed(pair.left(), pair.right(), left, List.of()));
        }
        // If the preserved side is on every shard and the other is partitioned, each shard would NULL-extend a row.
        boolean rightIsDivided = right instanceof Distribution.Partitioned && !right.isWholeAt(right, planning.home);
        if (left.isWholeAt(right, planning.home) && !(pair.outer() && rightIsDivided)) {
            return Optional.of(new Placed(pair.left(), pair.right(), right, List.of()));
        }
        if (!(left instanceof Distribution.Partitioned one
                && right instanceof Distribution.Partitioned other
                && areColocated(pair))) {
            return Optional.empty();
        }
        return (pair.outer() ? Stream.of(one) : Stream.of(one, other))
                .filter(side -> pair.left().runsOn(side.route()) && pair.right().runsOn(side.route()))
                .min(Comparator.comparing(Distribution.Partitioned::route, Route.BEST_FIRST))
                .map(side -> new Placed(pair.left(), pair.right(), side, List.of()));
    }

    private static boolean areColocated(Pair pair) {
        return pair.left().distribution().partitionings().stream()
                .flatMap(partitioning -> across(partitioning, pair).stream())
                .anyMatch(expected -> pair.right().distribution().partitionings().stream()
                        .anyMatch(
                                actual -> actual.columns().equals(expected.columns()) && actual.agreesWith(expected)));
    }

    private Placed gathered(Pair pair) {
        return new Placed(
                gathered(pair.left(), pair.leftKeys()),
                gathered(pair.right(), pair.rightKeys()),
                Distribution.COORDINATOR,
                List.of());
    }

    SubPlan gathered(SubPlan subPlan, List<ColumnRef> searched) {
        return subPlan.distribution().isWholeAt(Distribution.COORDINATOR, planning.home)
                ? subPlan.at(Distribution.COORDINATOR)
                : planning.mover.move(
                        subPlan,
                        needed.apply(subPlan),
                        searched,
                        new Mover.Whole(Distribution.COORDINATOR),
                        "joined on one shard");
    }

    /** A broadcast join: the right side is copied whole to each shard of the left side, which doesn't move. */
    private Optional<Placed> broadcast(Pair pair) {
        SubPlan large = pair.left();
        if (!(large.distribution() instanceof Distribution.Partitioned partitioned)) {
            return Optional.empty();
        }
        JoinSettings settings = planning.settings;
        List<JoinHints.Use> hints = planning.hints.broadcasting(pair.right());
        Site site = partitioned.site(planning.home);
        boolean toOneShard = partitioned.route() instanceof Route.Fixed;
        List<ColumnRef> columns = needed.apply(pair.right());
        double bytes = planning.dynamicFilters.apply(pair.right()).rows() * planning.estimates.width(columns);
        double alongside = large.steps().stream()
                .filter(step -> step instanceof Step.Exchange exchange
                        && exchange.movement() instanceof Movement.Broadcast
                        && exchange.destination().equals(site))
                .mapToDouble(step -> step.estimate().bytes())
                .sum();
        boolean small =
                bytes <= settings.smallTableBytes() && (alongside == 0 || alongside + bytes <= settings.totalBytes());
        if (!toOneShard && (!settings.mayBroadcast() || (hints.isEmpty() && !(settings.autoConvertJoin() && small)))) {
            return Optional.empty();
        }
        long most = toOneShard ? Long.MAX_VALUE : Math.max(settings.smallTableBytes(), (long) (4 * bytes));
        SubPlan copy = planning.mover.move(
                pair.right(),
                columns,
                pair.rightKeys(),
                new Mover.Whole(partitioned, most),
                (hints.isEmpty() ? "small beside " : "hinted, beside ") + large);
        return Optional.of(new Placed(large, copy, partitioned, hints));
    }

    /** Redistributes only the right side, by the left side's partitioning, so that the left side doesn't move. */
    private Optional<Placed> redistributeRight(Pair pair, boolean rightIsPreserved, boolean canHashBoth) {
        SubPlan staying = pair.left();
        if (!(staying.distribution() instanceof Distribution.Partitioned partitioned)) {
            return Optional.empty();
        }
        Route route =
                rightIsPreserved ? new Route.Everywhere(partitioned.route().keyspace()) : partitioned.route();
        return partitioned.partitionings().stream()
                .flatMap(partitioning -> across(partitioning, pair).stream())
                // Leave a hot key to the strategy that hashes both sides, which alone can split it over shards.
                .filter(partitioning -> staying.runsOn(route)
                        && !(canHashBoth && new Skews(planning).isHot(pair.right(), partitioning.columns())))
                .findFirst()
                .map(partitioning -> {
                    // If the side that stays is preserved, shards that receive no rows must still run the join.
                    Mover.ByKey destination =
                            new Mover.ByKey(partitioning, route, List.of(), false, rightIsPreserved || !pair.outer());
                    SubPlan moved = byKey(pair.right(), destination, rightIsPreserved, "to its partners in " + staying);
                    return new Placed(
                            staying, moved, moved.distribution(), planning.hints.redistributing(pair.right()));
                });
    }

    private Optional<Placed> bothByHash(Pair original) {
        List<Condition.Equates> equalities = Lists.filter(
                original.equalities(),
                equality -> HashForm.of(equality.left(), equality.right()).isPresent());
        if (equalities.isEmpty() || planning.estimates.homeShards() == 1) {
            return Optional.empty();
        }
        Pair pair = new Pair(original.left(), original.right(), equalities, original.outer());
        List<HashForm> forms = Lists.map(
                equalities,
                equality -> HashForm.of(equality.left(), equality.right()).orElseThrow());
        Skews.InJoin skew = new Skews(planning)
                .inJoin(pair.left(), pair.leftKeys(), pair.right(), pair.rightKeys(), forms, pair.outer());
        Route all = new Route.Everywhere(planning.home);
        Partitioning.Placer placer = new Partitioning.ByHash(forms);
        SubPlan left = byKey(
                pair.left(),
                new Mover.ByKey(new Partitioning(placer, pair.leftKeys()), all, skew.left(), false, false),
                pair.outer(),
                "by the join key");
        SubPlan right = byKey(
                pair.right(),
                new Mover.ByKey(new Partitioning(placer, pair.rightKeys()), all, skew.right(), false, false),
                false,
                "by the join key");
        List<JoinHints.Use> hints = Stream.of(
                        planning.hints.redistributing(pair.left()),
                        planning.hints.redistributing(pair.right()),
                        skew.hints())
                .flatMap(List::stream)
                .toList();
        return Optional.of(new Placed(left, right, new Distribution.Partitioned(all, List.of()), hints));
    }

    /** Redistributes one side. A row with a NULL key matches nothing, so it is sent only if its side is preserved. */
    SubPlan byKey(SubPlan original, Mover.ByKey destination, boolean preserved, String reason) {
        Partitioning partitioning = destination.partitioning();
        SubPlan subPlan = original;
        boolean scattersNulls = false;
        for (ColumnRef column : partitioning.columns()) {
            if (subPlan.mayBeNull(column) && preserved) {
                scattersNulls = partitioning.placer() instanceof Partitioning.ByHash;
            } else if (subPlan.mayBeNull(column)) {
                subPlan = subPlan.filtered(
                        SqlTemplate.of(subPlan.spell(column) + " IS NOT NULL"), List.of(), 1, List.of());
            }
        }

        SubPlan moved = planning.mover.move(
                subPlan,
                needed.apply(subPlan),
                subPlan.rows() > MOST_ROWS_INDEXED ? List.of() : partitioning.columns(),
                destination,
                reason);
        return scattersNulls && moved.distribution().partitionings().contains(partitioning)
                ? moved.at(new Distribution.Partitioned(destination.route(), List.of(partitioning.withoutNulls())))
                : moved;
    }
}
