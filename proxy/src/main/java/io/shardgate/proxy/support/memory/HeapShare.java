package io.shardgate.proxy.support.memory;

import java.util.concurrent.atomic.AtomicLong;

/** A budget within the heap. Budgets are static, so all proxies in one JVM share them. */
public enum HeapShare {
    /** Packets, and the memory that running statements use to process them. */
    STATEMENTS(40, 1 << 20),

    /** Client connections, and the state that they keep between statements. */
    SESSIONS(20, 64 << 10);

    @SuppressWarnings("ImmutableEnumChecker") // Counting is its job.
    private final AtomicLong used = new AtomicLong();

    private final long capacity;
    private final long ordinaryBytes;

    HeapShare(int percent, long ordinaryBytes) {
        this.capacity = Runtime.getRuntime().maxMemory() / 100 * percent;
        this.ordinaryBytes = ordinaryBytes;
    }

    /** The last quarter is kept for reservations of ordinary size, so that a few large ones can't starve the rest. */
    long ceilingFor(long heldBytes, long mostOrdinaryBytes) {
        return heldBytes > mostOrdinaryBytes ? capacity / 4 * 3 : capacity;
    }

    long ordinaryBytes() {
        return ordinaryBytes;
    }

    boolean tryTake(long bytes, long ceiling) {
        return used.getAndUpdate(before -> before + bytes <= ceiling ? before + bytes : before) + bytes <= ceiling;
    }

    void giveBack(long bytes) {
        used.addAndGet(-bytes);
    }
}
