package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.semantics.binding.EqualColumns;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.syntax.Expr;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One AND-ed term of a block's WHERE, ON or USING.
 *
 * @param expr null for USING and NATURAL, which have only {@code equalities}
 * @param columns the columns of the block's own relations that the term uses, also inside its subqueries
 * @param equalities pairs of columns that are equal whenever the term is true
 */
record Conjunct(
        @Nullable Expr expr, Set<ColumnRef> columns, List<Condition.Equates> equalities, List<QueryTable> subqueries) {
    static Conjunct of(Expr expr, Block block, Bindings bindings) {
        return new Conjunct(
                expr, columnsOf(expr, block, bindings), EqualColumns.of(expr, bindings), subqueriesOf(expr, bindings));
    }

    static Conjunct of(Condition.Equates shared) {
        return new Conjunct(null, Set.of(shared.left(), shared.right()), List.of(shared), List.of());
    }

    static List<QueryTable> subqueriesOf(Expr expr, Bindings bindings) {
        return expr.walk()
                .flatMap(node -> node instanceof Expr.Subquery subquery
                        ? Stream.of(bindings.subquery(subquery))
                        : Stream.empty())
                .toList();
    }

    /** The columns of a block's own relations that an expression names, also inside its subqueries. */
    static Set<ColumnRef> columnsOf(Expr expr, Block block, Bindings bindings) {
        return nodes(expr.walk(), subqueriesOf(expr, bindings))
                .filter(node -> bindings.alias(node).isEmpty())
                .flatMap(node -> bindings.column(node).stream())
                .filter(column -> block.relations().contains(column.relation()))
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** Every node of the expression, including the nodes inside its subqueries. */
    Stream<Expr> nodes() {
        return nodes(expr == null ? Stream.empty() : expr.walk(), subqueries);
    }

    static Stream<Expr> nodes(Stream<Expr> own, List<QueryTable> subqueries) {
        return Stream.concat(
                own, subqueries.stream().flatMap(table -> table.query().allNodes()));
    }

    boolean isWithin(Collection<Relation> relations) {
        return columns.stream().allMatch(column -> relations.contains(column.relation()));
    }

    boolean touches(Collection<Relation> relations) {
        return columns.stream().anyMatch(column -> relations.contains(column.relation()));
    }
}
