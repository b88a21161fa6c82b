package io.shardgate.routing.exchange;

import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Condition;
import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The ways to get two units' matching rows onto the same shards, and the choice among them. */
final class JoinStrategies {
    /** Past this, keeping up an index while loading costs more than the hash join that MySQL does without one. */
    private static final double MOST_ROWS_INDEXED = 5000;

    private final Workshop shop;

    private final Function<Unit, List<ColumnRef>> needed;

    /** {@code notes} records which hints the join obeyed, and is run only for a join that is kept. */
    record Joined(Unit unit, boolean hinted, Runnable notes) {}

    /** Two units to join; in each equality the left unit's column comes first. */
    private record Pair(Unit left, Unit right, List<Condition.Equates> equalities, boolean outer) {
        Pair flipped() {
            return new Pair(
                    /* left= */ right,
                    /* right= */ left,
                    equalities.stream().map(Condition.Equates::flipped).toList(),
                    outer);
        }

        List<ColumnRef> leftKeys() {
            return equalities.stream().map(Condition.Equates::left).toList();
        }

        List<ColumnRef> rightKeys() {
            return flipped().leftKeys();
        }
    }

    /** Both units, ready to be joined where {@code distribution} says. */
    private record Placed(Unit left, Unit right, Distribution distribution, List<JoinHints.Use> hints) {
        Placed flipped() {
            return new Placed(/* left= */ right, /* right= */ left, distribution, hints);
        }

        double cost() {
            return Unit.costOf(Lists.union(left.steps(), right.steps()));
        }

        boolean hinted() {
            return hints.stream().anyMatch(JoinHints.Use::choosesPlan);
        }
    }

    JoinStrategies(Workshop shop, Function<Unit, List<ColumnRef>> needed) {
        this.shop = shop;

        this.needed = needed;
    }

    Joined inner(Unit left, Unit right, List<Conjunct> between) {
        Pair pair = pair(left, right, between, false);
        Placed placed = place(pair);
        Distribution distribution = placed.distribution() instanceof Distribution.Spread spread
                ? spread.with(innerPlacings(placed, pair))
                : placed.distribution();
        Unit joined = placed.left().join(placed.right(), null, List.of(), distribution, rows(pair, between));
        return new Joined(tested(joined, between, 1), placed.hinted(), () -> shop.hints.used(placed.hints()));
    }

    Unit outer(Unit preserved, Unit padded, List<Conjunct> on) {
        boolean needsSubqueries =
                on.stream().anyMatch(conjunct -> !conjunct.subqueries().isEmpty());
        Pair pair = pair(needsSubqueries ? settled(preserved) : preserved, padded, on, true);
        Placed placed = place(pair);
        shop.hints.used(placed.hints());
        Distribution distribution = placed.distribution() instanceof Distribution.Spread spread
                ? spread.with(placed.left().distribution().placings())
                : placed.distribution();
        double rows = Math.max(preserved.rows(), rows(pair, on));
        Unit both = placed.left().join(placed.right(), List.of(), on, distribution, rows);
        Splice text = textOf(on, both);
        List<Step> steps = bringSubqueries(on, both, text);
        return placed.left()
                .join(placed.right(), conditions(on, both, text), on, distribution, rows)
                .after(steps);
    }

    /** The unit under more conditions, with their subqueries' tables brought to its rows. */
    Unit tested(Unit unit, List<Conjunct> conjuncts, double selectivity) {
        Splice text = textOf(conjuncts, unit);
        List<Step> steps = bringSubqueries(conjuncts, unit, text);
        return unit.filtered(conditions(conjuncts, unit, text), conjuncts, selectivity, steps);
    }

    private Splice textOf(List<Conjunct> conjuncts, Unit unit) {
        Splice text = shop.text();
        conjuncts.forEach(conjunct -> unit.spellIn(conjunct.nodes(), shop.bindings, text));
        return text;
    }

    private List<Step> bringSubqueries(List<Conjunct> conjuncts, Unit unit, Splice text) {
        return new BringInputs(shop, unit.distribution(), text)
                .all(conjuncts.stream().flatMap(conjunct -> conjunct.subqueries().stream()))
                .steps();
    }

    private List<SqlTemplate> conditions(List<Conjunct> conjuncts, Unit unit, Splice text) {
        return conjuncts.stream()
                .map(conjunct -> shop.condition(conjunct, text, unit::spell))
                .toList();
    }

    /** The unit at one site, should its rows be on every shard. */
    Unit settled(Unit unit) {
        if (!(unit.distribution() instanceof Distribution.Everywhere)) {
            return unit;
        }
        return unit.at(
                unit.distribution().site(shop.home) instanceof Site.Shards(Route route)
                        ? new Distribution.Spread(route, List.of())
                        : Distribution.COORDINATOR);
    }

    private static Pair pair(Unit left, Unit right, List<Conjunct> conjuncts, boolean outer) {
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
        return shop.estimates.joined(pair.left(), pair.right(), pair.equalities(), others);
    }

    /** A joined row is where both its halves are, and a column equal to a placing's tells that as well. */
    private static List<Placing> innerPlacings(Placed placed, Pair pair) {
        List<Placing> own = Lists.concat(
                placed.left().distribution().placings(),
                placed.right().distribution().placings());
        Stream<Placing> carried = own.stream()
                .flatMap(placing -> Stream.of(pair, pair.flipped()).flatMap(side -> across(placing, side).stream()));
        return Stream.concat(own.stream(), carried).distinct().toList();
    }

    /** A placing of the left unit, on the right unit's columns that equal its own. */
    private static Optional<Placing> across(Placing placing, Pair pair) {
        return placing.translated(column -> pair.equalities().stream()
                .filter(equality -> equality.left().equals(column) && placing.carriesOver(column, equality.right()))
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
                        toPartners(pair, false, hashed.isPresent()),
                        toPartners(pair.flipped(), pair.outer(), hashed.isPresent())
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
        if (right.isWholeAt(left, shop.home)) {
            return Optional.of(new Placed(pair.left(), pair.right(), left, List.of()));
        }
        // Each shard would pad the same preserved row.
        boolean rightIsDivided = right instanceof Distribution.Spread && !right.isWholeAt(right, shop.home);
        if (left.isWholeAt(right, shop.home) && !(pair.outer() && rightIsDivided)) {
            return Optional.of(new Placed(pair.left(), pair.right(), right, List.of()));
        }
        if (!(left instanceof Distribution.Spread one
                && right instanceof Distribution.Spread other
                && areColocated(pair))) {
            return Optional.empty();
        }
        return (pair.outer() ? Stream.of(one) : Stream.of(one, other))
                .filter(side -> pair.left().runsOn(side.route()) && pair.right().runsOn(side.route()))
                .min(Comparator.comparing(Distribution.Spread::route, Route.BEST_FIRST))
                .map(side -> new Placed(pair.left(), pair.right(), side, List.of()));
    }

    private static boolean areColocated(Pair pair) {
        return pair.left().distribution().placings().stream()
                .flatMap(placing -> across(placing, pair).stream())
                .anyMatch(expected -> pair.right().distribution().placings().stream()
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

    Unit gathered(Unit unit, List<ColumnRef> searched) {
        return unit.distribution().isWholeAt(Distribution.COORDINATOR, shop.home)
                ? unit.at(Distribution.COORDINATOR)
                : shop.mover.move(
                        unit,
                        needed.apply(unit),
                        searched,
                        new Mover.Whole(Distribution.COORDINATOR, Long.MAX_VALUE),
                        "joined on one shard");
    }

    /** The map join: the right unit is copied whole to each shard of the left, which doesn't move. */
    private Optional<Placed> broadcast(Pair pair) {
        Unit large = pair.left();
        if (!(large.distribution() instanceof Distribution.Spread spread)) {
            return Optional.empty();
        }
        JoinSettings settings = shop.settings;
        List<JoinHints.Use> hints = shop.hints.broadcasting(pair.right());
        Site site = spread.site(shop.home);
        boolean toOneShard = spread.route() instanceof Route.Fixed;
        List<ColumnRef> columns = needed.apply(pair.right());
        double bytes = shop.keyFilters.apply(pair.right()).rows() * shop.estimates.width(columns);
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
        Unit copy = shop.mover.move(
                pair.right(),
                columns,
                pair.rightKeys(),
                new Mover.Whole(spread, most),
                (hints.isEmpty() ? "small beside " : "hinted, beside ") + large);
        return Optional.of(new Placed(large, copy, spread, hints));
    }

    /** Each row of the right unit goes to the one shard on which the left unit keeps its partners. */
    private Optional<Placed> toPartners(Pair pair, boolean rightIsPreserved, boolean canHashBoth) {
        Unit staying = pair.left();
        if (!(staying.distribution() instanceof Distribution.Spread spread)) {
            return Optional.empty();
        }
        Route route = rightIsPreserved ? new Route.Everywhere(spread.route().keyspace()) : spread.route();
        return spread.placings().stream()
                .flatMap(placing -> across(placing, pair).stream())
                // Only moving both sides can spread a hot key.
                .filter(placing -> staying.runsOn(route)
                        && !(canHashBoth && new Skews(shop).isHot(pair.right(), placing.columns())))
                .findFirst()
                .map(placing -> {
                    // Rows of a preserved side that stays are due also on the shards that receive nothing.
                    Mover.ByKey destination =
                            new Mover.ByKey(placing, route, List.of(), false, rightIsPreserved || !pair.outer());
                    Unit moved = byKey(pair.right(), destination, rightIsPreserved, "to its partners in " + staying);
                    return new Placed(staying, moved, moved.distribution(), shop.hints.redistributing(pair.right()));
                });
    }

    private Optional<Placed> bothByHash(Pair original) {
        List<Condition.Equates> equalities = original.equalities().stream()
                .filter(equality ->
                        HashForm.of(equality.left(), equality.right()).isPresent())
                .toList();
        if (equalities.isEmpty() || shop.estimates.homeShards() == 1) {
            return Optional.empty();
        }
        Pair pair = new Pair(original.left(), original.right(), equalities, original.outer());
        List<HashForm> forms = equalities.stream()
                .map(equality -> HashForm.of(equality.left(), equality.right()).orElseThrow())
                .toList();
        Skews.InJoin skew = new Skews(shop)
                .inJoin(pair.left(), pair.leftKeys(), pair.right(), pair.rightKeys(), forms, pair.outer());
        Route all = new Route.Everywhere(shop.home);
        Placing.Placer placer = new Placing.ByHash(forms);
        Unit left = byKey(
                pair.left(),
                new Mover.ByKey(new Placing(placer, pair.leftKeys()), all, skew.left(), false, false),
                pair.outer(),
                "by the join key");
        Unit right = byKey(
                pair.right(),
                new Mover.ByKey(new Placing(placer, pair.rightKeys()), all, skew.right(), false, false),
                false,
                "by the join key");
        List<JoinHints.Use> hints = Stream.of(
                        shop.hints.redistributing(pair.left()), shop.hints.redistributing(pair.right()), skew.hints())
                .flatMap(List::stream)
                .toList();
        return Optional.of(new Placed(left, right, new Distribution.Spread(all, List.of()), hints));
    }

    /** A row with a NULL key has no partner: it stays behind, or goes to any shard if it is preserved. */
    Unit byKey(Unit original, Mover.ByKey destination, boolean preserved, String reason) {
        Placing placing = destination.placing();
        Unit unit = original;
        boolean scattersNulls = false;
        for (ColumnRef column : placing.columns()) {
            if (unit.mayBeNull(column) && preserved) {
                scattersNulls = placing.placer() instanceof Placing.ByHash;
            } else if (unit.mayBeNull(column)) {
                unit = unit.filtered(SqlTemplate.of(unit.spell(column) + " IS NOT NULL"), List.of(), 1, List.of());
            }
        }

        Unit moved = shop.mover.move(
                unit,
                needed.apply(unit),
                unit.rows() > MOST_ROWS_INDEXED ? List.of() : placing.columns(),
                destination,
                reason);
        return scattersNulls && moved.distribution().placings().contains(placing)
                ? moved.at(new Distribution.Spread(destination.route(), List.of(placing.withoutNulls())))
                : moved;
    }
}
