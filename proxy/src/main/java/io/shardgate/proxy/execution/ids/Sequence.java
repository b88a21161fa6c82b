package io.shardgate.proxy.execution.ids;

import io.shardgate.proxy.cluster.ids.IdCounters;
import io.shardgate.routing.semantics.binding.StoredTable;
import java.math.BigInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** This proxy's block of one sequence table. It survives reloads, so that ids never go backwards. */
final class Sequence {
    private final ReentrantLock lock = new ReentrantLock();
    private BigInteger next = BigInteger.ZERO;
    private BigInteger end = BigInteger.ZERO;
    private long nextCheck = System.nanoTime();
    private volatile boolean needsCheck;

    /** @param onShards gives the lowest id above the rows that the sequence numbers */
    IdRange reserve(IdCounters store, StoredTable sequence, IdRequest request, Supplier<BigInteger> onShards) {
        lock.lock();
        try {
            if (needsCheck) {
                needsCheck = false;
                nextCheck = System.nanoTime();
                next = onShards.get().compareTo(next) > 0 ? end : next;
            }
            while (!suffices(request)) {
                // Reads the shards at most once per lease period, or a sequence with a small cache would do so for each
                // row.
                boolean checksShards = System.nanoTime() - nextCheck >= 0;
                // Takes enough for the whole request, as the new block may not be adjacent to the old one.
                IdCounters.Block block = store.takeFromSequence(
                        sequence,
                        BigInteger.valueOf(request.count() * request.stride().step()),
                        end,
                        checksShards ? onShards.get() : BigInteger.ZERO);
                nextCheck = checksShards ? System.nanoTime() + IdCounters.LEASE.toNanos() : nextCheck;
                next = block.first().equals(end) ? next : block.first();
                end = block.end();
            }
            return take(request);
        } finally {
            lock.unlock();
        }
    }

    /** As {@link #reserve}, or null if that would block. */
    @Nullable
    IdRange tryReserve(IdRequest request) {
        return TryLock.call(lock, () -> !needsCheck && suffices(request) ? take(request) : null);
    }

    /** Never blocks. Forces a check against the shards before the next id is generated. */
    void recheckShards() {
        needsCheck = true;
    }

    private boolean suffices(IdRequest request) {
        return request.end(next).compareTo(end) <= 0;
    }

    private IdRange take(IdRequest request) {
        BigInteger first = request.stride().first(next);
        next = request.end(next);
        return new Values(first, next, request.stride());
    }

    /** Explicit ids don't advance a sequence, so any of these values may be a duplicate. None is given back. */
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
