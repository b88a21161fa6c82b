package io.shardgate.routing.planner.statement;

import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;
import java.util.Map;

/** A statement about the session itself, or about another one. */
public sealed interface SessionStatement extends Statement {
    /** {@code source} is a string or a user variable. The name, here and below, is in lower case. */
    record Prepare(String name, Span source) implements SessionStatement {}

    record Execute(String name, List<String> variables) implements SessionStatement {}

    record Deallocate(String name) implements SessionStatement {}

    record Kill(boolean queryOnly, Span id) implements SessionStatement {}

    record LockTables(List<TableLock> locks) implements SessionStatement {}

    record TableLock(QualifiedName table, boolean write) {}

    record UnlockTables() implements SessionStatement {}

    record FlushTables() implements SessionStatement {}

    /** COMMIT or ROLLBACK with RELEASE, which then closes the connection. */
    record EndAndRelease(TransactionStatement.End end) implements SessionStatement {}

    /** {@code items} maps user variables to the items they get. {@code condition} is empty without CONDITION. */
    record GetDiagnostics(Span condition, Map<String, String> items) implements SessionStatement {}

    /** A dump's SET of gtid_purged, which describes the source's binary log and is irrelevant to the shards. */
    record PurgeGtids() implements SessionStatement {}
}
