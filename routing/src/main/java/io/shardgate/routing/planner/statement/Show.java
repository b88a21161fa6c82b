package io.shardgate.routing.planner.statement;

import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import org.jspecify.annotations.Nullable;

/** A SHOW statement. A {@code filter} is its LIKE or WHERE clause, or an empty span. */
public sealed interface Show extends Statement {
    /** A SHOW that is answered by a query on a system table, as it is in MySQL. */
    record Listing(Subject subject, boolean full, @Nullable String keyspace, Span filter) implements Show {}

    enum Subject {
        DATABASES,
        TABLES,
        TABLE_STATUS,
        TRIGGERS,
        EVENTS,
        PROCEDURE_STATUS,
        FUNCTION_STATUS,
        PROCESSLIST,
        SESSION_VARIABLES,
        GLOBAL_VARIABLES,
        SESSION_STATUS,
        GLOBAL_STATUS
    }

    /** The columns, indexes or definition of one table or program. {@code head} and {@code tail} surround its name. */
    record OfObject(Span head, QualifiedName name, boolean isTable, Span tail) implements Show {}

    record CreateDatabase(boolean ifNotExists, String keyspace) implements Show {}

    record Grants() implements Show {}

    /** SHOW WARNINGS or ERRORS, or their COUNT(*). */
    record Conditions(boolean errorsOnly, boolean count, long offset, long limit) implements Show {}

    /** Something that is the same on every shard, such as SHOW COLLATION. */
    record OfServer() implements Show {}

    record Shards(Span filter) implements Show {}

    record VschemaKeyspaces() implements Show {}

    record VschemaTables(@Nullable String keyspace) implements Show {}

    /** The vindexes of a table or of a keyspace, or all vindexes if {@code table} is null. */
    record VschemaVindexes(@Nullable QualifiedName table) implements Show {}

    record UnresolvedTransactions() implements Show {}
}
