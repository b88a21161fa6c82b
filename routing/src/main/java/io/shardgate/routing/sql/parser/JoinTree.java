package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.schema.Column;
import net.sf.jsqlparser.schema.Table;
import net.sf.jsqlparser.statement.select.FromItem;
import net.sf.jsqlparser.statement.select.Join;
import net.sf.jsqlparser.statement.select.PlainSelect;
import org.jspecify.annotations.Nullable;

/** Nests JSqlParser's flat list of joins as MySQL's grammar does. */
final class JoinTree {
    sealed interface Node {}

    /** A table, or a parenthesised join or query. {@code outer} includes the parentheses. */
    record Factor(Span outer, Source source) implements Node {}

    /** ON or USING, which ends before the token {@code end}. */
    record Condition(int end, Query.@Nullable Clause on, List<String> using) {}

    private record Pair(
            Node left, Join operator, Node right, @Nullable Condition condition) implements Node {}

    private final Skeleton skeleton;
    private final Factor first;
    private final Deque<Join> joins = new ArrayDeque<>();
    /** The ON and USING clauses after the last table read. Each belongs to the innermost join that has none yet. */
    private final Deque<Condition> conditions = new ArrayDeque<>();

    JoinTree(Skeleton skeleton, PlainSelect select) {
        this.skeleton = skeleton;
        this.first = factor(skeleton, select.getFromItem());
        joins.addAll(Objects.requireNonNullElse(select.getJoins(), List.of()));
    }

    Source source() {
        Node tree = reference(first);
        while (conditions.isEmpty() && !joins.isEmpty()) {
            Join comma = joins.pop();
            tree = new Pair(tree, comma, reference(take(comma)), null);
        }
        if (!conditions.isEmpty()) {
            throw skeleton.tokens()
                    .syntaxError(
                            "condition without a join", conditions.getFirst().end());
        }
        return convert(tree).source();
    }

    private Node reference(Factor leftmost) {
        Node left = leftmost;
        while (conditions.isEmpty() && !joins.isEmpty() && !joins.getFirst().isSimple()) {
            Join operator = joins.pop();
            Factor next = take(operator);
            left = operator.isNatural() ? new Pair(left, operator, next, null) : join(left, operator, reference(next));
        }
        return left;
    }

    private Node join(Node left, Join operator, Node right) {
        if (!conditions.isEmpty()) {
            return new Pair(left, operator, right, conditions.pop());
        }
        if (kind(operator) != Source.JoinKind.INNER) {
            throw skeleton.tokens()
                    .syntaxError("expected ON or USING", convert(right).outer().to());
        }
        return crossJoin(left, operator, right);
    }

    /** A join without a condition binds only the leftmost table of what follows it. */
    private static Node crossJoin(Node left, Join operator, Node right) {
        return right instanceof Pair pair
                ? new Pair(crossJoin(left, operator, pair.left()), pair.operator(), pair.right(), pair.condition())
                : new Pair(left, operator, right, null);
    }

    private Factor take(Join join) {
        join.getOnExpressions().forEach(expression -> conditions.add(condition(expression)));
        return factor(skeleton, join.getFromItem());
    }

    private Condition condition(Expression expression) {
        if (expression instanceof Column placeholder
                && skeleton.part(placeholder.getColumnName()) instanceof Condition using) {
            return using;
        }
        Query.Clause on = new ExpressionTree(skeleton).convert(expression).clause();
        return new Condition(on.span().to(), on, List.of());
    }

    private static Factor factor(Skeleton skeleton, FromItem placeholder) {
        return (Factor) skeleton.part(((Table) placeholder).getName());
    }

    private static Factor convert(Node node) {
        if (!(node instanceof Pair pair)) {
            return (Factor) node;
        }
        Factor left = convert(pair.left());
        Factor right = convert(pair.right());
        Condition condition = Objects.requireNonNullElse(
                pair.condition(), new Condition(right.outer().to(), null, List.of()));
        Span span = new Span(left.outer().from(), condition.end());
        Join operator = pair.operator();
        return new Factor(
                span,
                new Source.Join(
                        span,
                        kind(operator),
                        left.source(),
                        right.source(),
                        condition.on(),
                        condition.using(),
                        operator.isNatural()));
    }

    private static Source.JoinKind kind(Join operator) {
        if (operator.isLeft()) {
            return Source.JoinKind.LEFT;
        }
        return operator.isRight() ? Source.JoinKind.RIGHT : Source.JoinKind.INNER;
    }
}
