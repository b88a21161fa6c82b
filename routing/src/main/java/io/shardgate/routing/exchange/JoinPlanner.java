package io.shardgate.routing.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Conjuncts;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.syntax.Query;
import io.shardgate.routing.syntax.Source;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Orders a block's joins and places its conditions. Inner joins are taken cheapest first, which starts with those that
 * move nothing; an outer join stays where it is written.
 */
final class JoinPlanner {
    /** What a row of a join's result weighs against a row moved, as it may have to move later. */
    private static final double RESULT_ROW_COST = 0.05;

    private final Workshop shop;
    private final Block block;
    private final List<ColumnRef> upperColumns;
    private final IdentityHashMap<Source, List<Conjunct>> conditions = new IdentityHashMap<>();
    private final List<Conjunct> all = new ArrayList<>();
    private final JoinStrategies strategies;
    private final PlaceSubqueries subqueries;

    /** @param upperColumns what the block needs of the joined rows */
    JoinPlanner(Workshop shop, Block block, List<ColumnRef> upperColumns) {
        this.shop = shop;
        this.block = block;
        this.upperColumns = upperColumns;
        this.strategies = new JoinStrategies(shop, this::neededFrom);
        this.subqueries = new PlaceSubqueries(shop, strategies);
    }

    Unit plan() {
        Source from = requireNonNull(block.select().from());
        collect(from);
        List<Conjunct> where = conjunctsOf(block.select().where());
        all.addAll(where);
        return plan(from, where);
    }

    private void collect(Source source) {
        if (source instanceof Source.Join join) {
            List<Conjunct> own = Lists.concat(
                    conjunctsOf(join.on()),
                    block.sharedColumns(join).stream().map(Conjunct::of).toList());
            conditions.put(join, own);
            all.addAll(own);
            collect(join.left());
            collect(join.right());
        }
    }

    private List<Conjunct> conjunctsOf(Query.@Nullable Clause clause) {
        return clause == null
                ? List.of()
                : Conjuncts.of(clause.condition()).stream()
                        .map(expr -> Conjunct.of(expr, block, shop.bindings))
                        .toList();
    }

    /** The columns of a unit that something not yet done with it needs. */
    private List<ColumnRef> neededFrom(Unit unit) {
        Stream<ColumnRef> pending = all.stream()
                .filter(conjunct -> !unit.satisfies(conjunct))
                .flatMap(conjunct -> conjunct.columns().stream());
        return Stream.concat(upperColumns.stream(), pending)
                .filter(unit::has)
                .distinct()
                .toList();
    }

    /** The source's rows that meet all the filters, which name nothing outside it. */
    private Unit plan(Source source, List<Conjunct> filters) {
        List<Source> operands = new ArrayList<>();
        List<Conjunct> conjuncts = new ArrayList<>(filters);
        flatten(source, operands, conjuncts);
        List<Unit> units = new ArrayList<>(operands.stream()
                .map(operand -> filtered(operand(operand, conjuncts), conjuncts))
                .toList());
        Unit unit = joinAll(units, conjuncts);
        return subqueries.all(
                unit,
                conjuncts.stream().filter(conjunct -> !unit.satisfies(conjunct)).toList());
    }

    private void flatten(Source source, List<Source> operands, List<Conjunct> conjuncts) {
        if (source instanceof Source.Join join && join.kind() == Source.JoinKind.INNER) {
            flatten(join.left(), operands, conjuncts);
            flatten(join.right(), operands, conjuncts);
            conjuncts.addAll(requireNonNull(conditions.get(join)));
        } else {
            operands.add(source);
        }
    }

    private Unit operand(Source source, List<Conjunct> filters) {
        if (!(source instanceof Source.Join join)) {
            return shop.leaves.of(relationsOf(source).getFirst()).satisfyingOnly(filters);
        }
        Source preserved = join.kind() == Source.JoinKind.LEFT ? join.left() : join.right();
        Source padded = join.kind() == Source.JoinKind.LEFT ? join.right() : join.left();
        List<Conjunct> on = requireNonNull(conditions.get(join));
        Unit left = plan(preserved, filters.stream().filter(within(preserved)).toList());
        Unit right = plan(padded, on.stream().filter(within(padded)).toList());
        return strategies.outer(
                left, right, on.stream().filter(within(padded).negate()).toList());
    }

    private Predicate<Conjunct> within(Source source) {
        return within(relationsOf(source));
    }

    private static Predicate<Conjunct> within(List<Relation> relations) {
        return conjunct -> conjunct.touches(relations) && conjunct.isWithin(relations);
    }

    private List<Relation> relationsOf(Source source) {
        return block.relations().stream()
                .filter(relation -> source.span()
                        .contains(
                                relation instanceof BaseTable table
                                        ? table.source().span()
                                        : ((QueryTable) relation).span()))
                .toList();
    }

    /** Applies the conjuncts that the unit can test where it is, without anything being moved. */
    private Unit filtered(Unit unit, List<Conjunct> conjuncts) {
        return subqueries.allFree(
                unit,
                conjuncts.stream()
                        .filter(conjunct -> !unit.satisfies(conjunct))
                        .filter(within(unit.relations()))
                        .toList());
    }

    /** Joins the cheapest pair until one unit is left. A pair is costed once, however many rounds it waits. */
    private Unit joinAll(List<Unit> units, List<Conjunct> conjuncts) {
        List<Pairing> pairings = new ArrayList<>();
        for (int right = 1; right < units.size(); right++) {
            for (int left = 0; left < right; left++) {
                pairings.add(new Pairing(units, left, right, conjuncts));
            }
        }
        while (!pairings.isEmpty()) {
            boolean anyConnected = pairings.stream().anyMatch(pairing -> !pairing.between.isEmpty());
            Pairing best = pairings.stream()
                    .filter(pairing -> !pairing.between.isEmpty() || !anyConnected)
                    .min(Comparator.comparing(Pairing::price, Price.CHEAPEST_FIRST)
                            .thenComparingInt(pairing -> pairing.left)
                            .thenComparingInt(pairing -> pairing.right))
                    .orElseThrow();
            JoinStrategies.Joined joined = best.join();
            joined.notes().run();
            units.set(best.left, filtered(joined.unit(), conjuncts));
            pairings.removeIf(pairing -> pairing.has(best.right));
            pairings.replaceAll(pairing ->
                    pairing.has(best.left) ? new Pairing(units, pairing.left, pairing.right, conjuncts) : pairing);
        }
        return units.getFirst();
    }

    private record Price(boolean equi, boolean hinted, double cost) {
        static final Comparator<Price> CHEAPEST_FIRST = Comparator.comparing((Price price) -> !price.equi())
                .thenComparing(price -> price.cost() > 0 && !price.hinted())
                .thenComparingDouble(Price::cost);
    }

    /** Two units, by their positions, that could be joined next. */
    private final class Pairing {
        final int left;
        final int right;
        final List<Conjunct> between;
        private final Unit one;
        private final Unit other;
        private @Nullable Price price;

        Pairing(List<Unit> units, int left, int right, List<Conjunct> conjuncts) {
            this.left = left;
            this.right = right;
            this.one = units.get(left);
            this.other = units.get(right);
            this.between = between(one, other, conjuncts);
        }

        boolean has(int position) {
            return left == position || right == position;
        }

        JoinStrategies.Joined join() {
            return strategies.inner(one, other, between);
        }

        Price price() {
            if (price == null) {
                JoinStrategies.Joined joined = join();
                double added = joined.unit().cost() - Unit.costOf(Lists.union(one.steps(), other.steps()));
                boolean equi = between.stream()
                        .anyMatch(conjunct -> !conjunct.equalities().isEmpty());
                price = new Price(
                        equi,
                        joined.hinted(),
                        added + (added == 0 && equi ? 0 : joined.unit().rows() * RESULT_ROW_COST));
            }
            return price;
        }
    }

    private static List<Conjunct> between(Unit one, Unit other, List<Conjunct> conjuncts) {
        List<Relation> both = Lists.concat(one.relations(), other.relations());
        return conjuncts.stream()
                .filter(conjunct -> conjunct.subqueries().isEmpty()
                        && conjunct.touches(one.relations())
                        && conjunct.touches(other.relations())
                        && conjunct.isWithin(both))
                .toList();
    }
}
