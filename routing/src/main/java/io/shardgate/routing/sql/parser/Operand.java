package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;

/** An expression, and its span with any parentheses around it. */
record Operand(Span outer, Expr expr) {
    static Operand of(Expr expr) {
        return new Operand(expr.span(), expr);
    }

    static List<Expr> expressions(List<Operand> operands) {
        return operands.stream().map(Operand::expr).toList();
    }

    /** An expression that planning treats as opaque, apart from its operands. */
    static Operand other(Span span, List<Operand> operands) {
        return of(new Expr.Other(span, expressions(operands)));
    }

    Span through(Operand last) {
        return new Span(outer.from(), last.outer.to());
    }

    /** This expression as the condition of the WHERE, HAVING or ON directly before it. */
    Query.Clause clause() {
        return new Query.Clause(new Span(outer.from() - 1, outer.to()), expr);
    }
}
