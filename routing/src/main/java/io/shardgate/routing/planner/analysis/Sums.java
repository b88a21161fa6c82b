package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.lexer.Shape;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.ColumnType;
import java.util.stream.IntStream;

/** Tells which sums can be added up in parts without changing a digit. */
public final class Sums {
    /** The most decimal places that a type shows. A product keeps more until it is printed. */
    private static final int MOST_PLACES = 30;

    private Sums() {}

    public static boolean isOfExactColumn(Expr call, BoundStatement statement) {
        return call.children().size() == 1
                && statement
                        .bindings()
                        .column(call.children().getFirst())
                        .flatMap(ColumnRef::type)
                        .filter(type -> ValueKind.of(type).isExactNumber())
                        .isPresent();
    }

    /**
     * A quotient or a long product carries more digits than its type shows, and a parameter's type isn't known ahead.
     */
    public static boolean mayHideDigits(Expr expr, BoundStatement statement) {
        boolean readsComputed = expr.walk()
                .anyMatch(node -> node instanceof Expr.Column
                        && statement
                                .bindings()
                                .column(node)
                                .flatMap(ColumnRef::stored)
                                .isEmpty());
        Span span = readsComputed ? new Span(0, statement.tokens().count()) : expr.span();
        return statement.mentions(span, "/")
                || statement.mentions(span, "AVG")
                || statement.hasOpenType(span)
                || hasTooManyPlaces(expr, statement);
    }

    public static boolean hasTooManyPlaces(Expr expr, BoundStatement statement) {
        return places(expr, statement) > MOST_PLACES;
    }

    /** Errs on the high side, by taking all the operands of a list that holds a {@code *} for factors. */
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
        if (column.type().isPresent() || !(column.relation() instanceof QueryTable table)) {
            return column.type().map(ColumnType::scale).orElse(0);
        }
        return table.query()
                .onlyBlock()
                .map(block -> block.outputs().get(column.index()))
                .map(output -> output.column() != null
                        ? places(output.column(), statement)
                        : places(output.item().expr(), statement))
                .orElse(0);
    }
}
