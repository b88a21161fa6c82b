package io.shardgate.routing.analysis;

import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Span;

/** Tells which sums can be added up in parts without changing a digit. */
public final class Sums {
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

    /** A quotient carries more digits than its type shows, and a parameter's type isn't known ahead. */
    public static boolean mayHideDigits(Expr expr, BoundStatement statement) {
        boolean readsComputed = expr.walk()
                .anyMatch(node -> node instanceof Expr.Column
                        && statement
                                .bindings()
                                .column(node)
                                .flatMap(ColumnRef::stored)
                                .isEmpty());
        Span span = readsComputed ? new Span(0, statement.tokens().count()) : expr.span();
        return statement.mentions(span, "/") || statement.mentions(span, "AVG") || statement.hasOpenType(span);
    }
}
