package io.shardgate.proxy.mysql.server;

import io.netty.channel.EventLoop;
import io.shardgate.proxy.mysql.protocol.Capability;

/**
 * A logged-in client and its handshake.
 *
 * @param collationId as the client sent it, so possibly not a valid id
 * @param capabilities the {@link Capability} flags agreed on
 */
public record ClientInfo(
        int connectionId,
        String user,
        String host,
        int collationId,
        int capabilities,
        EventLoop eventLoop,
        ConnectionControl connection) {
    public boolean has(int capability) {
        return (capabilities & capability) != 0;
    }

    public boolean encrypted() {
        return has(Capability.SSL);
    }
}
