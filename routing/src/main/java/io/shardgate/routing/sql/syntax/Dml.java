package io.shardgate.routing.sql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that reads or writes rows. */
public sealed interface Dml {
    /** A query. {@code into} is its INTO clause, wherever in the text that stands. */
    record Read(Query query, @Nullable Into into) implements Dml {}

    /** DO. */
    record Evaluate(List<Expr> expressions) implements Dml {}

    /**
     * INSERT or REPLACE.
     *
     * @param columns empty when the list is absent or {@code ()}
     * @param columnList the list with its parentheses, or the empty span where it would stand
     * @param rowAlias the {@code AS new [(a, b)]} after the rows
     */
    record Insert(
            boolean replace,
            boolean ignore,
            Source.Table table,
            List<Expr.Column> columns,
            Span columnList,
            Rows rows,
            @Nullable RowAlias rowAlias,
            List<Assignment> onDuplicate)
            implements Dml {}

    record Update(
            List<Query.CommonTable> with,
            boolean ignore,
            Source from,
            List<Assignment> assignments,
            Query.@Nullable Clause where,
            List<Query.Order> orderBy,
            Query.@Nullable Limit limit)
            implements Dml {}

    /** {@code targets} is empty in the single-table form. */
    record Delete(
            List<Query.CommonTable> with,
            boolean ignore,
            List<QualifiedName> targets,
            Source from,
            Query.@Nullable Clause where,
            List<Query.Order> orderBy,
            Query.@Nullable Limit limit)
            implements Dml {}

    /** An INTO clause, including the word INTO. Without variables it is INTO OUTFILE or DUMPFILE. */
    record Into(Span span, List<Expr.Variable> variables) {}

    /** {@code value} spans the right side with any parentheses. DEFAULT is an {@link Expr.Other} without children. */
    record Assignment(Expr.Column column, Span value, Expr expr) {}

    record RowAlias(Span span, String name, List<String> columns) {}

    sealed interface Rows {}

    /**
     * The rows after VALUES; the span runs from the first row to the last.
     *
     * @param expressions all cells, or none when the rows hold only constants and are one folded token
     */
    record ValueRows(Span span, List<Expr> expressions) implements Rows {}

    /** {@code SET a = .., b = ..} */
    record AssignedRow(List<Assignment> assignments) implements Rows {}

    record QueryRows(Query query) implements Rows {}
}
