package io.shardgate.proxy.net;

/** Takes packets on the event loop, so it must not block. */
public interface PacketConsumer {
    void packet(byte[] payload);

    /** A packet over the limit was skipped. */
    void oversized();

    /** Everything that the socket held has been delivered. */
    default void readComplete() {}
}
