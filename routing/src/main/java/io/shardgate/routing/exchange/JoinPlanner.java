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
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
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
        while (units.size() > 1) {
            joinCheapest(units, conjuncts);
        }
        Unit unit = units.getFirst();
        for (Conjunct conjunct : conjuncts) {
            unit = unit.satisfies(conjunct) ? unit : subqueries.cheapest(unit, conjunct);
        }
        return unit;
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
        Unit left = plan(preserved, within(filters, preserved));
        Unit right = plan(padded, within(on, padded));
        return strategies.outer(
                left,
                right,
                on.stream()
                        .filter(conjunct -> !within(on, padded).contains(conjunct))
                        .toList());
    }

    private List<Conjunct> within(List<Conjunct> conjuncts, Source source) {
        List<Relation> relations = relationsOf(source);
        return conjuncts.stream()
                .filter(conjunct -> conjunct.touches(relations) && conjunct.isWithin(relations))
                .toList();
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
    private Unit filtered(Unit original, List<Conjunct> conjuncts) {
        Unit unit = original;
        for (Conjunct conjunct : conjuncts) {
            if (!unit.satisfies(conjunct)
                    && conjunct.touches(unit.relations())
                    && conjunct.isWithin(unit.relations())) {
                unit = subqueries.ifFree(unit, conjunct).orElse(unit);
            }
        }
        return unit;
    }

    private void joinCheapest(List<Unit> units, List<Conjunct> conjuncts) {
        record Option(int left, int right, boolean connected, JoinStrategies.Joined joined, double cost) {}
        List<Option> options = new ArrayList<>();
        boolean anyConnected = units.stream()
                .anyMatch(one -> units.stream()
                        .anyMatch(other -> !one.relations().equals(other.relations())
                                && !between(one, other, conjuncts).isEmpty()));
        for (int left = 0; left < units.size(); left++) {
            for (int right = left + 1; right < units.size(); right++) {
                Unit one = units.get(left);
                Unit other = units.get(right);
                List<Conjunct> between = between(one, other, conjuncts);
                if (!between.isEmpty() || !anyConnected) {
                    JoinStrategies.Joined joined = strategies.inner(one, other, between);
                    double added = joined.unit().cost() - Unit.costOf(Lists.union(one.steps(), other.steps()));
                    boolean equi = between.stream()
                            .anyMatch(conjunct -> !conjunct.equalities().isEmpty());
                    options.add(new Option(
                            left,
                            right,
                            equi,
                            joined,
                            added + (added == 0 && equi ? 0 : joined.unit().rows() * RESULT_ROW_COST)));
                }
            }
        }
        Option best = Collections.min(
                options,
                Comparator.comparing((Option option) -> !option.connected())
                        .thenComparing(
                                option -> option.cost() > 0 && !option.joined().hinted())
                        .thenComparingDouble(Option::cost));
        best.joined().notes().run();
        units.remove(best.right());
        units.set(best.left(), filtered(best.joined().unit(), conjuncts));
    }

    private static List<Conjunct> between(Unit one, Unit other, List<Conjunct> conjuncts) {
        List<Relation> both = Lists.concat(one.relations(), other.relations());
        return conjuncts.stream()
                .filter(conjunct -> conjunct.subqueries().isEmpty()
                        && conjunct.isWithin(both)
                        && conjunct.touches(one.relations())
                        && conjunct.touches(other.relations()))
                .toList();
    }
}
