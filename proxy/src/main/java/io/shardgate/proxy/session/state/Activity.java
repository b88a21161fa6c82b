package io.shardgate.proxy.session.state;

import io.shardgate.routing.sql.lexer.Tokens;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one client is running, for SHOW PROCESSLIST and KILL. */
public final class Activity {
    private final SessionState session;
    private final Runnable interruptShards;
    private volatile @Nullable Tokens statement;
    private volatile long sinceNanos = System.nanoTime();
    private volatile boolean interrupted;
    private volatile boolean abandoned;
    private volatile long namedLockThread;
    private volatile boolean occupied;
    private volatile long occupiedAtNanos;

    // Session status counters. Only the session's own thread touches them.
    long questions;
    long slowQueries;

    public Activity(SessionState session, Runnable interruptShards) {
        this.session = session;
        this.interruptShards = interruptShards;
        session.observeThrough(this::isOccupiedSince);
    }

    public SessionState session() {
        return session;
    }

    public void started(Tokens tokens) {
        interrupted = false;
        sinceNanos = System.nanoTime();
        statement = tokens;
        if (!occupied) {
            occupiedAtNanos = sinceNanos;
            occupied = true;
        }
    }

    /** Notes that neither a statement nor a transaction is in progress. */
    public void becameIdle() {
        occupied = false;
    }

    /** Whether a statement or transaction that began by this {@link System#nanoTime} is still in progress. */
    public boolean isOccupiedSince(long time) {
        return occupied && occupiedAtNanos - time <= 0;
    }

    public void ended() {
        statement = null;
        sinceNanos = System.nanoTime();
    }

    /** The running statement's SQL. */
    public Optional<String> text() {
        return Optional.ofNullable(statement)
                .map(tokens -> tokens.dialect().charset().decode(tokens.text(), tokens.textStart(), tokens.textEnd()));
    }

    /** How long the statement has been running, or else how long the client has been idle. */
    public Duration age() {
        return Duration.ofNanos(System.nanoTime() - sinceNanos);
    }

    /** Whether the running statement has passed the session's long_query_time. */
    public boolean isSlow() {
        return statement != null && System.nanoTime() - sinceNanos > session.longQueryNanos();
    }

    /** Cancels the running statement, if any. Call from any thread that may block. */
    public void interrupt() {
        if (statement != null) {
            interrupted = true;
            interruptShards.run();
        }
    }

    /** Notes that the client has disconnected, which ends its waits inside the proxy. Never blocks. */
    public void abandon() {
        abandoned = true;
    }

    public boolean isInterrupted() {
        return interrupted || abandoned;
    }

    /** The MySQL thread id of the shard connection that holds the client's GET_LOCK() locks, or 0. */
    public long namedLockThread() {
        return namedLockThread;
    }

    public void setNamedLockThread(long threadId) {
        namedLockThread = threadId;
    }
}
