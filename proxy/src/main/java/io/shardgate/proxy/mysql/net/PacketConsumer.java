package io.shardgate.proxy.mysql.net;

import io.shardgate.routing.error.SqlError;

/** Takes packets on the event loop, so it must not block. */
public interface PacketConsumer {
    void packet(byte[] payload);

    /** A packet was skipped, because it exceeded max_allowed_packet or there was no memory for it. */
    void refused(SqlError reason);

    /** All bytes that have arrived so far have been delivered. */
    default void readComplete() {}
}
