package io.shardgate.proxy.support.memory;

import io.shardgate.routing.error.ErrorCode;

/** What one holder has taken of a {@link HeapShare}. Safe for any thread. */
public final class Reservation implements AutoCloseable {
    private final HeapShare share;
    private final String purpose;
    private final long ordinaryBytes;
    private long held;
    private boolean closed;

    /** @param purpose completes "no memory for .." */
    public Reservation(HeapShare share, String purpose) {
        this(share, purpose, share.ordinaryBytes());
    }

    /** @param ordinaryBytes up to this size it may use the part of the share that is kept from large holders */
    public Reservation(HeapShare share, String purpose, long ordinaryBytes) {
        this.ordinaryBytes = ordinaryBytes;
        this.share = share;
        this.purpose = purpose;
    }

    /** Takes more, or with a negative number gives some back. Throws error 1041 if there isn't enough. */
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

    /** Gives all back. Later changes are ignored, as another thread may still be winding up. */
    @Override
    public synchronized void close() {
        resize(0);
        closed = true;
    }
}
