package io.shardgate.proxy.session.connections;

import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.mysql.client.HeldConnections;
import io.shardgate.proxy.mysql.client.PoolWait;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All the connections that one session holds. Methods are for the session's own thread unless they say otherwise. */
public final class SessionConnections {
    private volatile ShardPools shards;
    private final SessionState session;
    private final Map<Shard, ShardConnection> connections = new ConcurrentHashMap<>();
    private final Map<Shard, ShardConnection> probes = new ConcurrentHashMap<>();

    private volatile @Nullable TransactionId transaction;
    private volatile @Nullable Wait poolWait;
    private volatile @Nullable Stop stop;
    private volatile boolean running;
    private volatile long startedAt;

    // Under this object's lock.
    private long statement;
    private boolean committing;

    private enum Stop {
        INTERRUPTED,
        DEADLOCKED,
        CLIENT_GONE
    }

    private record Wait(Shard shard, PoolWait turn) {}

    /**
     * What the deadlock detector sees of a session.
     *
     * @param awaitsServer whether a connection to any shard on the awaited pool's server would make room for it
     */
    public record View(
            SessionConnections owner,
            long statement,
            @Nullable TransactionId transaction,
            List<ShardConnection> connections,
            @Nullable Shard awaitedPool,
            boolean awaitsServer) {
        /** Whether it can hold on one connection while it waits for, or on, another. */
        public boolean spans() {
            return connections.size() + (awaitedPool == null ? 0 : 1) > 1;
        }

        /** Stops the statement that was seen, if it still runs. */
        public void loseDeadlock() {
            owner.stop(Stop.DEADLOCKED, OptionalLong.of(statement)).forEach(owner.shards::interrupt);
        }
    }

    public SessionConnections(ShardPools shards, SessionState session) {
        this.shards = shards;
        this.session = session;
    }

    /** After a reload. A reserved connection to a server that has been replaced is closed, and its session ends. */
    public void moveTo(ShardPools next) {
        shards = next;
        connections.values().stream()
                .filter(acquire -> !next.stillServes(acquire))
                .forEach(acquire -> acquire.backend().close());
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

    /** A second connection to the shard, until the statement ends. */
    public ShardConnection probe(Shard shard) {
        return take(probes, shard);
    }

    /** On the event loop: as {@link #acquire}, or null if that would block. */
    public @Nullable ShardConnection tryAcquire(Shard shard) {
        checkNotCancelled();
        ShardConnection acquire = connections.get(shard);
        if (acquire == null && (acquire = shards.tryAcquire(shard, session)) != null) {
            connections.put(shard, acquire);
        }
        return acquire;
    }

    /** Gives a connection back before the statement's end. */
    public void release(ShardConnection acquire) {
        connections.remove(acquire.shard());
        acquire.release();
    }

    /** The name under which all proxies know these connections. */
    public void workFor(@Nullable TransactionId id) {
        transaction = id;
    }

    /** Runs a commit, which nothing may stop: that could only leave its outcome in doubt. */
    public void shielded(Runnable commit) {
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

    /** Notes that a statement is running, and throws if it has been told to stop. */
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

    /** Gives back all connections but the reserved ones and those of the transaction. Blocks only to drop copies. */
    public void statementEnded(Predicate<Shard> inTransaction) {
        synchronized (this) {
            statement++;
            running = false;
            stop = stop == Stop.CLIENT_GONE ? stop : null;
        }
        releaseProbes();
        for (ShardConnection acquire : connections.values()) {
            if (acquire.isReserved() || inTransaction.test(acquire.shard())) {
                acquire.cleanUpAfterStatement();
            } else {
                release(acquire);
            }
        }
    }

    /** After a failure: finishes the replies of connections that must survive, and stops the work of the others. */
    public void quiesce(Predicate<Shard> inTransaction) {
        probes.values().stream().filter(ShardConnection::isBusy).forEach(shards::abort);
        for (ShardConnection acquire : connections.values()) {
            if (acquire.isReserved() || inTransaction.test(acquire.shard())) {
                acquire.settle();
            } else if (acquire.isBusy()) {
                shards.abort(acquire);
            }
        }
    }

    /** Between two attempts at one statement: the first one's cleanup comes first, and its unusable connections go. */
    public void startAgain() {
        synchronized (this) {
            statement++;
            stop = stop == Stop.DEADLOCKED ? null : stop;
        }
        releaseProbes();
        for (ShardConnection acquire : connections.values()) {
            acquire.statementEnded();
            if (acquire.isUnusable() && !acquire.isReserved()) {
                release(acquire);
            }
        }
    }

    /** Runs now the connections' required statements, such as the end of a read that still holds metadata locks. */
    public void flush() {
        connections.values().stream().filter(acquire -> !acquire.isUnusable()).forEach(ShardConnection::flush);
    }

    public void unreserveAll() {
        connections.values().forEach(ShardConnection::unreserve);
    }

    /** From any thread that may block: makes the running statement fail. */
    public void interrupt() {
        stop(Stop.INTERRUPTED, OptionalLong.empty()).forEach(shards::interrupt);
    }

    /** From any thread, without blocking: stops the session's work for good, which frees its locks. */
    public void abort() {
        stop(Stop.CLIENT_GONE, OptionalLong.empty()).forEach(shards::abort);
    }

    /** From any thread: how long the running statement has taken, or 0 unless it {@link View#spans}. */
    public long spanningNanos(long now) {
        return running
                        && !session.readsReplicas()
                        && connections.size() + probes.size() + (poolWait == null ? 0 : 1) > 1
                ? now - startedAt
                : 0;
    }

    /** From any thread. */
    public synchronized View view() {
        Wait wait = poolWait;
        PoolWait.Awaited awaited = session.readsReplicas() || wait == null
                ? PoolWait.Awaited.NOBODY
                : wait.turn().awaited();
        return new View(
                this,
                statement,
                transaction,
                // The detector asks primaries, where a replica's connection ids belong to others.
                session.readsReplicas() ? List.of() : all(),
                wait == null || awaited == PoolWait.Awaited.NOBODY ? null : wait.shard(),
                awaited == PoolWait.Awaited.SERVER);
    }

    private ShardConnection take(Map<Shard, ShardConnection> held, Shard shard) {
        checkNotCancelled();
        ShardConnection acquire = held.get(shard);
        if (acquire != null) {
            return acquire;
        }
        Wait wait = new Wait(shard, new PoolWait());
        poolWait = wait;
        try {
            // A stop may have come just too early to see the wait or the connection.
            checkNotCancelled();
            acquire = shards.acquire(shard, session, this::holdingOn, wait.turn());
            held.put(shard, acquire);
            checkNotCancelled();
            return acquire;
        } finally {
            poolWait = null;
        }
    }

    private HeldConnections holdingOn(ServerShare share) {
        List<ShardConnection> held = all();
        return new HeldConnections(!held.isEmpty(), (int)
                held.stream().filter(acquire -> acquire.shares(share)).count());
    }

    /** Returns the connections on which work must be stopped. */
    private synchronized List<ShardConnection> stop(Stop reason, OptionalLong onlyStatement) {
        // Marking them as killed under the lock means that no later statement or attempt can overlook it.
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
        return all().stream()
                .filter(acquire -> !committing && (gone || acquire.isBusy()) && acquire.markKilled())
                .toList();
    }

    private void releaseProbes() {
        if (!probes.isEmpty()) {
            probes.values().forEach(ShardConnection::release);
            probes.clear();
        }
    }

    private List<ShardConnection> all() {
        return Stream.concat(connections.values().stream(), probes.values().stream())
                .toList();
    }

    private static SqlError error(Stop reason) {
        return (reason == Stop.DEADLOCKED ? ErrorCode.DEADLOCK : ErrorCode.QUERY_INTERRUPTED).error();
    }
}
