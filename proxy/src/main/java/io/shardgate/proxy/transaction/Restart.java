package io.shardgate.proxy.transaction;

import io.shardgate.routing.error.SqlError;
import java.time.Duration;

/**
 * Ends an attempt at a statement that may succeed when it starts again. The thrower has undone the attempt's work on
 * the shards. This is no {@link SqlError}, so that the code that handles a statement's errors lets it pass.
 */
public final class Restart extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;
    private final SqlError error;

    /** How much of a statement starts again, from least to most. */
    public enum Scope {
        /** The steps of a write, which keeps its plan and the ids that it has taken. */
        WRITE,
        /** A search without gap locks, and its lookups. */
        SEARCH,
        /** A read or write, from its planning and admission on, with the latest catalog. */
        QUERY,
        STATEMENT
    }

    public enum Reason {
        /** A deadlock or a race for a unique value, which one server would have settled by waiting. */
        LOST_RACE(Scope.WRITE, 20),
        ROW_MOVED(Scope.SEARCH, 2, Duration.ofSeconds(10)),
        /** Commits came between the read views of a READ COMMITTED statement. */
        VIEWS_DISAGREE(Scope.SEARCH, 3, Duration.ofSeconds(5)),
        /** The pinned catalog is outdated, or may be after a wait for admission. */
        SCHEMA_CHANGED(Scope.QUERY, 256),
        /** A cross-shard commit came between the snapshots of an optimistic read. */
        SNAPSHOTS_DISAGREE(Scope.QUERY, 2),
        /** A cross-shard commit came between a statement's first snapshot and a later one. */
        SNAPSHOT_MOVED(Scope.QUERY, 2),
        OVERSIZED_BROADCAST(Scope.QUERY, 1),
        /** A pushed-down condition failed on a row that one MySQL might have skipped. */
        EARLY_FAULT(Scope.QUERY, 1),
        /** The shard that was picked for work that any shard can do is down. */
        SHARD_UNAVAILABLE(Scope.STATEMENT, 256);

        private final Scope scope;
        private final int mostRestarts;
        private final Duration patience;

        Reason(Scope scope, int mostRestarts) {
            this(scope, mostRestarts, Duration.ZERO);
        }

        /** Restarts beyond {@code mostRestarts} go on until {@code patience} has run out. */
        Reason(Scope scope, int mostRestarts, Duration patience) {
            this.scope = scope;
            this.mostRestarts = mostRestarts;
            this.patience = patience;
        }

        public boolean fitsIn(Scope enclosing) {
            return scope.compareTo(enclosing) <= 0;
        }

        public boolean allows(int restarts, Duration sinceFirst) {
            return restarts <= mostRestarts || sinceFirst.compareTo(patience) < 0;
        }
    }

    /** @param error what the client is told if the statement can't start again */
    public Restart(Reason reason, SqlError error) {
        super(null, null, false, false);
        this.reason = reason;
        this.error = error;
    }

    public Reason reason() {
        return reason;
    }

    public SqlError error() {
        return error;
    }
}
