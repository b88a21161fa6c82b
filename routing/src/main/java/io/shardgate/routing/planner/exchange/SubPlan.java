package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.support.Lists;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Some of a block's relations, joined and filtered, as FROM and WHERE clauses for the shards that hold the rows.
 *
 * @param copied the new name of each column that has moved to a temporary copy
 * @param applied the conjuncts and dynamic filters that the rows already satisfy
 * @param steps the steps that must run before this SQL can
 */
record SubPlan(
        List<Relation> relations,
        SqlTemplate from,
        List<SqlTemplate> where,
        Map<ColumnRef, String> copied,
        Distribution distribution,
        double rows,
        Set<Object> applied,
        Set<Relation> nullable,
        List<Step> steps) {
    static SubPlan of(Relation relation, SqlTemplate from, Distribution distribution, double rows, List<Step> steps) {
        return new SubPlan(List.of(relation), from, List.of(), Map.of(), distribution, rows, Set.of(), Set.of(), steps);
    }

    String spell(ColumnRef column) {
        String renamed = copied.get(column);
        return renamed != null ? renamed : column.qualified();
    }

    boolean mayBeNull(ColumnRef column) {
        return column.relation() instanceof QueryTable
                || nullable.contains(column.relation())
                || column.stored().orElseThrow().nullable();
    }

    boolean satisfies(Conjunct conjunct) {
        return applied.contains(conjunct) || (conjunct.expr() != null && applied.contains(conjunct.expr()));
    }

    /** A predicate pushed below an outer join must also stay above it, to filter NULL-extended rows. */
    SubPlan satisfyingOnly(List<Conjunct> conjuncts) {
        Set<Object> kept = union(Set.of(), Lists.filter(conjuncts, this::satisfies));
        return new SubPlan(relations, from, where, copied, distribution, rows, kept, nullable, steps);
    }

    /** Whether each shard of the route has the temporary copies that this sub-plan reads. */
    boolean runsOn(Route route) {
        return steps.stream().noneMatch(Step.Exchange.class::isInstance)
                || (distribution instanceof Distribution.Partitioned partitioned
                        && (partitioned.route().equals(route) || partitioned.route() instanceof Route.Everywhere));
    }

    SubPlan after(List<Step> more) {
        return new SubPlan(
                relations, from, where, copied, distribution, rows, applied, nullable, Lists.union(steps, more));
    }

    SubPlan resized(double otherRows) {
        return new SubPlan(relations, from, where, copied, distribution, otherRows, applied, nullable, steps);
    }

    /** The route of a sub-plan whose rows are partitioned. */
    Route route() {
        return ((Distribution.Partitioned) distribution).route();
    }

    boolean has(ColumnRef column) {
        return relations.contains(column.relation());
    }

    SqlTemplate fromAndWhere() {
        return SqlTemplate.of(from, SqlTemplate.clause("WHERE", "AND", where));
    }

    /** Renames each reference among {@code nodes} to a column of this sub-plan to that column's current name. */
    void spellIn(Stream<Expr> nodes, Bindings bindings, Splice text) {
        nodes.filter(node -> bindings.alias(node).isEmpty())
                .forEach(node -> bindings.column(node)
                        .filter(this::has)
                        .ifPresent(column -> text.replace(node.span(), spell(column))));
    }

    SubPlan filtered(SqlTemplate condition, Collection<?> satisfied, double selectivity, List<Step> needed) {
        return filtered(List.of(condition), satisfied, selectivity, needed);
    }

    SubPlan filtered(List<SqlTemplate> conditions, Collection<?> satisfied, double selectivity, List<Step> needed) {
        return new SubPlan(
                relations,
                from,
                Lists.concat(where, conditions),
                copied,
                distribution,
                rows * selectivity,
                union(applied, satisfied),
                nullable,
                Lists.union(steps, needed));
    }

    SubPlan at(Distribution other) {
        return new SubPlan(relations, from, where, copied, other, rows, applied, nullable, steps);
    }

    /** The same rows, read from a copy. */
    SubPlan readFrom(SqlTemplate copy, Map<ColumnRef, String> columns, Distribution placed, Step.Exchange exchange) {
        return new SubPlan(
                relations,
                copy,
                List.of(),
                columns,
                placed,
                rows,
                applied,
                nullable,
                Lists.concat(steps, List.of(exchange)));
    }

    /** Joins two co-located sub-plans: a LEFT JOIN with {@code on}, or else an inner join that the caller filters. */
    SubPlan join(
            SubPlan right,
            @Nullable List<SqlTemplate> on,
            Collection<Conjunct> satisfied,
            Distribution placed,
            double joinedRows) {
        Map<ColumnRef, String> both = new HashMap<>(copied);
        both.putAll(right.copied);
        SqlTemplate operand = right.relations.size() > 1 ? SqlTemplate.of("(", right.from, ")") : right.from;
        // Filters of an outer join's inner side go into ON. In WHERE they would drop the NULL-extended rows.
        List<SqlTemplate> terms = on == null || on.isEmpty() ? List.of(SqlTemplate.of("TRUE")) : on;
        SqlTemplate joined = on == null
                ? SqlTemplate.of(from, "JOIN", operand, "ON TRUE")
                : SqlTemplate.of(
                        from, "LEFT JOIN", operand, "ON", SqlTemplate.join("AND", Lists.concat(terms, right.where)));
        return new SubPlan(
                Lists.concat(relations, right.relations),
                joined,
                on == null ? Lists.concat(where, right.where) : where,
                both,
                placed,
                joinedRows,
                union(union(applied, right.applied), satisfied),
                Set.copyOf(
                        Lists.union(List.copyOf(nullable), List.copyOf(on == null ? right.nullable : right.relations))),
                Lists.union(steps, right.steps));
    }

    double cost() {
        return costOf(steps);
    }

    static double costOf(List<Step> steps) {
        return steps.stream().mapToDouble(step -> step.estimate().cost()).sum();
    }

    private static Set<Object> union(Set<Object> set, Collection<?> more) {
        Set<Object> both = Collections.newSetFromMap(new IdentityHashMap<>());
        both.addAll(set);
        both.addAll(more);
        return both;
    }

    @Override
    public String toString() {
        return Lists.join(" + ", relations, Relation::name);
    }
}
