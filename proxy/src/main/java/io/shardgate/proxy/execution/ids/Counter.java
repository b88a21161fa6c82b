package io.shardgate.proxy.execution.ids;

import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.cluster.sidecar.IdCounters;
import io.shardgate.proxy.cluster.sidecar.ShardIds;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.semantics.binding.StoredTable;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * This proxy's share of one table's AUTO_INCREMENT ids. It outlives reloads, so that it never goes back.
 *
 * <p>Each visit to the stored counter gives a block and a short lease on it. The last visitor goes on where it was, so
 * one proxy leaves no gaps. Any other gives up what it had left, so every id below its new block is out of other
 * proxies' hands once their leases end. An explicit id below the block waits for that.
 *
 * <p>The stored counter may have gone back, and rows may have come another way. So a visit for ids asks the shards too.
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
    private BigInteger next = BigInteger.ZERO;
    private BigInteger end = BigInteger.ZERO;
    private BigInteger spare = BigInteger.ZERO;
    private long knownUntil = System.nanoTime();
    private volatile long generatingUntil = knownUntil;

    /** Other proxies may hand out ids from {@code settledBelow} up to {@code ownFrom}, until {@code settlesAt}. */
    private BigInteger settledBelow = BigInteger.ZERO;

    private BigInteger ownFrom = BigInteger.ZERO;
    private long settlesAt = knownUntil;

    /** That of the last statement that generated ids, by which InnoDB rounds its counter up. */
    private Stride stride = Stride.UNSET;

    /** The one range that may still move {@code next}. */
    private @Nullable Range latest;

    /** Rows that were rolled back may have raised the shards' own counters this far. */
    private BigInteger givenBackBelow = BigInteger.ZERO;

    /** Where the counter was kept when every shard last bore it out. */
    private Topology.@Nullable Location confirmedAt;

    private boolean confirmed;
    private volatile boolean doubted;

    /** Counts the events after which an id that is already handed out may collide. */
    private final AtomicLong disturbances = new AtomicLong();

    /** Returns once no other proxy will generate any of the demand's explicit ids. */
    IdRange reserve(IdCounters store, StoredTable table, Demand demand) {
        return reserve(store, table, demand, null);
    }

    /** As {@link #reserve}, or null if that would block. */
    @Nullable
    IdRange tryReserve(IdCounters store, StoredTable table, Demand demand) {
        return Unlocked.tryGet(
                lock, () -> suffices(demand) && !mayBeHeldElsewhere(demand) ? take(store, table, demand) : null);
    }

    /** The lowest id that this proxy has not used, if its last visit to the counter was in this generation. */
    BigInteger reachedIn(long current) {
        lock.lock();
        try {
            return current > generation ? BigInteger.ZERO : next;
        } finally {
            lock.unlock();
        }
    }

    /** Never blocks. The next id is generated only after a look at the shards. */
    void doubt() {
        doubted = true;
    }

    /** @param writer the range of the statement that asks, if it has one already */
    private IdRange reserve(IdCounters store, StoredTable table, Demand demand, @Nullable Range writer) {
        IdRange range;
        long wait;
        lock.lock();
        try {
            if (!suffices(demand)) {
                visit(store, table, demand);
            }
            boolean staysLatest = writer != null && writer.equals(latest);
            range = take(store, table, demand);
            latest = staysLatest ? writer : latest;
            wait = mayBeHeldElsewhere(demand) ? settlesAt - System.nanoTime() : 0;
        } finally {
            lock.unlock();
        }
        if (wait > 0) {
            Pause.of(Duration.ofNanos(wait));
        }
        return range;
    }

    private boolean suffices(Demand demand) {
        ExplicitIds explicit = demand.explicit();
        return demand.count() > 0
                ? !doubted && isBefore(generatingUntil) && needed(demand).compareTo(end) <= 0
                : explicit == null
                        || (isBefore(knownUntil) && explicit.highest().compareTo(end) < 0);
    }

    /** InnoDB takes back its rounding when the increment falls. */
    private BigInteger start(Demand demand) {
        return demand.count() > 0 && demand.stride().step() >= stride.step() ? stride.first(next) : next;
    }

    private BigInteger needed(Demand demand) {
        return demand.end(start(demand));
    }

    private Range take(IdCounters store, StoredTable table, Demand demand) {
        Range range = new Range(store, table, demand);
        if (demand.explicit() != null) {
            disturbances.incrementAndGet();
        }
        next = next.max(range.past);
        stride = demand.count() > 0 ? demand.stride() : stride;
        latest = range;
        return range;
    }

    private boolean mayBeHeldElsewhere(Demand demand) {
        ExplicitIds ids = demand.explicit();
        return ids != null
                && isBefore(settlesAt)
                && ids.lowest().compareTo(ownFrom) < 0
                && ids.highest().compareTo(settledBelow) >= 0;
    }

    private void visit(IdCounters store, StoredTable table, Demand demand) {
        boolean generating = demand.count() > 0 || isBefore(generatingUntil);
        boolean ranOut = isBefore(knownUntil) && needed(demand).compareTo(end) > 0;
        BigInteger used = spare.subtract(end.subtract(next)).max(BigInteger.ZERO);
        BigInteger wanted = ranOut ? spare.shiftLeft(GROWTH_BITS).max(FEWEST_SPARE) : spare.min(used.shiftLeft(1));
        Long previous = token;

        // Should the visit fail, no lease is left and the next visit starts a new block.
        knownUntil = System.nanoTime();
        generatingUntil = knownUntil;
        token = null;
        for (boolean looks = generating; token == null; looks = false) {
            // A second try follows a rebuilding, which has asked every shard.
            BigInteger onShards = looks ? firstFreeOnShards(store, table, demand) : BigInteger.ZERO;
            long started = System.nanoTime();
            IdCounters.Evidence evidence = new IdCounters.Evidence(generation, next.min(end), onShards);
            Optional<Long> granted = store.visit(table, evidence, generating, found -> {
                if (previous == null || found.token() != previous) {
                    startBlock(found);
                } else if (onShards.compareTo(next) > 0) {
                    disturbances.incrementAndGet();
                    latest = null;
                    next = onShards;
                }
                BigInteger past = needed(demand);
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

    private BigInteger firstFreeOnShards(IdCounters store, StoredTable table, Demand demand) {
        doubted = false;
        ShardIds.Floor counters = store.shards().look(table, ShardIds.Witness.COUNTERS);
        Topology.Location location = store.location(table.name());
        confirmedAt = counters.complete() ? location : confirmedAt;
        confirmed = location.equals(confirmedAt);
        if (demand.count() == 0
                && counters.free().compareTo(demand.end(BigInteger.ZERO)) <= 0
                && counters.free().compareTo(end) > 0) {
            // The statement may have written that row already, and the counter is about to pass it.
            return BigInteger.ZERO;
        }
        if (counters.free().compareTo(next) <= 0 || counters.free().compareTo(givenBackBelow) > 0) {
            return counters.free();
        }
        ShardIds.Floor rows = store.shards().look(table, ShardIds.Witness.ROWS);
        return rows.complete() ? rows.free().min(counters.free()) : counters.free();
    }

    private void startBlock(IdCounters.Found found) {
        disturbances.incrementAndGet();
        if (!isBefore(settlesAt)) {
            settledBelow = ownFrom;
        }
        // Only a reset lowers the counter, and what was settled before it no longer is.
        if (found.generation() > generation) {
            generation = found.generation();
            settledBelow = BigInteger.ZERO;
            stride = Stride.UNSET;
        }
        ownFrom = found.next();
        next = found.next();
        latest = null;
        givenBackBelow = BigInteger.ZERO;
        settlesAt = System.nanoTime() + found.generatingFor().toNanos();
    }

    private static boolean isBefore(long deadline) {
        return System.nanoTime() - deadline < 0;
    }

    /** Made under the lock, before the counter has moved past it. */
    private final class Range extends IdRange {
        private final IdCounters store;
        private final StoredTable table;
        private final BigInteger before = next;
        private final Stride strideBefore = stride;
        private final long disturbed = disturbances.get();
        private final BigInteger past;
        private final boolean unproven;

        Range(IdCounters store, StoredTable table, Demand demand) {
            this(store, table, demand, Counter.this.start(demand), needed(demand));
        }

        private Range(IdCounters store, StoredTable table, Demand demand, BigInteger start, BigInteger needed) {
            super(start, needed, demand.stride(), Counter.this.stride);
            BigInteger limit = IdLimits.of(table).add(BigInteger.ONE);
            this.store = store;
            this.table = table;
            this.past = needed.min(limit);
            // The largest id is handed out again and again, and a shard that hasn't answered may have any.
            this.unproven = past.equals(limit) || !confirmed;
        }

        @Override
        public boolean mayCollide() {
            if (!unproven && isBefore(generatingUntil) && disturbances.get() == disturbed) {
                return false;
            }
            // The counter may even have been reset meanwhile.
            BigInteger last = past.subtract(BigInteger.ONE);
            noteWritten(new ExplicitIds(start().min(last), last));
            return true;
        }

        @Override
        public void noteWritten(ExplicitIds ids) {
            reserve(store, table, new Demand(0, Stride.ONE, ids), this);
        }

        @Override
        public void settle(BigInteger free) {
            if (before.max(free).equals(past)) {
                return;
            }
            Unlocked.tryGet(lock, () -> {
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
