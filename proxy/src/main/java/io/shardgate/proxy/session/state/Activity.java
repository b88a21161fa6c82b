package io.shardgate.proxy.session.state;

import io.shardgate.routing.sql.lexer.Tokens;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one client is doing, for other clients to see and to stop. */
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

    // Only the session itself counts and reads these.
    long questions;
    long slowQueries;

    public Activity(SessionState session, Runnable interruptShards) {
        this.session = session;
        this.interruptShards = interruptShards;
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

    /** Neither a statement nor a transaction is under way. */
    public void rested() {
        occupied = false;
    }

    /** Whether a statement or transaction that began before this {@link System#nanoTime} goes on. */
    public boolean isOccupiedSince(long time) {
        return occupied && occupiedAtNanos - time <= 0;
    }

    public void ended() {
        statement = null;
        sinceNanos = System.nanoTime();
    }

    /** The running statement. */
    public Optional<String> text() {
        return Optional.ofNullable(statement)
                .map(tokens -> tokens.dialect().charset().decode(tokens.text(), tokens.textStart(), tokens.textEnd()));
    }

    /** How long it has been running, or the client idle. */
    public Duration age() {
        return Duration.ofNanos(System.nanoTime() - sinceNanos);
    }

    /** Whether the running statement has passed the session's long_query_time. */
    public boolean isSlow() {
        return statement != null && System.nanoTime() - sinceNanos > session.longQueryNanos();
    }

    /** From any thread that may block: stops the running statement, if there is one. */
    public void interrupt() {
        if (statement != null) {
            interrupted = true;
            interruptShards.run();
        }
    }

    /** Never blocks: the client is gone, so nothing of its should go on waiting inside the proxy. */
    public void abandon() {
        abandoned = true;
    }

    public boolean isInterrupted() {
        return interrupted || abandoned;
    }

    /** The shard's id for the connection that holds the client's named locks, or 0. */
    public long namedLockThread() {
        return namedLockThread;
    }

    public void setNamedLockThread(long threadId) {
        namedLockThread = threadId;
    }
}
