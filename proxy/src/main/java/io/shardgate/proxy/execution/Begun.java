package io.shardgate.proxy.execution;

import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * A statement that an event loop has sent to its shards.
 *
 * @param mayStay asked once the awaited replies have come whole and without warnings: whether {@code rest} won't block
 */
public record Begun(List<Lease> awaited, BooleanSupplier mayStay, Supplier<OkPacket> rest) {
    /** For a statement that has gone too far to start again, but must wait for something. */
    public static Begun blocked(Supplier<OkPacket> rest) {
        return new Begun(List.of(), () -> false, rest);
    }

    /** Whether this event loop can send the request on the connection, and await its reply. */
    public static boolean canSend(Lease lease, Request request) {
        return lease.connection().eventLoop().inEventLoop()
                && lease.canRelay(request)
                && (request.parameters() == null || !lease.hasWaiting());
    }
}
