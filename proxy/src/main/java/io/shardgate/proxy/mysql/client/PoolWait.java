package io.shardgate.proxy.mysql.client;

import io.shardgate.routing.error.SqlError;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets other threads watch and stop a wait for a connection. */
public final class PoolWait {
    private volatile @Nullable SqlError stopped;
    private volatile @Nullable Turn turn;

    /** Whose connections the waiter depends on. */
    public enum Awaited {
        /** None of this proxy's: it isn't waiting, or will be served whatever they do. */
        NOBODY,
        POOL,
        /** Those of all pools on the server. */
        SERVER
    }

    private record Turn(CompletableFuture<?> over, Supplier<Awaited> awaited) {}

    /** Makes the wait, and any later one, end with the error. */
    public void stop(SqlError error) {
        stopped = error;
        Turn current = turn;
        if (current != null) {
            current.over().cancel(false);
        }
    }

    public Awaited awaited() {
        Turn current = turn;
        return current == null || current.over().isDone()
                ? Awaited.NOBODY
                : current.awaited().get();
    }

    void begin(CompletableFuture<?> over, Supplier<Awaited> awaited) {
        turn = new Turn(over, awaited);
        throwIfStopped();
    }

    void throwIfStopped() {
        SqlError error = stopped;
        if (error != null) {
            throw error;
        }
    }
}
