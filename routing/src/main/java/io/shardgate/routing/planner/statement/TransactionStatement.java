package io.shardgate.routing.planner.statement;

import org.jspecify.annotations.Nullable;

/** A statement that starts or ends a transaction, or sets its savepoints or characteristics. */
public sealed interface TransactionStatement extends Statement {
    /** {@code readOnly} is absent unless the statement says READ ONLY or READ WRITE. */
    record Begin(@Nullable Boolean readOnly, boolean consistentSnapshot) implements TransactionStatement {}

    /** COMMIT or ROLLBACK. */
    record End(boolean commit, boolean chain) implements TransactionStatement {}

    record Savepoint(String name) implements TransactionStatement {}

    record RollbackTo(String name) implements TransactionStatement {}

    record Release(String name) implements TransactionStatement {}

    /** SET [SESSION] TRANSACTION; {@code isolation} is spelled as in {@code READ-COMMITTED}. */
    record Characteristics(
            boolean session,
            @Nullable String isolation,
            @Nullable Boolean readOnly) implements TransactionStatement {}
}
