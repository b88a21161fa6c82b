package io.shardgate.proxy.mysql.client;

import io.shardgate.routing.error.SqlError;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A wait for a pooled connection, which other threads can inspect and cancel. */
public final class PoolWait {
    private volatile @Nullable SqlError stopped;
    private volatile @Nullable Turn turn;

    /** Whose connections the waiter depends on, for the deadlock detector. */
    public enum Awaited {
        /** The caller isn't waiting, or will be served even if no session releases a connection. */
        NOBODY,
        POOL,
        /** The connections of all pools on the server. */
        SERVER
    }

    private record Turn(CompletableFuture<?> done, Supplier<Awaited> awaited) {}

    /** Fails the current wait, and any later wait, with the error. */
    public void stop(SqlError error) {
        stopped = error;
        Turn current = turn;
        if (current != null) {
            current.done().cancel(false);
        }
    }

    public Awaited awaited() {
        Turn current = turn;
        return current == null || current.done().isDone()
                ? Awaited.NOBODY
                : current.awaited().get();
    }

    void begin(CompletableFuture<?> done, Supplier<Awaited> awaited) {
        turn = new Turn(done, awaited);
        throwIfStopped();
    }

    void throwIfStopped() {
        SqlError error = stopped;
        if (error != null) {
            throw error;
        }
    }
}
