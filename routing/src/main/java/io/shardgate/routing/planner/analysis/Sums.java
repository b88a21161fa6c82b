package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.sql.lexer.Shape;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Decides whether a sum of per-shard sums has exactly the digits of MySQL's single sum. */
public final class Sums {
    /** MySQL's maximum DECIMAL scale. A product keeps more places internally, until it is stored or printed. */
    private static final int MOST_PLACES = 30;

    private Sums() {}

    public static boolean isOfExactColumn(Expr call, BoundStatement statement) {
        Predicate<ColumnRef> isExact =
                column -> ValueKind.INTEGER.isKindOf(column) || ValueKind.DECIMAL.isKindOf(column);
        return call.children().size() == 1
                && statement.bindings().isColumn(call.children().getFirst(), isExact);
    }

    /** Whether the value may have digits beyond its type's scale: a quotient, a long product or a parameter. */
    public static boolean mayHideDigits(Expr expr, BoundStatement statement) {
        Bindings bindings = statement.bindings();
        boolean readsComputed = expr.walk()
                .filter(Expr.Column.class::isInstance)
                .anyMatch(
                        name -> bindings.column(name).flatMap(ColumnRef::stored).isEmpty());
        Span span = readsComputed ? new Span(0, statement.tokens().count()) : expr.span();
        return statement.mentions(span, "/")
                || statement.mentions(span, "AVG")
                || statement.hasOpenType(span)
                || hasTooManyPlaces(expr, statement);
    }

    public static boolean hasTooManyPlaces(Expr expr, BoundStatement statement) {
        return places(expr, statement) > MOST_PLACES;
    }

    /** An upper bound on the decimal places. If an expression has a {@code *}, all its operands count as factors. */
    private static int places(Expr expr, BoundStatement statement) {
        if (expr instanceof Expr.Constant) {
            int last = expr.span().to() - 1;
            return statement.tokens().kind(last) == TokenKind.DECIMAL ? Shape.mostPlaces(statement.tokens(), last) : 0;
        }
        IntStream operands = expr.children().stream().mapToInt(child -> places(child, statement));
        return statement
                .bindings()
                .column(expr)
                .map(column -> places(column, statement))
                .orElseGet(() -> expr instanceof Expr.Other && statement.mentions(expr.span(), "*")
                        ? operands.sum()
                        : operands.max().orElse(0));
    }

    private static int places(ColumnRef column, BoundStatement statement) {
        if (column.type().isPresent()) {
            return column.type().get().scale();
        }
        return column.output()
                .map(output -> output.column() != null
                        ? places(output.column(), statement)
                        : places(output.item().expr(), statement))
                .orElse(0);
    }
}
