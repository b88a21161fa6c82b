package io.shardgate.proxy.support.memory;

import io.shardgate.routing.error.ErrorCode;

/** What one holder has taken of a {@link HeapShare}. Safe for any thread. */
public final class Reservation implements AutoCloseable {
    private final HeapShare share;
    private final String purpose;
    private final long ordinaryBytes;
    private long held;
    private boolean closed;

    /** {@code purpose} completes the error message "no memory for ..". */
    public Reservation(HeapShare share, String purpose) {
        this(share, purpose, share.ordinaryBytes());
    }

    /** Up to {@code ordinaryBytes}, the reservation may also use the quarter that large reservations can't. */
    public Reservation(HeapShare share, String purpose, long ordinaryBytes) {
        this.ordinaryBytes = ordinaryBytes;
        this.share = share;
        this.purpose = purpose;
    }

    /** Reserves more, or releases some if {@code bytes} is negative. Throws ER_OUT_OF_RESOURCES if there is no room. */
    public synchronized void add(long bytes) {
        resize(held + bytes);
    }

    public synchronized void resize(long bytes) {
        if (closed) {
            return;
        }
        long ceiling = share.ceilingFor(bytes, ordinaryBytes);
        if (bytes <= held) {
            share.giveBack(held - bytes);
        } else if (!share.tryTake(bytes - held, ceiling)) {
            throw bytes > ceiling
                    ? ErrorCode.TOO_LARGE_FOR_HEAP.error(purpose, ceiling >> 20)
                    : new HeapInUse(ErrorCode.HEAP_IN_USE.error(purpose, ceiling >> 20));
        }
        held = bytes;
    }

    /** Releases everything. Later changes are ignored, because another thread may still be using the reservation. */
    @Override
    public synchronized void close() {
        resize(0);
        closed = true;
    }
}
