package io.shardgate.proxy.mysql.net;

import io.shardgate.routing.error.SqlError;

/** Takes packets on the event loop, so it must not block. */
public interface PacketConsumer {
    void packet(byte[] payload);

    /** A packet was skipped, as it was over the limit or there was no memory for it. */
    void refused(SqlError reason);

    /** Everything that the socket held has been delivered. */
    default void readComplete() {}
}
