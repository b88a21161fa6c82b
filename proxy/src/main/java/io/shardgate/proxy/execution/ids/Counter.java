package io.shardgate.proxy.execution.ids;

import io.shardgate.proxy.cluster.ids.IdCounters;
import io.shardgate.proxy.cluster.ids.ShardIds;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.semantics.binding.StoredTable;
import java.math.BigInteger;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * This proxy's block of one table's AUTO_INCREMENT ids. It survives reloads, so that ids never go backwards.
 *
 * <p>Each visit to the stored counter returns a block of ids and a short lease on it. If no other proxy has visited in
 * between, the old block is extended, so a single proxy leaves no gaps. Otherwise the rest of the old block is
 * abandoned. So once the earlier leases have expired, no other proxy generates an id below the new block. Until then, an
 * INSERT with an explicit id below the block first has all proxies give up their leases.
 *
 * <p>The stored counter may have been restored from a backup, and rows may have been written past the proxy. So a visit
 * for new ids also reads the shards' own counters.
 */
final class Counter {
    private static final long LEASE = IdCounters.LEASE.toNanos();
    private static final BigInteger FEWEST_SPARE = BigInteger.valueOf(16);
    private static final int GROWTH_BITS = 2;

    /** A block takes at most a 64th of the ids that the column has left. */
    private static final int SHARE_BITS = 6;

    private final ReentrantLock lock = new ReentrantLock();

    private @Nullable Long token;
    private long generation;
    private long epoch;
    private BigInteger next = BigInteger.ZERO;
    private BigInteger end = BigInteger.ZERO;
    private BigInteger spare = BigInteger.ZERO;
    private long knownUntil = System.nanoTime();
    private volatile long generatingUntil = knownUntil;

    /** A lease counts only while {@link #revocations} still has the value that it had before the visit. */
    private volatile long revocationsAtVisit;

    private final AtomicLong revocations = new AtomicLong();

    /** Until {@code settlesAt}, other proxies may generate ids from {@code settledBelow} up to {@code ownFrom}. */
    private BigInteger settledBelow = BigInteger.ZERO;

    private BigInteger ownFrom = BigInteger.ZERO;
    private long settlesAt = knownUntil;

    /** The stride of the last statement that generated ids. InnoDB rounds its counter up by it. */
    private Stride stride = Stride.UNSET;

    /** The most recent reservation. Only that one may still give unused ids back. */
    private @Nullable Range latest;

    /** Rolled-back rows, whose ids were given back, may have raised the shards' own counters this far. */
    private BigInteger givenBackBelow = BigInteger.ZERO;

    /** The first shard's location when the counter was last checked against all shards. */
    private Topology.@Nullable Location confirmedAt;

    private boolean confirmed;
    private volatile boolean needsCheck;

    /** Counts the events, such as an explicit id or a new block, after which a reserved id may be a duplicate. */
    private final AtomicLong collisionRisks = new AtomicLong();

    /** Blocks until no other proxy can generate any of the request's explicit ids. */
    IdRange reserve(IdCounters store, StoredTable table, IdRequest request) {
        return reserve(store, table, request, null, false);
    }

    /** As {@link #reserve}, or null if that would block. */
    @Nullable
    IdRange tryReserve(IdCounters store, StoredTable table, IdRequest request) {
        return TryLock.call(
                lock, () -> suffices(request) && !mayBeHeldElsewhere(request) ? take(store, table, request) : null);
    }

    /** The lowest id that this proxy has not used, or 0 if the counter has been reset since its last visit. */
    BigInteger reachedIn(long current) {
        lock.lock();
        try {
            return current > generation ? BigInteger.ZERO : next;
        } finally {
            lock.unlock();
        }
    }

    /** Never blocks. Forces a check against the shards before the next id is generated. */
    void recheckShards() {
        needsCheck = true;
    }

    /** Never blocks. Ends the lease, also one that a running visit is about to get. */
    void revoke() {
        revocations.incrementAndGet();
    }

    /**
     * @param writer the calling statement's earlier reservation, if it has one
     * @param ownIds whether the explicit ids are the ids of that reservation
     */
    private IdRange reserve(
            IdCounters store, StoredTable table, IdRequest request, @Nullable Range writer, boolean ownIds) {
        IdRange range;
        boolean contested;
        BigInteger blockStart;
        lock.lock();
        try {
            if (!suffices(request)) {
                visit(store, table, request);
            }
            boolean staysLatest = writer != null && writer.equals(latest);
            range = take(store, table, request);
            latest = staysLatest ? writer : latest;
            // Within one epoch, the counter gives no id to two proxies.
            contested = mayBeHeldElsewhere(request) && !(ownIds && writer != null && writer.epochAtStart == epoch);
            blockStart = ownFrom;
        } finally {
            lock.unlock();
        }
        if (contested) {
            store.revokeBlocks(table.name());
            TryLock.call(lock, () -> settlesAt = blockStart.equals(ownFrom) ? System.nanoTime() : settlesAt);
        }
        return range;
    }

    private boolean suffices(IdRequest request) {
        ExplicitIds explicit = request.explicit();
        return request.count() > 0
                ? !needsCheck && holdsLease(generatingUntil) && needed(request).compareTo(end) <= 0
                : explicit == null
                        || (holdsLease(knownUntil) && explicit.highest().compareTo(end) < 0);
    }

    /** InnoDB undoes its rounding up when auto_increment_increment is lowered. */
    private BigInteger start(IdRequest request) {
        return request.count() > 0 && request.stride().step() >= stride.step() ? stride.first(next) : next;
    }

    private BigInteger needed(IdRequest request) {
        return request.end(start(request));
    }

    private Range take(IdCounters store, StoredTable table, IdRequest request) {
        Range range = new Range(store, table, request, needed(request));
        if (request.explicit() != null) {
            collisionRisks.incrementAndGet();
        }
        next = next.max(range.past);
        stride = request.count() > 0 ? request.stride() : stride;
        latest = range;
        return range;
    }

    private boolean mayBeHeldElsewhere(IdRequest request) {
        ExplicitIds ids = request.explicit();
        return ids != null
                && isBefore(settlesAt)
                && ids.lowest().compareTo(ownFrom) < 0
                && ids.highest().compareTo(settledBelow) >= 0;
    }

    private void visit(IdCounters store, StoredTable table, IdRequest request) {
        boolean generating = request.count() > 0 || isBefore(generatingUntil);
        boolean ranOut = isBefore(knownUntil) && needed(request).compareTo(end) > 0;
        BigInteger used = spare.subtract(end.subtract(next)).max(BigInteger.ZERO);
        BigInteger wanted = ranOut ? spare.shiftLeft(GROWTH_BITS).max(FEWEST_SPARE) : spare.min(used.shiftLeft(1));
        Long previous = token;

        // If the visit fails, no lease remains, and the next visit starts a new block.
        knownUntil = System.nanoTime();
        generatingUntil = knownUntil;
        token = null;
        for (boolean checksShards = generating; token == null; checksShards = false) {
            // A visit is repeated only after rebuilding the stored counter, which has read every shard.
            BigInteger onShards = checksShards ? firstFreeOnShards(store, table, request) : BigInteger.ZERO;
            long started = System.nanoTime();
            revocationsAtVisit = revocations.get();
            IdCounters.Evidence evidence = new IdCounters.Evidence(generation, next.min(end), onShards);
            Optional<Long> granted = store.visit(table, evidence, generating, found -> {
                if (previous == null || found.token() != previous) {
                    startBlock(found);
                } else if (onShards.compareTo(next) > 0) {
                    collisionRisks.incrementAndGet();
                    latest = null;
                    next = onShards;
                }
                BigInteger past = needed(request);
                BigInteger limit = IdLimits.of(table).add(BigInteger.ONE);
                spare = wanted.min(limit.subtract(past).shiftRight(SHARE_BITS)).max(BigInteger.ZERO);
                end = past.add(spare).min(limit).max(next).max(givenBackBelow);
                return end;
            });
            if (granted.isPresent()) {
                token = granted.get();
                knownUntil = started + LEASE;
                generatingUntil = generating ? knownUntil : started;
            }
        }
    }

    private BigInteger firstFreeOnShards(IdCounters store, StoredTable table, IdRequest request) {
        needsCheck = false;
        ShardIds.Floor counters = store.shards().look(table, ShardIds.Witness.COUNTERS);
        Topology.Location location = store.location(table.name());
        confirmedAt = counters.complete() ? location : confirmedAt;
        confirmed = location.equals(confirmedAt);
        if (request.count() == 0
                && counters.free().compareTo(request.end(BigInteger.ZERO)) <= 0
                && counters.free().compareTo(end) > 0) {
            // The shard's counter may reflect this statement's own explicit id, which the visit covers anyway.
            return BigInteger.ZERO;
        }
        if (counters.free().compareTo(next) <= 0 || counters.free().compareTo(givenBackBelow) > 0) {
            return counters.free();
        }
        ShardIds.Floor rows = store.shards().look(table, ShardIds.Witness.ROWS);
        return rows.complete() ? rows.free().min(counters.free()) : counters.free();
    }

    private void startBlock(IdCounters.Found found) {
        collisionRisks.incrementAndGet();
        if (!isBefore(settlesAt)) {
            settledBelow = ownFrom;
        }
        // After a reset the counter may be lower, so other proxies may again generate any id.
        if (found.generation() > generation) {
            generation = found.generation();
            settledBelow = BigInteger.ZERO;
            stride = Stride.UNSET;
        }
        epoch = found.epoch();
        ownFrom = found.next();
        next = found.next();
        latest = null;
        givenBackBelow = BigInteger.ZERO;
        settlesAt = System.nanoTime() + found.generatingFor().toNanos();
    }

    private boolean holdsLease(long end) {
        return isBefore(end) && revocationsAtVisit == revocations.get();
    }

    private static boolean isBefore(long deadline) {
        return System.nanoTime() - deadline < 0;
    }

    /** Must be constructed under the lock, before {@code next} is advanced. */
    private final class Range extends IdRange {
        private final IdCounters store;
        private final StoredTable table;
        private final BigInteger before = next;
        private final Stride strideBefore = stride;
        private final long risksAtStart = collisionRisks.get();
        private final long epochAtStart = epoch;
        private final BigInteger past;
        private final boolean unproven;

        Range(IdCounters store, StoredTable table, IdRequest request, BigInteger needed) {
            super(Counter.this.start(request), needed, request.stride(), Counter.this.stride);
            BigInteger limit = IdLimits.of(table).add(BigInteger.ONE);
            this.store = store;
            this.table = table;
            this.past = needed.min(limit);
            // MySQL generates the largest id repeatedly, and a shard that wasn't reached may hold any id.
            this.unproven = past.equals(limit) || !confirmed;
        }

        @Override
        public boolean mayCollide() {
            if (!unproven && holdsLease(generatingUntil) && collisionRisks.get() == risksAtStart) {
                return false;
            }
            // Treats the ids as explicit ones from here on, as the lease may have expired or the counter been reset.
            BigInteger last = past.subtract(BigInteger.ONE);
            reserve(store, table, new IdRequest(0, Stride.ONE, new ExplicitIds(start().min(last), last)), this, true);
            return true;
        }

        @Override
        public void noteWritten(ExplicitIds ids) {
            reserve(store, table, new IdRequest(0, Stride.ONE, ids), this, false);
        }

        @Override
        public void settle(BigInteger free) {
            if (before.max(free).equals(past)) {
                return;
            }
            TryLock.call(lock, () -> {
                if (this.equals(latest)) {
                    givenBackBelow = givenBackBelow.max(next.min(end));
                    next = before.max(free.min(IdLimits.of(table).add(BigInteger.ONE)));
                    stride = next.equals(before) ? strideBefore : stride;
                }
                return null;
            });
        }
    }
}
