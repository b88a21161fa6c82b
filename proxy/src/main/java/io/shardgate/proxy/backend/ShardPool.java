package io.shardgate.proxy.backend;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one database on one server. A caller first gets a permit, in order of arrival, and then an idle
 * or a new connection. Nothing blocks under the lock, so event loops may take it.
 */
public final class ShardPool implements AutoCloseable {
    private static final long SWEEP_MILLIS = 1000;

    private final String shard;
    private final PoolSettings settings;
    private final Connector connector;
    private final Runnable beforeConnecting;
    private final ScheduledFuture<?> sweeper;

    private final IdleConnections idle = new IdleConnections();
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private final Set<BackendConnection> connections = ConcurrentHashMap.newKeySet();
    private volatile @Nullable String suspension;
    private int permitsInUse;
    /** Connections lent out or being opened. */
    private int busy;

    private boolean closed;

    /** A snapshot for metrics. */
    public record Counters(int open, int idle, int waiting) {}

    private record Waiter(boolean holdsAnother, CompletableFuture<Boolean> granted) {}

    /** @param beforeConnecting run, on the acquiring thread, before each new connection; it may block or throw */
    public ShardPool(BackendSettings backend, PoolSettings settings, EventLoopGroup loops, Runnable beforeConnecting) {
        this.shard = backend.shard();
        this.settings = settings;
        this.connector = new Connector(backend, settings);
        this.beforeConnecting = beforeConnecting;
        this.sweeper = loops.scheduleWithFixedDelay(this::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
    }

    public String shard() {
        return shard;
    }

    /** Never blocks: an idle connection of this loop, with the preferred attachment if one has it, or null. */
    public synchronized @Nullable BackendConnection tryAcquire(
            EventLoop loop, boolean foundRows, @Nullable Object preferredAttachment) {
        if (!hasPermit(false)) {
            return null;
        }
        BackendConnection connection = idle.take(loop, foundRows, preferredAttachment);
        if (connection != null) {
            permitsInUse++;
            busy++;
            connection.lent = true;
        }
        return connection;
    }

    /**
     * Blocks for a connection, which is on the given loop unless the pool is full.
     *
     * @param holdsAnother whether the caller already holds a connection of any pool, and so may use the reserve
     */
    public BackendConnection acquire(
            EventLoop loop, boolean foundRows, @Nullable Object preferredAttachment, boolean holdsAnother) {
        return acquire(loop, foundRows, preferredAttachment, holdsAnother, new CompletableFuture<>());
    }

    /**
     * As above, with a wait that can be watched and stopped.
     *
     * @param granted done once the wait is over; another thread may end the wait by failing it with a {@link SqlError}
     */
    public BackendConnection acquire(
            EventLoop loop,
            boolean foundRows,
            @Nullable Object preferredAttachment,
            boolean holdsAnother,
            CompletableFuture<Boolean> granted) {
        awaitPermit(new Waiter(holdsAnother, granted));
        BackendConnection reused = takeIdleOrMakeRoom(loop, foundRows, preferredAttachment);
        if (reused != null) {
            return reused;
        }
        try {
            BackendConnection opened = open(loop, foundRows);
            connections.add(opened);
            opened.whenClosed(() -> forget(opened));
            return opened;
        } catch (RuntimeException e) {
            returnPermit();
            // A refused login is the proxy's trouble, and must not look like the client's own.
            throw e instanceof ServerError ? new ShardUnavailable(shard, e.getMessage()) : e;
        }
    }

    /** Takes a connection back, from any thread. One that is mid-reply or in a transaction is closed. */
    public synchronized void release(BackendConnection connection) {
        if (!connection.lent) {
            throw new IllegalStateException("a connection of shard " + shard + " was released twice");
        }
        connection.lent = false;
        long now = System.nanoTime();
        if (closed || !connection.isReusable() || isTooOld(connection, now)) {
            connection.retire();
        } else {
            connection.setDeadline(null);
            connection.idleSinceNanos = now;
            idle.add(connection);
        }
        returnPermit();
    }

    /** For a server that hangs: fails all that waits for it, and each attempt to connect until {@link #resume}. */
    public void suspend(String reason) {
        suspension = reason;
        connections.forEach(connection -> connection.close(reason));
    }

    public void resume() {
        suspension = null;
    }

    /** Whether a caller that holds no connection would get one without waiting for another's. */
    public synchronized boolean hasRoom() {
        return suspension == null && hasPermit(false);
    }

    public synchronized Counters counters() {
        return new Counters(busy + idle.size(), idle.size(), waiters.size());
    }

    /** Closes the idle connections now, and the others as they are released. */
    @Override
    public synchronized void close() {
        closed = true;
        sweeper.cancel(false);
        idle.retire(connection -> true, Integer.MAX_VALUE);
        waiters.forEach(waiter -> waiter.granted().complete(false));
        waiters.clear();
    }

    /** Freed permits go straight to waiters, so one that is left over overtakes nobody who could use it. */
    private boolean hasPermit(boolean holdsAnother) {
        return permitsInUse < settings.maxSize() - (holdsAnother ? 0 : settings.reserve());
    }

    private void awaitPermit(Waiter waiter) {
        synchronized (this) {
            if (closed) {
                throw new ShardUnavailable(shard, "its pool is closed");
            }
            if (hasPermit(waiter.holdsAnother()) && waiter.granted().complete(true)) {
                permitsInUse++;
                return;
            }
            waiters.add(waiter);
        }
        long millis = settings.acquireTimeout().toMillis();
        if (!waiter.granted()
                .completeOnTimeout(false, millis, TimeUnit.MILLISECONDS)
                .exceptionally(stopped -> false)
                .join()) {
            synchronized (this) {
                waiters.remove(waiter);
                if (waiter.granted().isCompletedExceptionally()) {
                    throw (SqlError) waiter.granted().exceptionNow();
                }
                throw closed
                        ? new ShardUnavailable(shard, "its pool is closed")
                        : ErrorCode.POOL_EXHAUSTED.error(shard, millis, settings.maxSize());
            }
        }
    }

    private synchronized void returnPermit() {
        busy--;
        permitsInUse--;
        for (Iterator<Waiter> queue = waiters.iterator(); queue.hasNext() && hasPermit(true); ) {
            Waiter waiter = queue.next();
            if (hasPermit(waiter.holdsAnother())) {
                queue.remove();
                if (waiter.granted().complete(true)) {
                    permitsInUse++;
                }
            }
        }
    }

    private synchronized @Nullable BackendConnection takeIdleOrMakeRoom(
            EventLoop loop, boolean foundRows, @Nullable Object preferredAttachment) {
        boolean full = busy + idle.size() >= settings.maxSize();
        busy++;
        BackendConnection connection = idle.take(loop, foundRows, preferredAttachment);
        if (connection == null && full) {
            connection = idle.takeFromAnyLoop(foundRows, preferredAttachment);
        }
        if (connection != null) {
            connection.lent = true;
        } else if (full) {
            idle.retire(mismatch -> true, 1);
        }
        return connection;
    }

    private BackendConnection open(EventLoop loop, boolean foundRows) {
        String reason = suspension;
        if (reason != null) {
            throw new ShardUnavailable(shard, reason);
        }
        beforeConnecting.run();
        return connector.connect(loop, foundRows);
    }

    private synchronized void forget(BackendConnection connection) {
        connections.remove(connection);
        idle.remove(connection);
    }

    private synchronized void sweep() {
        long now = System.nanoTime();
        long idleNanos = settings.idleTimeout().toNanos();
        idle.retire(
                connection -> now - connection.idleSinceNanos > idleNanos || isTooOld(connection, now),
                Integer.MAX_VALUE);
    }

    private boolean isTooOld(BackendConnection connection, long now) {
        return now - connection.openedAtNanos > settings.maxLifetime().toNanos();
    }
}
