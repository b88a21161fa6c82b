package io.shardgate.proxy.mysql.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Batches frames into one socket write, and blocks the writer while the peer is slow. */
final class PacketOutput {
    private static final int INITIAL_BYTES = 1024;
    private static final int FLUSH_BYTES = 64 * 1024;

    private final Channel socket;
    private final Duration timeout;
    private final byte[] header = new byte[PacketFramer.HEADER_BYTES];

    // A heap array, not a ByteBuf, so that nothing leaks if the connection closes during a write.
    private byte[] buffer = new byte[INITIAL_BYTES];
    private int size;
    private int sequence;

    // Touched on the event loop only.
    private final List<Runnable> waitingForRoom = new ArrayList<>();
    private @Nullable ScheduledFuture<?> stallCheck;

    PacketOutput(Channel socket, Duration timeout) {
        this.socket = socket;
        this.timeout = timeout;
    }

    /** Another buffer for the same socket. */
    PacketOutput sibling() {
        return new PacketOutput(socket, timeout);
    }

    void setSequence(int sequence) {
        this.sequence = sequence;
    }

    int sequence() {
        return sequence;
    }

    void write(byte[] payload) {
        int offset = 0;
        int length;
        do {
            length = Math.min(payload.length - offset, PacketFramer.MAX_FRAME_BYTES);
            header[0] = (byte) length;
            header[1] = (byte) (length >>> 8);
            header[2] = (byte) (length >>> 16);
            header[3] = (byte) sequence++;
            append(header, 0, header.length);
            append(payload, offset, offset + length);
            offset += length;
        } while (length == PacketFramer.MAX_FRAME_BYTES);
    }

    private void append(byte[] bytes, int from, int to) {
        while (from < to) {
            if (size == FLUSH_BYTES) {
                flush();
            } else if (size == buffer.length) {
                buffer = Arrays.copyOf(buffer, size * 2);
            }
            int length = Math.min(to - from, buffer.length - size);
            System.arraycopy(bytes, from, buffer, size, length);
            size += length;
            from += length;
        }
    }

    void flush() {
        if (size == 0) {
            return;
        }
        // Checked first: a peer may reply and disconnect before this write returns, and its reply must be read.
        boolean wasOpen = socket.isOpen();
        ByteBuf bytes = socket.alloc().ioBuffer(size).writeBytes(buffer, 0, size);
        size = 0;
        var unused = socket.writeAndFlush(bytes, socket.voidPromise());
        if (!socket.eventLoop().inEventLoop()) {
            if (!wasOpen) {
                throw new ConnectionLost("the connection was closed");
            }
            awaitRoom();
        }
    }

    /** Closes after the last write or a timeout, because Netty's close() fails any writes that are still queued. */
    void closeWhenSent() {
        flush();
        ScheduledFuture<?> limit =
                socket.eventLoop().schedule(() -> socket.close(), timeout.toNanos(), TimeUnit.NANOSECONDS);
        socket.closeFuture().addListener(closed -> limit.cancel(false));
        socket.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }

    /** Call after a flush, so that idle clients don't each keep a buffer sized for their largest result. */
    void shrink() {
        if (buffer.length > 2 * INITIAL_BYTES) {
            buffer = new byte[INITIAL_BYTES];
        }
    }

    private void awaitRoom() {
        if (!socket.isWritable()) {
            CompletableFuture<@Nullable Void> room = new CompletableFuture<>();
            socket.eventLoop().execute(() -> whenWritable(() -> room.complete(null)));
            room.join();
        }
    }

    void whenWritable(Runnable action) {
        if (socket.isWritable() || !socket.isOpen()) {
            action.run();
            return;
        }
        waitingForRoom.add(action);
        if (stallCheck == null) {
            watchForStall();
        }
    }

    /** Closes the connection if the peer stops reading, or the writer would hold its locks and connections forever. */
    private void watchForStall() {
        long backlog = socket.bytesBeforeWritable();
        Runnable check = () -> {
            if (socket.bytesBeforeWritable() == backlog) {
                socket.pipeline().fireExceptionCaught(new ConnectionLost("timed out writing"));
            } else {
                watchForStall();
            }
        };
        stallCheck = socket.eventLoop().schedule(check, timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Call when the socket becomes writable again, or closes. */
    void wakeWriters() {
        if (stallCheck == null) {
            return;
        }
        stallCheck.cancel(false);
        stallCheck = null;
        List<Runnable> actions = List.copyOf(waitingForRoom);
        waitingForRoom.clear();
        actions.forEach(Runnable::run);
    }
}
