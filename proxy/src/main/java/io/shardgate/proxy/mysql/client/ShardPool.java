package io.shardgate.proxy.mysql.client;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The connections to one database on one server. Callers queue in the server's {@link ServerShare}, under its lock. */
public final class ShardPool implements AutoCloseable {
    private static final long SWEEP_MILLIS = 1000;

    private final String shard;
    private final PoolSettings settings;
    private final ServerShare share;
    private final Connector connector;
    private volatile Admission admission;
    private final ScheduledFuture<?> sweeper;
    private final IdleConnections idle = new IdleConnections();
    private final Set<BackendConnection> connections = ConcurrentHashMap.newKeySet();
    private volatile @Nullable String suspension;

    /** Connections lent out or being opened. */
    private int busy;

    private boolean closed;

    /** A snapshot for metrics. */
    public record Counters(int open, int idle, int waiting) {}

    /** Hooks that run on the acquiring thread for each new connection. They may block, or throw to reject it. */
    public interface Admission {
        void beforeConnecting();

        /** Called after the login, with the server's {@linkplain Census#run identity and start time}. */
        default void reached(String run) {}

        /** Wraps the login, which sends the given connection attributes. */
        default BackendConnection logIn(Function<Map<String, String>, BackendConnection> login) {
            return login.apply(Map.of());
        }
    }

    public ShardPool(
            BackendSettings backend,
            PoolSettings settings,
            ServerShare share,
            EventLoopGroup loops,
            Admission admission) {
        this.shard = backend.shard();
        this.settings = settings;
        this.share = share;
        this.connector = new Connector(backend, settings);
        this.admission = admission;
        this.sweeper = loops.scheduleWithFixedDelay(this::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
        synchronized (share) {
            share.add(this);
        }
    }

    public String shard() {
        return shard;
    }

    public ServerShare share() {
        return share;
    }

    /** An idle connection of this event loop, with the preferred attachment if possible, or null. Never blocks. */
    public @Nullable BackendConnection tryAcquire(
            EventLoop loop, boolean foundRows, @Nullable Object preferredAttachment) {
        synchronized (share) {
            BackendConnection connection = hasRoom() ? idle.take(loop, foundRows, preferredAttachment) : null;
            if (connection != null) {
                lend(connection);
            }
            return connection;
        }
    }

    /** Blocks for a connection, which is on the given loop unless the pool or its server is full. */
    public BackendConnection acquire(
            EventLoop loop,
            boolean foundRows,
            @Nullable Object preferredAttachment,
            HeldConnections holding,
            PoolWait wait) {
        long deadline = System.nanoTime() + settings.acquireTimeout().toNanos();
        for (boolean again = false; ; again = true) {
            Waiter waiter = new Waiter(this, loop, foundRows, preferredAttachment, holding);
            awaitTurn(waiter, again, deadline, wait);
            BackendConnection connection = waiter.connection != null ? waiter.connection : open(loop, foundRows);
            if (connection != null) {
                return connection;
            }
            if (System.nanoTime() - deadline > 0) {
                throw serverFull();
            }
        }
    }

    /** Takes a connection back, from any thread. A connection that is mid-reply or in a transaction is closed. */
    public void release(BackendConnection connection) {
        synchronized (share) {
            if (!connection.lent) {
                throw new IllegalStateException("a connection of shard " + shard + " was released twice");
            }
            connection.lent = false;
            long now = System.nanoTime();
            if (closed || !connection.isReusable() || isTooOld(connection, now) || share.isOverdrawn()) {
                connection.retire();
            } else {
                connection.setDeadline(null);
                connection.idleSinceNanos = now;
                idle.add(connection);
            }
            busy--;
            share.givenBack();
        }
    }

    /** For a server that hangs: closes all connections, and fails each attempt to connect until {@link #resume}. */
    public void suspend(String reason) {
        suspension = reason;
        closeConnections(reason);
    }

    public void closeConnections(String reason) {
        connections.forEach(connection -> connection.close(reason));
    }

    public void resume() {
        suspension = null;
    }

    /** Whether a caller that holds no connection would get one without waiting for a release. */
    public boolean hasRoom() {
        synchronized (share) {
            return suspension == null && hasRoomFor(HeldConnections.NONE) && share.admits(HeldConnections.NONE);
        }
    }

    /** After a reload that keeps this pool. */
    public void admitWith(Admission next) {
        admission = next;
    }

    public Counters counters() {
        synchronized (share) {
            return new Counters(
                    busy + idle.size(), idle.size(), (int) share.waitersOf(this).count());
        }
    }

    /** Closes the idle connections now, and the others as they are released. */
    @Override
    public void close() {
        synchronized (share) {
            closed = true;
            sweeper.cancel(false);
            idle.retire(connection -> true, Integer.MAX_VALUE);
            share.remove(this);
        }
    }

    boolean hasRoomFor(HeldConnections holding) {
        return busy < settings.maxSize() - (holding.any() ? 0 : settings.reserve());
    }

    boolean isFull() {
        return busy + idle.size() >= settings.maxSize();
    }

    int idleCount() {
        return idle.size();
    }

    @Nullable
    BackendConnection takeIdle(Waiter waiter, boolean fromAnyLoop) {
        BackendConnection connection = idle.take(waiter.loop, waiter.foundRows, waiter.preferredAttachment);
        return connection == null && fromAnyLoop
                ? idle.takeFromAnyLoop(waiter.foundRows, waiter.preferredAttachment)
                : connection;
    }

    /** Closes one idle connection, the oldest of its event loop. Returns false if none is idle. */
    boolean retireIdle() {
        boolean any = idle.size() > 0;
        idle.retire(connection -> true, 1);
        return any;
    }

    /** Counts a connection as lent. Null claims a slot for a connection that the caller will open. */
    void lend(@Nullable BackendConnection connection) {
        busy++;
        share.taken();
        if (connection != null) {
            connection.lent = true;
        }
    }

    private void awaitTurn(Waiter waiter, boolean again, long deadline, PoolWait wait) {
        wait.begin(waiter.done, () -> share.awaitedBy(waiter));
        synchronized (share) {
            if (closed) {
                throw unserved(waiter);
            }
            share.enqueue(waiter, again);
            if (waiter.served) {
                return;
            }
        }
        waiter.done
                .completeOnTimeout(false, deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
                .exceptionally(stopped -> false)
                .join();
        synchronized (share) {
            if (!waiter.served) {
                share.withdraw(waiter);
                wait.throwIfStopped();
                throw unserved(waiter);
            }
        }
    }

    private SqlError unserved(Waiter waiter) {
        if (closed) {
            return new ShardUnavailable(shard, "its pool is closed");
        }
        if (!hasRoomFor(waiter.holding)) {
            return ErrorCode.POOL_EXHAUSTED.error(
                    shard, settings.acquireTimeout().toMillis(), settings.maxSize());
        }
        return share.admits(waiter.holding) && !share.wasJustRefused()
                ? new ShardUnavailable(shard, "its server is slow to take new connections")
                : serverFull();
    }

    private SqlError serverFull() {
        synchronized (share) {
            return ErrorCode.SERVER_FULL.error(shard, settings.acquireTimeout().toMillis(), share.limit());
        }
    }

    /** Opens a connection; null if the server has reached its connection limit. */
    private @Nullable BackendConnection open(EventLoop loop, boolean foundRows) {
        BackendConnection opened;
        try {
            String reason = suspension;
            if (reason != null) {
                throw new ShardUnavailable(shard, reason);
            }
            opened = connectIfAdmitted(loop, foundRows);
        } catch (RuntimeException e) {
            boolean full = e instanceof ServerError refusal && Census.isOverLimit(refusal.code());
            synchronized (share) {
                if (full) {
                    share.refused();
                }
                share.loginEnded();
                busy--;
                share.givenBack();
            }
            if (full) {
                return null;
            }
            // Passed on unchanged, a refused backend login would look like a refusal of the client's own login.
            throw e instanceof ServerError ? new ShardUnavailable(shard, e.getMessage()) : e;
        }
        connections.add(opened);
        opened.whenClosed(() -> forget(opened));
        synchronized (share) {
            share.links().add(opened);
            share.loginEnded();
            share.observe(opened.census());
        }
        return opened;
    }

    private BackendConnection connectIfAdmitted(EventLoop loop, boolean foundRows) {
        admission.beforeConnecting();
        BackendConnection connection = admission.logIn(attributes -> connector.connect(loop, foundRows, attributes));
        try {
            admission.reached(connection.census().run());
            return connection;
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private void forget(BackendConnection connection) {
        synchronized (share) {
            connections.remove(connection);
            idle.remove(connection);
        }
    }

    private void sweep() {
        long now = System.nanoTime();
        long idleNanos = settings.idleTimeout().toNanos();
        synchronized (share) {
            idle.retire(
                    connection -> now - connection.idleSinceNanos > idleNanos || isTooOld(connection, now),
                    Integer.MAX_VALUE);
        }
    }

    private boolean isTooOld(BackendConnection connection, long now) {
        return now - connection.openedAtNanos > settings.maxLifetime().toNanos();
    }
}
