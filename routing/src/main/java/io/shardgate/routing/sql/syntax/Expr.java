package io.shardgate.routing.sql.syntax;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An expression, parsed only as far as planning needs. MySQL evaluates it, so most operators are just {@link Other}.
 * Every column, variable, call and subquery in the text appears in the tree. Parentheses around one expression have no
 * node: they are outside that expression's span, and inside its parent's.
 */
public sealed interface Expr {
    Span span();

    /** The direct operands in text order. A subquery has none, as its contents are another scope. */
    default List<Expr> children() {
        return List.of();
    }

    /** The items of a row, or else the expression itself. */
    default List<Expr> cells() {
        return this instanceof Row ? children() : List.of(this);
    }

    /** This node and all below it, outside subqueries. */
    default Stream<Expr> walk() {
        return Stream.concat(Stream.of(this), children().stream().flatMap(Expr::walk));
    }

    record Column(
            Span span, @Nullable String keyspace, @Nullable String table, String name) implements Expr {}

    /** {@code *} or {@code t.*} in a select list. {@code COUNT(*)} is a call without arguments. */
    record Star(
            Span span, @Nullable String keyspace, @Nullable String table) implements Expr {}

    /** A literal with its sign or introducer, NULL, TRUE, FALSE, or a {@code ?}. It has no COLLATE clause. */
    record Constant(Span span) implements Expr {}

    /** One folded token: the parenthesised constants, or tuples of constants, after IN. */
    record ConstantList(Span span) implements Expr {}

    /** {@code @name} or {@code @@name}. */
    record Variable(Span span) implements Expr {}

    record And(Span span, List<Expr> children) implements Expr {}

    record Or(Span span, List<Expr> children) implements Expr {}

    record Comparison(Span span, Operator operator, Expr left, Expr right) implements Expr {
        @Override
        public List<Expr> children() {
            return List.of(left, right);
        }
    }

    /** {@code candidates} is a {@link Row}, even of one item, a {@link ConstantList} or a {@link Subquery}. */
    record In(Span span, boolean negated, Expr value, Expr candidates) implements Expr {
        @Override
        public List<Expr> children() {
            return List.of(value, candidates);
        }
    }

    record Between(Span span, boolean negated, Expr value, Expr low, Expr high) implements Expr {
        @Override
        public List<Expr> children() {
            return List.of(value, low, high);
        }
    }

    /** LIKE without NOT or ESCAPE. */
    record Like(Span span, Expr value, Expr pattern) implements Expr {
        @Override
        public List<Expr> children() {
            return List.of(value, pattern);
        }
    }

    record IsNull(Span span, boolean negated, Expr value) implements Expr {
        @Override
        public List<Expr> children() {
            return List.of(value);
        }
    }

    /** A parenthesised list; the span includes the parentheses. */
    record Row(Span span, List<Expr> children) implements Expr {}

    /**
     * A function call, also one with its own syntax (CAST, MATCH, GROUP_CONCAT) or none (CURRENT_USER).
     *
     * @param name upper case
     * @param arguments every expression between the parentheses, such as those of GROUP_CONCAT's ORDER BY
     */
    record Call(
            Span span,
            @Nullable String keyspace,
            String name,
            boolean distinct,
            List<Expr> arguments,
            @Nullable Window over)
            implements Expr {
        @Override
        public List<Expr> children() {
            return over == null
                    ? arguments
                    : Stream.concat(arguments.stream(), over.expressions()).toList();
        }
    }

    /** The span includes the parentheses, but not a word before them such as EXISTS, whose node is {@link Other}. */
    record Subquery(Span span, Use use, Query query) implements Expr {}

    record Other(Span span, List<Expr> children) implements Expr {}

    enum Operator {
        EQUAL,
        NULL_SAFE_EQUAL,
        NOT_EQUAL,
        LESS,
        LESS_OR_EQUAL,
        GREATER,
        GREATER_OR_EQUAL
    }

    enum Use {
        /** A subquery used as a value, which may return at most one row. */
        SCALAR,
        EXISTS,
        /** After IN, ANY, SOME or ALL. */
        SET
    }
}
