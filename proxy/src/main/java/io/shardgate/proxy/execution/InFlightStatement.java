package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * A statement that an event loop has sent to its shards.
 *
 * @param mayStay whether {@code rest} can run without blocking, once all replies are buffered and have no warnings
 */
public record InFlightStatement(List<ShardConnection> awaited, BooleanSupplier mayStay, Supplier<OkPacket> rest) {
    /** For a statement that has already had effects, and must continue on a virtual thread. */
    public static InFlightStatement blocked(Supplier<OkPacket> rest) {
        return new InFlightStatement(List.of(), () -> false, rest);
    }

    /** Whether this event loop can send the request on the connection, and await its reply. */
    public static boolean canSend(ShardConnection connection, Request request) {
        return connection.backend().eventLoop().inEventLoop()
                && connection.canRelay(request)
                && (request.parameters() == null || !connection.hasQueued());
    }
}
