package io.shardgate.proxy.session.connections;

import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.mysql.client.HeldConnections;
import io.shardgate.proxy.mysql.client.PoolWait;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The shard connections that one session holds. Methods run on the session's thread unless they say otherwise. */
public final class SessionConnections {
    private volatile ShardPools shards;
    private final SessionState session;
    private final Map<Shard, ShardConnection> connections = new ConcurrentHashMap<>();
    private final Map<Shard, ShardConnection> sideConnections = new ConcurrentHashMap<>();

    private volatile @Nullable TransactionId transaction;
    private volatile @Nullable Wait poolWait;
    private volatile @Nullable Stop stop;
    private volatile boolean running;
    private volatile long startedAt;

    // Counts statements and restarts, so that a late cancellation can't hit the next. Guarded by {@code this}.
    private long statement;
    private boolean committing;

    private enum Stop {
        INTERRUPTED,
        DEADLOCKED,
        CLIENT_GONE
    }

    private record Wait(Shard shard, PoolWait turn) {}

    /**
     * A snapshot of a session for the deadlock detector.
     *
     * @param awaitsServer whether the wait is for the server's connection limit, not only for {@code awaitedPool}
     */
    public record View(
            SessionConnections owner,
            long statement,
            @Nullable TransactionId transaction,
            List<ShardConnection> connections,
            @Nullable Shard awaitedPool,
            boolean awaitsServer) {
        /** Whether the session holds or awaits several connections, as a cross-shard deadlock requires. */
        public boolean spans() {
            return connections.size() + (awaitedPool == null ? 0 : 1) > 1;
        }

        /** Makes the statement in this snapshot the deadlock victim, if it is still running. */
        public void loseDeadlock() {
            owner.stop(Stop.DEADLOCKED, OptionalLong.of(statement)).forEach(owner.shards::interrupt);
        }
    }

    public SessionConnections(ShardPools shards, SessionState session) {
        this.shards = shards;
        this.session = session;
    }

    /** Switches to a reload's pools. A reserved connection to a replaced primary is closed, ending the session. */
    public void moveTo(ShardPools next) {
        shards = next;
        connections.values().stream()
                .filter(connection -> !next.stillServes(connection))
                .forEach(connection -> connection.backend().close());
    }

    public int connectionId() {
        return session.client().connectionId();
    }

    public @Nullable ShardConnection held(Shard shard) {
        return connections.get(shard);
    }

    public boolean isEmpty() {
        return connections.isEmpty();
    }

    public boolean hasReserved() {
        return connections.values().stream().anyMatch(ShardConnection::isReserved);
    }

    /** The session's connection to the shard, taken from the pool if need be. */
    public ShardConnection acquire(Shard shard) {
        return take(connections, shard);
    }

    /** A second connection to the shard, outside the session's transaction. It is released when the statement ends. */
    public ShardConnection sideConnection(Shard shard) {
        return take(sideConnections, shard);
    }

    /** On the event loop: as {@link #acquire}, or null if that would block. */
    public @Nullable ShardConnection tryAcquire(Shard shard) {
        checkNotCancelled();
        ShardConnection connection = connections.get(shard);
        if (connection == null && (connection = shards.tryAcquire(shard, session)) != null) {
            connections.put(shard, connection);
        }
        return connection;
    }

    /** Gives a connection back before the statement's end. */
    public void release(ShardConnection connection) {
        connections.remove(connection.shard());
        connection.release();
    }

    /** Labels these connections with their transaction's id, which is how other proxies know them. */
    public void workFor(@Nullable TransactionId id) {
        transaction = id;
    }

    /** Runs a commit with cancellation disabled, because a KILL could only leave the outcome in doubt. */
    public void runUncancellable(Runnable commit) {
        synchronized (this) {
            committing = true;
        }
        try {
            commit.run();
        } finally {
            synchronized (this) {
                committing = false;
            }
        }
    }

    /** Throws if the statement has been cancelled. The first call also marks the statement as running. */
    public void checkNotCancelled() {
        if (!running) {
            startedAt = System.nanoTime();
            running = true;
        }
        Stop reason = stop;
        if (reason != null) {
            throw error(reason);
        }
    }

    public boolean lostDeadlock() {
        return stop == Stop.DEADLOCKED;
    }

    /** Releases every connection that is neither reserved nor in the transaction. Blocks only to run queued cleanup. */
    public void statementEnded(Predicate<Shard> inTransaction) {
        synchronized (this) {
            statement++;
            running = false;
            stop = stop == Stop.CLIENT_GONE ? stop : null;
        }
        releaseSideConnections();
        for (ShardConnection connection : connections.values()) {
            if (connection.isReserved() || inTransaction.test(connection.shard())) {
                connection.cleanUpAfterStatement();
            } else {
                release(connection);
            }
        }
    }

    /** After a failure: drains the reserved connections and the transaction's, and kills other busy connections. */
    public void quiesce(Predicate<Shard> inTransaction) {
        sideConnections.values().stream().filter(ShardConnection::isBusy).forEach(shards::abort);
        for (ShardConnection connection : connections.values()) {
            if (connection.isReserved() || inTransaction.test(connection.shard())) {
                connection.settle();
            } else if (connection.isBusy()) {
                shards.abort(connection);
            }
        }
    }

    /** Prepares to restart a statement: queues the failed attempt's cleanup, and releases unusable connections. */
    public void startAgain() {
        synchronized (this) {
            statement++;
            stop = stop == Stop.DEADLOCKED ? null : stop;
        }
        releaseSideConnections();
        for (ShardConnection connection : connections.values()) {
            connection.statementEnded();
            if (connection.isUnusable() && !connection.isReserved()) {
                release(connection);
            }
        }
    }

    /** Runs each connection's queued statements now, such as a COMMIT that frees a read's metadata locks. */
    public void flush() {
        connections.values().stream()
                .filter(connection -> !connection.isUnusable())
                .forEach(ShardConnection::flush);
    }

    public void unreserveAll() {
        connections.values().forEach(ShardConnection::unreserve);
    }

    /** Cancels the running statement, like KILL QUERY. Call from any thread that may block. */
    public void interrupt() {
        stop(Stop.INTERRUPTED, OptionalLong.empty()).forEach(shards::interrupt);
    }

    /** Kills a disconnected client's work on the shards, which frees its locks. Call from any thread; never blocks. */
    public void abort() {
        stop(Stop.CLIENT_GONE, OptionalLong.empty()).forEach(shards::abort);
    }

    /** How long the statement has been running, or 0 unless it {@link View#spans}. Call from any thread. */
    public long spanningNanos(long now) {
        return running
                        && !session.readsReplicas()
                        && connections.size() + sideConnections.size() + (poolWait == null ? 0 : 1) > 1
                ? now - startedAt
                : 0;
    }

    /** Safe to call from any thread. */
    public synchronized View view() {
        Wait wait = poolWait;
        PoolWait.Awaited awaited = session.readsReplicas() || wait == null
                ? PoolWait.Awaited.NOBODY
                : wait.turn().awaited();
        return new View(
                this,
                statement,
                transaction,
                // The detector queries primaries, where a replica's connection id would name an unrelated thread.
                session.readsReplicas() ? List.of() : all(),
                wait == null || awaited == PoolWait.Awaited.NOBODY ? null : wait.shard(),
                awaited == PoolWait.Awaited.SERVER);
    }

    private ShardConnection take(Map<Shard, ShardConnection> held, Shard shard) {
        checkNotCancelled();
        ShardConnection connection = held.get(shard);
        if (connection != null) {
            return connection;
        }
        Wait wait = new Wait(shard, new PoolWait());
        poolWait = wait;
        try {
            // Checked before and after: a cancellation may have come before the wait or connection was visible.
            checkNotCancelled();
            connection = shards.acquire(shard, session, this::holdingOn, wait.turn());
            held.put(shard, connection);
            checkNotCancelled();
            return connection;
        } finally {
            poolWait = null;
        }
    }

    private HeldConnections holdingOn(ServerShare share) {
        List<ShardConnection> held = all();
        return new HeldConnections(!held.isEmpty(), (int)
                held.stream().filter(connection -> connection.shares(share)).count());
    }

    /** Cancels the statement, and returns the connections on which the caller must run KILL. */
    private synchronized List<ShardConnection> stop(Stop reason, OptionalLong onlyStatement) {
        // Connections are marked killed under the lock, so that no later statement or restart can reuse them.
        boolean gone = reason == Stop.CLIENT_GONE;
        if (stop == Stop.CLIENT_GONE
                || (!gone && (!running || committing || onlyStatement.orElse(statement) != statement))) {
            return List.of();
        }
        stop = reason;
        Wait wait = poolWait;
        if (wait != null) {
            wait.turn().stop(error(reason));
        }
        return Lists.filter(
                all(), connection -> !committing && (gone || connection.isBusy()) && connection.markKilled());
    }

    private void releaseSideConnections() {
        if (!sideConnections.isEmpty()) {
            sideConnections.values().forEach(ShardConnection::release);
            sideConnections.clear();
        }
    }

    private List<ShardConnection> all() {
        return Lists.concat(connections.values(), sideConnections.values());
    }

    private static SqlError error(Stop reason) {
        return (reason == Stop.DEADLOCKED ? ErrorCode.DEADLOCK : ErrorCode.QUERY_INTERRUPTED).error();
    }
}
