package io.shardgate.routing.sql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a FROM clause reads. Joins nest by MySQL's precedence, in which the comma is lowest. */
public sealed interface Source {
    /** MySQL's limit on the tables joined in one block. */
    int MOST_TABLES = 61;

    Span span();

    /**
     * A base table, view or CTE by name. The span includes partition list, alias and hints. DUAL is not a source.
     *
     * @param partitions the PARTITION (..) clause
     */
    record Table(
            Span span,
            QualifiedName name,
            @Nullable Span partitions,
            @Nullable String alias,

            List<VindexHint> vindexHints)
            implements Source {
        /** The name by which the rest of the statement refers to it. */
        public String exposedName() {
            return alias != null ? alias : name.name();
        }
    }

    record Derived(Span span, boolean lateral, Query query, String alias, List<String> columns) implements Source {}

    /** JSON_TABLE, with the names of all its columns, nested ones too. */
    record TableFunction(Span span, Expr argument, String alias, List<String> columns) implements Source {}

    /** A comma, CROSS JOIN and STRAIGHT_JOIN are {@link JoinKind#INNER}. */
    record Join(
            Span span,
            JoinKind kind,
            Source left,
            Source right,
            Query.@Nullable Clause on,
            List<String> using,
            boolean natural)
            implements Source {}

    enum JoinKind {
        INNER,
        LEFT,
        RIGHT
    }

    /** USE VINDEX (..) or IGNORE VINDEX (..). */
    record VindexHint(Span span, boolean ignore, List<String> vindexes) {}
}
