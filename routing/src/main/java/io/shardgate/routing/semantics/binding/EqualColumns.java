package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the pairs of columns that are equal, and not NULL, wherever a condition is true. */
public final class EqualColumns {
    private EqualColumns() {}

    public static List<Condition.Equates> of(Expr condition, Bindings bindings) {
        return switch (condition) {
            case Expr.Comparison comparison
            when comparison.operator() == Expr.Operator.EQUAL ->
                pairs(columnsOf(comparison.left(), bindings), columnsOf(comparison.right(), bindings));
            case Expr.And and -> Lists.flatMap(and.children(), child -> of(child, bindings).stream());
            case Expr.Or or ->
                or.children().stream()
                        .map(arm -> of(arm, bindings))
                        .reduce((common, arm) ->
                                Lists.filter(common, pair -> arm.contains(pair) || arm.contains(pair.flipped())))
                        .orElseThrow();
            default -> List.of();
        };
    }

    /** Pairs each column of {@code value} with the subquery's column that it is compared to. */
    static List<Condition.Equates> of(Expr value, QueryTable subquery, Bindings bindings) {
        return pairs(columnsOf(value, bindings), Lists.map(subquery.columns(), Optional::of));
    }

    private static List<Optional<ColumnRef>> columnsOf(Expr side, Bindings bindings) {
        return Lists.map(
                side.cells(),
                cell -> bindings.alias(cell).isPresent() ? Optional.<ColumnRef>empty() : bindings.column(cell));
    }

    private static List<Condition.Equates> pairs(List<Optional<ColumnRef>> left, List<Optional<ColumnRef>> right) {
        return IntStream.range(0, left.size() == right.size() ? left.size() : 0)
                .filter(index -> left.get(index).isPresent() && right.get(index).isPresent())
                .mapToObj(index -> new Condition.Equates(
                        left.get(index).orElseThrow(), right.get(index).orElseThrow()))
                .toList();
    }
}
