package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.vschema.Keyspace;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Applies conjuncts that have subqueries, moving whichever is cheaper: the subqueries' tables or the outer rows. */
record PlaceSubqueries(ExchangePlanningContext planning, JoinStrategies strategies) {
    /** Each level of nesting multiplies the candidate plans, so subqueries nested deeper are simply gathered. */
    private static final int DEEPEST_SEARCHED = 3;

    /** Applies only the conjuncts that need no exchange. */
    SubPlan allFree(SubPlan subPlan, List<Conjunct> conjuncts) {
        return inTurn(
                subPlan,
                conjuncts,
                (filtered, conjunct) -> ifFree(filtered, conjunct).orElse(filtered));
    }

    SubPlan all(SubPlan subPlan, List<Conjunct> conjuncts) {
        return conjuncts.isEmpty() ? subPlan : inTurn(strategies.onOneShard(subPlan), conjuncts, this::cheapest);
    }

    /** Applies conjuncts in order. Those without subqueries go in batches, as each call copies the sub-plan. */
    private SubPlan inTurn(
            SubPlan original, List<Conjunct> conjuncts, BiFunction<SubPlan, Conjunct, SubPlan> withSubqueries) {
        SubPlan subPlan = original;
        int plainFrom = 0;
        for (int index = 0; index < conjuncts.size(); index++) {
            if (!conjuncts.get(index).subqueries().isEmpty()) {
                subPlan = withSubqueries.apply(
                        inPlace(subPlan, conjuncts.subList(plainFrom, index)), conjuncts.get(index));
                plainFrom = index + 1;
            }
        }
        return inPlace(subPlan, conjuncts.subList(plainFrom, conjuncts.size()));
    }

    private Optional<SubPlan> ifFree(SubPlan subPlan, Conjunct conjunct) {
        return depth(conjunct) > DEEPEST_SEARCHED
                ? Optional.empty()
                : Optional.of(inPlace(subPlan, List.of(conjunct)))
                        .filter(filtered ->
                                filtered.steps().size() == subPlan.steps().size() && hasNoCopies(conjunct));
    }

    /** A subquery's exchange adds no step if a dynamic filter has already planned it, but it isn't free. */
    private boolean hasNoCopies(Conjunct conjunct) {
        return conjunct.subqueries().stream()
                .allMatch(table -> !planning.queries.canMaterialize(table)
                        || planning.leaves.of(table).steps().isEmpty());
    }

    private SubPlan cheapest(SubPlan subPlan, Conjunct conjunct) {
        if (subPlan.distribution() instanceof Distribution.OnCoordinator) {
            return inPlace(subPlan, List.of(conjunct));
        }
        Stream<SubPlan> places = Stream.of(strategies.gathered(subPlan, List.of()));
        if (depth(conjunct) <= DEEPEST_SEARCHED) {
            places = Stream.of(places, Stream.of(subPlan), movedToLargest(subPlan, conjunct))
                    .flatMap(Function.identity());
        }
        return places.map(place -> inPlace(place, List.of(conjunct)))
                .min(Comparator.comparingDouble(SubPlan::cost))
                .orElseThrow();
    }

    private SubPlan inPlace(SubPlan subPlan, List<Conjunct> conjuncts) {
        return conjuncts.isEmpty()
                ? subPlan
                : strategies.filtered(subPlan, conjuncts, Math.pow(Estimates.UNKNOWN_SELECTIVITY, conjuncts.size()));
    }

    /** Candidates that redistribute the outer rows by their join key to the subqueries' largest table. */
    private Stream<SubPlan> movedToLargest(SubPlan subPlan, Conjunct conjunct) {
        return conjunct.subqueries().stream()
                .flatMap(table -> planning.queries.canMaterialize(table)
                        ? Stream.<Relation>of(table)
                        : table.query().baseTables().stream().filter(BaseTable::isSharded))
                .map(planning.leaves::of)
                .filter(leaf -> !tiedColumns(leaf, subPlan, conjunct).isEmpty())
                .max(Comparator.comparingDouble(SubPlan::rows))
                .stream()
                .flatMap(leaf -> partitionings(leaf, tiedColumns(leaf, subPlan, conjunct)))
                .map(partitioning -> {
                    Keyspace keyspace = partitioning.placer() instanceof Partitioning.ByVindex(VindexKey key)
                            ? key.keyspace()
                            : planning.home;
                    Mover.ByKey destination =
                            new Mover.ByKey(partitioning, new Route.Everywhere(keyspace), List.of(), false, true);
                    return strategies.byKey(subPlan, destination, true, "to the rows that its subquery reads");
                });
    }

    private Map<ColumnRef, ColumnRef> tiedColumns(SubPlan leaf, SubPlan subPlan, Conjunct conjunct) {
        Map<ColumnRef, ColumnRef> tied = new LinkedHashMap<>();
        for (ColumnRef column : leaf.relations().getFirst().columns()) {
            planning.equalities().equalTo(column).stream()
                    .filter(partner ->
                            subPlan.has(partner) && conjunct.columns().contains(partner))
                    .findFirst()
                    .ifPresent(partner -> tied.put(column, partner));
        }
        return tied;
    }

    private Stream<Partitioning> partitionings(SubPlan leaf, Map<ColumnRef, ColumnRef> tied) {
        Stream<Partitioning> own = leaf.distribution().partitionings().stream()
                .flatMap(partitioning ->
                        partitioning.translated(column -> Optional.ofNullable(tied.get(column))).stream());
        List<ColumnRef> keys = tied.values().stream()
                .filter(key -> HashForm.of(key, key).isPresent())
                .distinct()
                .toList();
        return keys.isEmpty() ? own : Stream.concat(own, Stream.of(Partitioning.hashOf(keys)));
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
