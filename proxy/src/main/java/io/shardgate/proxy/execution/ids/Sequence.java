package io.shardgate.proxy.execution.ids;

import io.shardgate.proxy.cluster.sidecar.IdCounters;
import io.shardgate.routing.semantics.binding.StoredTable;
import java.math.BigInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** This proxy's block of one sequence table. It outlives reloads, so that it never goes back. */
final class Sequence {
    private final ReentrantLock lock = new ReentrantLock();
    private BigInteger next = BigInteger.ZERO;
    private BigInteger end = BigInteger.ZERO;
    private long nextLook = System.nanoTime();
    private volatile boolean doubted;

    /** @param onShards gives the lowest id above the rows that the sequence numbers */
    IdRange reserve(IdCounters store, StoredTable sequence, Demand demand, Supplier<BigInteger> onShards) {
        lock.lock();
        try {
            if (doubted) {
                doubted = false;
                nextLook = System.nanoTime();
                next = onShards.get().compareTo(next) > 0 ? end : next;
            }
            while (!suffices(demand)) {
                // A small cache must not cost a look at the shards for each row.
                boolean looks = System.nanoTime() - nextLook >= 0;
                // Enough for the whole demand, as the new block may not follow on from the old.
                IdCounters.Block block = store.takeFromSequence(
                        sequence,
                        BigInteger.valueOf(demand.count() * demand.stride().step()),
                        end,
                        looks ? onShards.get() : BigInteger.ZERO);
                nextLook = looks ? System.nanoTime() + IdCounters.LEASE.toNanos() : nextLook;
                next = block.first().equals(end) ? next : block.first();
                end = block.end();
            }
            return take(demand);
        } finally {
            lock.unlock();
        }
    }

    /** As {@link #reserve}, or null if that would block. */
    @Nullable
    IdRange tryReserve(Demand demand) {
        return Unlocked.tryGet(lock, () -> !doubted && suffices(demand) ? take(demand) : null);
    }

    /** Never blocks. The next id is handed out only after a look at the shards. */
    void doubt() {
        doubted = true;
    }

    private boolean suffices(Demand demand) {
        return demand.end(next).compareTo(end) <= 0;
    }

    private IdRange take(Demand demand) {
        BigInteger first = demand.stride().first(next);
        next = demand.end(next);
        return new Values(first, next, demand.stride());
    }

    /** An explicit id doesn't advance a block, so any of its values may be taken. None is given back. */
    private static final class Values extends IdRange {
        Values(BigInteger first, BigInteger end, Stride stride) {
            super(first, end, stride, stride);
        }

        @Override
        public boolean mayCollide() {
            return true;
        }

        @Override
        public void noteWritten(ExplicitIds ids) {}

        @Override
        public void settle(BigInteger free) {}
    }
}
