package io.shardgate.routing.exchange;

import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.BoundQuery;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.route.Key;
import io.shardgate.routing.route.Route;
import io.shardgate.vschema.Keyspace;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Tests a condition with subqueries on a unit's rows, moving whichever is less: their tables, or those rows. */
final class PlaceSubqueries {
    /** Each level tries a few ways, so deeper nests get only the first. */
    private static final int DEEPEST_SEARCHED = 3;

    private final Workshop shop;
    private final JoinStrategies strategies;

    PlaceSubqueries(Workshop shop, JoinStrategies strategies) {
        this.shop = shop;
        this.strategies = strategies;
    }

    /** Tests those of the conjuncts for which nothing has to move. */
    Unit allFree(Unit unit, List<Conjunct> conjuncts) {
        return inTurn(
                unit, conjuncts, (tested, conjunct) -> ifFree(tested, conjunct).orElse(tested));
    }

    Unit all(Unit unit, List<Conjunct> conjuncts) {
        return conjuncts.isEmpty() ? unit : inTurn(strategies.settled(unit), conjuncts, this::cheapest);
    }

    /** Each step copies the unit, so a run of conjuncts without subqueries, which may be long, is one step. */
    private Unit inTurn(Unit original, List<Conjunct> conjuncts, BiFunction<Unit, Conjunct, Unit> withSubqueries) {
        Unit unit = original;
        int plainFrom = 0;
        for (int index = 0; index < conjuncts.size(); index++) {
            if (!conjuncts.get(index).subqueries().isEmpty()) {
                unit = withSubqueries.apply(inPlace(unit, conjuncts.subList(plainFrom, index)), conjuncts.get(index));
                plainFrom = index + 1;
            }
        }
        return inPlace(unit, conjuncts.subList(plainFrom, conjuncts.size()));
    }

    private Optional<Unit> ifFree(Unit unit, Conjunct conjunct) {
        return depth(conjunct) > DEEPEST_SEARCHED
                ? Optional.empty()
                : Optional.of(inPlace(unit, List.of(conjunct)))
                        .filter(tested -> tested.steps().size() == unit.steps().size() && hasNoCopies(conjunct));
    }

    /** A subquery whose copies the unit's key filters already need would pass for free. */
    private boolean hasNoCopies(Conjunct conjunct) {
        return conjunct.subqueries().stream()
                .allMatch(table -> !shop.queries.standsAlone(table)
                        || shop.leaves.of(table).steps().isEmpty());
    }

    private Unit cheapest(Unit unit, Conjunct conjunct) {
        if (unit.distribution() instanceof Distribution.OnCoordinator) {
            return inPlace(unit, List.of(conjunct));
        }
        Stream<Unit> places = Stream.of(strategies.gathered(unit, List.of()));
        if (depth(conjunct) <= DEEPEST_SEARCHED) {
            places = Stream.of(places, Stream.of(unit), besideLargest(unit, conjunct))
                    .flatMap(Function.identity());
        }
        return places.map(place -> inPlace(place, List.of(conjunct)))
                .min(Comparator.comparingDouble(Unit::cost))
                .orElseThrow();
    }

    private Unit inPlace(Unit unit, List<Conjunct> conjuncts) {
        return conjuncts.isEmpty()
                ? unit
                : strategies.tested(unit, conjuncts, Math.pow(Estimates.UNKNOWN_SELECTIVITY, conjuncts.size()));
    }

    /** The unit moved by its key to the largest table that the subqueries tie to it: to its shards, or by a hash. */
    private Stream<Unit> besideLargest(Unit unit, Conjunct conjunct) {
        return conjunct.subqueries().stream()
                .flatMap(table -> shop.queries.standsAlone(table)
                        ? Stream.<Relation>of(table)
                        : table.query().baseTables().stream().filter(BaseTable::isSharded))
                .map(shop.leaves::of)
                .filter(leaf -> !tiedColumns(leaf, unit, conjunct).isEmpty())
                .max(Comparator.comparingDouble(Unit::rows))
                .stream()
                .flatMap(leaf -> placings(leaf, tiedColumns(leaf, unit, conjunct)))
                .map(placing -> {
                    Keyspace keyspace =
                            placing.placer() instanceof Placing.ByVindex(Key key) ? key.keyspace() : shop.home;
                    Mover.ByKey destination =
                            new Mover.ByKey(placing, new Route.Everywhere(keyspace), List.of(), false, true);
                    return strategies.byKey(unit, destination, true, "to the rows that its subquery reads");
                });
    }

    private Map<ColumnRef, ColumnRef> tiedColumns(Unit leaf, Unit unit, Conjunct conjunct) {
        Map<ColumnRef, ColumnRef> tied = new LinkedHashMap<>();
        for (ColumnRef column : leaf.relations().getFirst().columns()) {
            shop.equalities().equalTo(column).stream()
                    .filter(partner -> unit.has(partner) && conjunct.columns().contains(partner))
                    .findFirst()
                    .ifPresent(partner -> tied.put(column, partner));
        }
        return tied;
    }

    private Stream<Placing> placings(Unit leaf, Map<ColumnRef, ColumnRef> tied) {
        Stream<Placing> own = leaf.distribution().placings().stream()
                .flatMap(placing -> placing.translated(column -> Optional.ofNullable(tied.get(column))).stream());
        List<ColumnRef> keys = tied.values().stream()
                .filter(key -> HashForm.of(key, key).isPresent())
                .distinct()
                .toList();
        return keys.isEmpty() ? own : Stream.concat(own, Stream.of(Placing.hashOf(keys)));
    }

    private static int depth(Conjunct conjunct) {
        return conjunct.subqueries().stream()
                .mapToInt(table -> depth(table.query()))
                .max()
                .orElse(0);
    }

    private static int depth(BoundQuery query) {
        return 1
                + query.blocks()
                        .flatMap(Block::queryTables)
                        .mapToInt(table -> depth(table.query()))
                        .max()
                        .orElse(0);
    }
}
