package io.shardgate.proxy.mysql.net;

import io.shardgate.routing.error.SqlError;
import org.jspecify.annotations.Nullable;

/**
 * A whole payload, however many frames carried it.
 *
 * @param payload empty if the packet was refused
 * @param sequence the sequence id of its last frame
 * @param reservedBytes the memory that the framer has reserved for it
 */
record Packet(
        byte[] payload,
        int sequence,
        long reservedBytes,
        @Nullable SqlError refusal) {
    private static final int OVERHEAD_BYTES = 64;

    /** Roughly the memory held, so that a flood of empty packets meets back-pressure too. */
    long weight() {
        return OVERHEAD_BYTES + (long) payload.length;
    }
}
