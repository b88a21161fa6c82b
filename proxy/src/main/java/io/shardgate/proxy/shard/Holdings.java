package io.shardgate.proxy.shard;

import io.shardgate.proxy.backend.Holding;
import io.shardgate.proxy.backend.PoolWait;
import io.shardgate.proxy.backend.ServerShare;
import io.shardgate.proxy.control.TransactionId;
import io.shardgate.proxy.state.SessionState;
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
public final class Holdings {
    private volatile Shards shards;
    private final SessionState session;
    private final Map<Shard, Lease> leases = new ConcurrentHashMap<>();
    private final Map<Shard, Lease> probes = new ConcurrentHashMap<>();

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
            Holdings owner,
            long statement,
            @Nullable TransactionId transaction,
            List<Lease> leases,
            @Nullable Shard awaitedPool,
            boolean awaitsServer) {
        /** Whether it can hold on one connection while it waits for, or on, another. */
        public boolean spans() {
            return leases.size() + (awaitedPool == null ? 0 : 1) > 1;
        }

        /** Stops the statement that was seen, if it still runs. */
        public void loseDeadlock() {
            owner.stop(Stop.DEADLOCKED, OptionalLong.of(statement)).forEach(owner.shards::interrupt);
        }
    }

    public Holdings(Shards shards, SessionState session) {
        this.shards = shards;
        this.session = session;
    }

    /** After a reload. A pinned connection to a server that has been replaced is closed, and its session ends. */
    public void moveTo(Shards next) {
        shards = next;
        leases.values().stream()
                .filter(lease -> !next.stillServes(lease))
                .forEach(lease -> lease.connection().close());
    }

    public int connectionId() {
        return session.client().connectionId();
    }

    public @Nullable Lease held(Shard shard) {
        return leases.get(shard);
    }

    public boolean isEmpty() {
        return leases.isEmpty();
    }

    public boolean hasPinned() {
        return leases.values().stream().anyMatch(Lease::isPinned);
    }

    /** The session's connection to the shard, taken from the pool if need be. */
    public Lease lease(Shard shard) {
        return take(leases, shard);
    }

    /** A second connection to the shard, until the statement ends. */
    public Lease probe(Shard shard) {
        return take(probes, shard);
    }

    /** On the event loop: as {@link #lease}, or null if that would block. */
    public @Nullable Lease tryLease(Shard shard) {
        proceed();
        Lease lease = leases.get(shard);
        if (lease == null && (lease = shards.tryLease(shard, session)) != null) {
            leases.put(shard, lease);
        }
        return lease;
    }

    /** Gives a connection back before the statement's end. */
    public void release(Lease lease) {
        leases.remove(lease.shard());
        lease.release();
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
    public void proceed() {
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

    /** Gives back all connections but the pinned ones and those of the transaction. Blocks only to drop copies. */
    public void statementEnded(Predicate<Shard> inTransaction) {
        synchronized (this) {
            statement++;
            running = false;
            stop = stop == Stop.CLIENT_GONE ? stop : null;
        }
        releaseProbes();
        for (Lease lease : leases.values()) {
            if (lease.isPinned() || inTransaction.test(lease.shard())) {
                lease.cleanUpAfterStatement();
            } else {
                release(lease);
            }
        }
    }

    /** After a failure: finishes the replies of connections that must survive, and stops the work of the others. */
    public void quiesce(Predicate<Shard> inTransaction) {
        probes.values().stream().filter(Lease::isBusy).forEach(shards::abort);
        for (Lease lease : leases.values()) {
            if (lease.isPinned() || inTransaction.test(lease.shard())) {
                lease.settle();
            } else if (lease.isBusy()) {
                shards.abort(lease);
            }
        }
    }

    /** Between two attempts at one statement: the first one's cleanup comes first, and its spoilt connections go. */
    public void startAgain() {
        synchronized (this) {
            statement++;
            stop = stop == Stop.DEADLOCKED ? null : stop;
        }
        releaseProbes();
        for (Lease lease : leases.values()) {
            lease.statementEnded();
            if (lease.isSpoilt() && !lease.isPinned()) {
                release(lease);
            }
        }
    }

    /** Runs now what the connections owe, such as the end of a read that still holds metadata locks. */
    public void flush() {
        leases.values().stream().filter(lease -> !lease.isSpoilt()).forEach(Lease::flush);
    }

    public void unpinAll() {
        leases.values().forEach(Lease::unpin);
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
        return running && !session.readsReplicas() && leases.size() + probes.size() + (poolWait == null ? 0 : 1) > 1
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

    private Lease take(Map<Shard, Lease> held, Shard shard) {
        proceed();
        Lease lease = held.get(shard);
        if (lease != null) {
            return lease;
        }
        Wait wait = new Wait(shard, new PoolWait());
        poolWait = wait;
        try {
            // A stop may have come just too early to see the wait or the lease.
            proceed();
            lease = shards.lease(shard, session, this::holdingOn, wait.turn());
            held.put(shard, lease);
            proceed();
            return lease;
        } finally {
            poolWait = null;
        }
    }

    private Holding holdingOn(ServerShare share) {
        List<Lease> held = all();
        return new Holding(!held.isEmpty(), (int)
                held.stream().filter(lease -> lease.shares(share)).count());
    }

    /** Returns the connections on which work must be stopped. */
    private synchronized List<Lease> stop(Stop reason, OptionalLong onlyStatement) {
        // Condemning them under the lock means that no later statement or attempt can overlook it.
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
                .filter(lease -> !committing && (gone || lease.isBusy()) && lease.condemn())
                .toList();
    }

    private void releaseProbes() {
        if (!probes.isEmpty()) {
            probes.values().forEach(Lease::release);
            probes.clear();
        }
    }

    private List<Lease> all() {
        return Stream.concat(leases.values().stream(), probes.values().stream()).toList();
    }

    private static SqlError error(Stop reason) {
        return (reason == Stop.DEADLOCKED ? ErrorCode.DEADLOCK : ErrorCode.QUERY_INTERRUPTED).error();
    }
}
