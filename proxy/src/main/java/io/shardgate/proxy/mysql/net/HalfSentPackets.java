package io.shardgate.proxy.mysql.net;

import io.netty.channel.Channel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Disconnects a peer that stalls in the middle of a large packet, because the packet's memory stays reserved. */
final class HalfSentPackets {
    private final Channel socket;
    private final PacketFramer framer;
    private final Duration timeout;
    private boolean watching;

    HalfSentPackets(Channel socket, PacketFramer framer, Duration timeout) {
        this.socket = socket;
        this.framer = framer;
        this.timeout = timeout;
    }

    /** Call on the event loop after each read. */
    void watch() {
        if (!watching && framer.isInLargePacket() && socket.isOpen()) {
            watching = true;
            long bytesRead = framer.bytesRead();
            socket.eventLoop().schedule(() -> check(bytesRead), timeout.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private void check(long bytesReadBefore) {
        watching = false;
        if (framer.bytesRead() == bytesReadBefore && socket.config().isAutoRead() && socket.isOpen()) {
            socket.pipeline().fireExceptionCaught(new ConnectionLost("timed out in the middle of a packet"));
        } else {
            watch();
        }
    }
}
