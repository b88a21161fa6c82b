package io.shardgate.proxy.support.memory;

import java.util.concurrent.atomic.AtomicLong;

/** A part of the heap. The parts belong to the JVM, as the heap does, so all its proxies count against the same. */
public enum HeapShare {
    /** Packets, and what running statements make of them. */
    STATEMENTS(40, 1 << 20),

    /** Connections, and what they keep between statements. */
    SESSIONS(20, 64 << 10);

    @SuppressWarnings("ImmutableEnumChecker") // Counting is its job.
    private final AtomicLong used = new AtomicLong();

    private final long capacity;
    private final long ordinaryBytes;

    HeapShare(int percent, long ordinaryBytes) {
        this.capacity = Runtime.getRuntime().maxMemory() / 100 * percent;
        this.ordinaryBytes = ordinaryBytes;
    }

    /** The last quarter is for holders of ordinary size, so that a few greedy clients can't shut out the rest. */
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
