package io.shardgate.proxy.ids;

import io.shardgate.proxy.control.IdCounters;
import io.shardgate.routing.binding.StoredTable;
import java.math.BigInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** This proxy's block of one sequence table. */
final class Sequence {
    private final IdCounters store;
    private final ReentrantLock lock = new ReentrantLock();
    private BigInteger next = BigInteger.ZERO;
    private BigInteger end = BigInteger.ZERO;

    Sequence(IdCounters store) {
        this.store = store;
    }

    IdRange reserve(StoredTable sequence, Demand demand) {
        lock.lock();
        try {
            while (!suffices(demand)) {
                // Enough for the whole demand, as the new block may not follow on from the old.
                IdCounters.Block block =
                        store.takeFromSequence(sequence, BigInteger.valueOf(demand.count() * demand.step()));
                next = block.first().equals(end) ? next : block.first().max(end);
                end = block.end().max(end);
            }
            return take(demand);
        } finally {
            lock.unlock();
        }
    }

    /** As {@link #reserve}, or null if that would block. */
    @Nullable
    IdRange tryReserve(Demand demand) {
        return Unlocked.tryGet(lock, () -> suffices(demand) ? take(demand) : null);
    }

    private boolean suffices(Demand demand) {
        return demand.end(next).compareTo(end) <= 0;
    }

    private IdRange take(Demand demand) {
        // Explicit ids don't advance a sequence, so any of its values may be taken.
        IdRange range = new IdRange(demand.first(next), demand.step(), () -> true);
        next = demand.end(next);
        return range;
    }
}
