package io.shardgate.proxy.net;

import org.jspecify.annotations.Nullable;

/**
 * A whole payload, however many frames carried it.
 *
 * @param payload null when it was over the limit
 * @param sequence that of its last frame
 */
record Packet(byte @Nullable [] payload, int sequence) {
    private static final int OVERHEAD_BYTES = 64;

    /** Roughly the memory held, so that a flood of empty packets meets back-pressure too. */
    long weight() {
        return OVERHEAD_BYTES + (payload == null ? 0L : payload.length);
    }
}
