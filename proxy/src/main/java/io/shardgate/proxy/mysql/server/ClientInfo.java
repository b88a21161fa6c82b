package io.shardgate.proxy.mysql.server;

import io.netty.channel.EventLoop;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.routing.sql.lexer.MysqlCollation;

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
    /** For the proxy's own work on shard connections, which has no client. */
    public static ClientInfo internal(EventLoop eventLoop) {
        int collation = MysqlCollation.named("utf8mb4_0900_ai_ci").orElseThrow().id();
        return new ClientInfo(0, "shardgate", "localhost", collation, 0, eventLoop, ConnectionControl.NONE);
    }

    public boolean has(int capability) {
        return (capabilities & capability) != 0;
    }

    public boolean encrypted() {
        return has(Capability.SSL);
    }
}
