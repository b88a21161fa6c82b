package io.shardgate.routing.statement;

import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.routing.syntax.Span;
import org.jspecify.annotations.Nullable;

/** A SHOW statement. A {@code filter} is its LIKE or WHERE clause, or an empty span. */
public sealed interface Show extends Statement {
    record Databases(Span filter) implements Show {}

    record Tables(boolean full, @Nullable String keyspace, Span filter) implements Show {}

    /** SHOW WARNINGS or ERRORS, or their COUNT(*). */
    record Conditions(boolean errorsOnly, boolean count, long offset, long limit) implements Show {}

    /** Something that is the same on every shard, such as SHOW COLLATION. */
    record OfServer() implements Show {}

    record Shards(Span filter) implements Show {}

    record VschemaKeyspaces() implements Show {}

    record VschemaTables(@Nullable String keyspace) implements Show {}

    /** The vindexes of a table, or else of a keyspace, or else of all. */
    record VschemaVindexes(@Nullable QualifiedName table) implements Show {}

    record UnresolvedTransactions() implements Show {}
}
