package io.shardgate.routing.planner.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Conjuncts;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.support.Lists;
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
    /** The cost of a row of a join's result, which may have to move later. Moving a row costs 1. */
    private static final double RESULT_ROW_COST = 0.05;

    private final ExchangePlanningContext planning;
    private final Block block;
    private final List<ColumnRef> upperColumns;
    private final IdentityHashMap<Source, List<Conjunct>> conditions = new IdentityHashMap<>();
    private final List<Conjunct> all = new ArrayList<>();
    private final JoinStrategies strategies;
    private final PlaceSubqueries subqueries;

    /** {@code upperColumns} are the columns that the block uses after its FROM and WHERE. */
    JoinPlanner(ExchangePlanningContext planning, Block block, List<ColumnRef> upperColumns) {
        this.planning = planning;
        this.block = block;
        this.upperColumns = upperColumns;
        this.strategies = new JoinStrategies(planning, this::neededFrom);
        this.subqueries = new PlaceSubqueries(planning, strategies);
    }

    SubPlan plan() {
        Source from = requireNonNull(block.select().from());
        collect(from);
        List<Conjunct> where = conjunctsOf(block.select().where());
        all.addAll(where);
        return plan(from, where);
    }

    private void collect(Source source) {
        if (source instanceof Source.Join join) {
            List<Conjunct> own =
                    Lists.concat(conjunctsOf(join.on()), Lists.map(block.sharedColumns(join), Conjunct::of));
            conditions.put(join, own);
            all.addAll(own);
            collect(join.left());
            collect(join.right());
        }
    }

    private List<Conjunct> conjunctsOf(Query.@Nullable Clause clause) {
        return Lists.map(Conjuncts.of(clause), expr -> Conjunct.of(expr, block, planning.bindings));
    }

    /** The sub-plan's columns that are still needed, by a conjunct not yet applied or by the rest of the block. */
    private List<ColumnRef> neededFrom(SubPlan subPlan) {
        Stream<ColumnRef> pending = all.stream()
                .filter(conjunct -> !subPlan.satisfies(conjunct))
                .flatMap(conjunct -> conjunct.columns().stream());
        return Stream.concat(upperColumns.stream(), pending)
                .filter(subPlan::has)
                .distinct()
                .toList();
    }

    /** Plans a part of the FROM clause under {@code filters}, which refer only to relations of that part. */
    private SubPlan plan(Source source, List<Conjunct> filters) {
        List<Source> operands = new ArrayList<>();
        List<Conjunct> conjuncts = new ArrayList<>(filters);
        flatten(source, operands, conjuncts);
        List<SubPlan> subPlans =
                new ArrayList<>(Lists.map(operands, operand -> filtered(operand(operand, conjuncts), conjuncts)));
        SubPlan subPlan = joinAll(subPlans, conjuncts);
        return subqueries.all(subPlan, Lists.filter(conjuncts, conjunct -> !subPlan.satisfies(conjunct)));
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

    private SubPlan operand(Source source, List<Conjunct> filters) {
        if (!(source instanceof Source.Join join)) {
            return planning.leaves.of(relationsOf(source).getFirst()).satisfyingOnly(filters);
        }
        Source preserved = join.kind() == Source.JoinKind.LEFT ? join.left() : join.right();
        Source nullable = join.kind() == Source.JoinKind.LEFT ? join.right() : join.left();
        List<Conjunct> on = requireNonNull(conditions.get(join));
        SubPlan left = plan(preserved, Lists.filter(filters, within(preserved)));
        SubPlan right = plan(nullable, Lists.filter(on, within(nullable)));
        return strategies.outer(left, right, Lists.filter(on, within(nullable).negate()));
    }

    private Predicate<Conjunct> within(Source source) {
        return within(relationsOf(source));
    }

    private static Predicate<Conjunct> within(List<Relation> relations) {
        return conjunct -> conjunct.touches(relations) && conjunct.isWithin(relations);
    }

    private List<Relation> relationsOf(Source source) {
        return Lists.filter(block.relations(), relation -> source.span().contains(Leaves.spanOf(relation)));
    }

    /** Applies the conjuncts that can be evaluated where the sub-plan's rows are, with no exchange. */
    private SubPlan filtered(SubPlan subPlan, List<Conjunct> conjuncts) {
        return subqueries.allFree(
                subPlan,
                conjuncts.stream()
                        .filter(conjunct -> !subPlan.satisfies(conjunct))
                        .filter(within(subPlan.relations()))
                        .toList());
    }

    /** Greedy join ordering: joins the cheapest pair until one sub-plan is left. Each pair is costed only once. */
    private SubPlan joinAll(List<SubPlan> subPlans, List<Conjunct> conjuncts) {
        List<Pairing> pairings = new ArrayList<>();
        for (int right = 1; right < subPlans.size(); right++) {
            for (int left = 0; left < right; left++) {
                pairings.add(new Pairing(subPlans, left, right, conjuncts));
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
            subPlans.set(best.left, filtered(joined.subPlan(), conjuncts));
            pairings.removeIf(pairing -> pairing.has(best.right));
            pairings.replaceAll(pairing ->
                    pairing.has(best.left) ? new Pairing(subPlans, pairing.left, pairing.right, conjuncts) : pairing);
        }
        return subPlans.getFirst();
    }

    private record Price(boolean equi, boolean hinted, double cost) {
        static final Comparator<Price> CHEAPEST_FIRST = Comparator.comparing((Price price) -> !price.equi())
                .thenComparing(price -> price.cost() > 0 && !price.hinted())
                .thenComparingDouble(Price::cost);
    }

    /** A candidate for the next join: two sub-plans, identified by their positions in the list. */
    private final class Pairing {
        final int left;
        final int right;
        final List<Conjunct> between;
        private final SubPlan one;
        private final SubPlan other;
        private @Nullable Price price;

        Pairing(List<SubPlan> subPlans, int left, int right, List<Conjunct> conjuncts) {
            this.left = left;
            this.right = right;
            this.one = subPlans.get(left);
            this.other = subPlans.get(right);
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
                double added = joined.subPlan().cost() - SubPlan.costOf(Lists.union(one.steps(), other.steps()));
                boolean equi = between.stream()
                        .anyMatch(conjunct -> !conjunct.equalities().isEmpty());
                price = new Price(
                        equi,
                        joined.hinted(),
                        added + (added == 0 && equi ? 0 : joined.subPlan().rows() * RESULT_ROW_COST));
            }
            return price;
        }
    }

    private static List<Conjunct> between(SubPlan one, SubPlan other, List<Conjunct> conjuncts) {
        List<Relation> both = Lists.concat(one.relations(), other.relations());
        return Lists.filter(
                conjuncts,
                conjunct -> conjunct.subqueries().isEmpty()
                        && conjunct.touches(one.relations())
                        && conjunct.touches(other.relations())
                        && conjunct.isWithin(both));
    }
}
