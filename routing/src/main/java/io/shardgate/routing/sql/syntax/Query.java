package io.shardgate.routing.sql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query expression. Its span runs from WITH to the last locking clause, without parentheses around it.
 *
 * @param locking the FOR UPDATE, FOR SHARE and LOCK IN SHARE MODE clauses that follow it
 */
public record Query(
        Span span,
        List<CommonTable> with,
        Body body,
        List<Order> orderBy,
        @Nullable Limit limit,
        List<Lock> locking) {

    public sealed interface Body {
        Span span();
    }

    /**
     * One query block, from SELECT up to ORDER BY. {@code TABLE t} is a block with one star whose span is empty.
     *
     * @param options the words between SELECT and the first item, in upper case, with DISTINCTROW as DISTINCT
     */
    public record Select(
            Span span,
            List<String> options,
            List<Item> items,
            @Nullable Source from,
            @Nullable Clause where,
            List<Expr> groupBy,
            boolean rollup,
            @Nullable Clause having,
            List<NamedWindow> windows)
            implements Body {
        public boolean distinct() {
            return options.contains("DISTINCT");
        }
    }

    /** A set operation, nested by MySQL's precedence: INTERSECT first, and otherwise from the left. */
    public record SetOperation(Span span, SetOperator operator, boolean all, Body left, Body right) implements Body {}

    /** {@code VALUES ROW(..), ..} */
    public record Values(Span span, List<Expr.Row> rows) implements Body {}

    /** A query in parentheses; the span includes them. */
    public record Nested(Span span, Query query) implements Body {}

    public enum SetOperator {
        UNION,
        INTERSECT,
        EXCEPT
    }

    /** The span includes the alias and any parentheses around the expression. */
    public record Item(Span span, Expr expr, @Nullable String alias) {}

    /** WHERE, HAVING or ON; the span includes that word and any parentheses around the condition. */
    public record Clause(Span span, Expr condition) {}

    /** The span includes ASC or DESC and any parentheses around the expression. */
    public record Order(Span span, Expr expr, boolean descending) {}

    /** The span includes the word LIMIT; count and offset are indexes of integer or {@code ?} tokens. */
    public record Limit(Span span, int count, @Nullable Integer offset) {}

    /** {@code of} is empty when the clause covers every table of its block. */
    public record Lock(Locking locking, List<String> of) {}

    /** The span runs from the name to the closing parenthesis. */
    public record CommonTable(Span span, String name, boolean recursive, List<String> columns, Query query) {}

    public record NamedWindow(String name, Window window) {}
}
