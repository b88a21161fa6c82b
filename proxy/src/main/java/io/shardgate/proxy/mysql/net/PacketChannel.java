package io.shardgate.proxy.mysql.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.ssl.SslHandler;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.error.SqlError;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * A socket that carries MySQL packets. Packets go to a {@link PacketConsumer} on the event loop while one is set, and
 * otherwise wait in a bounded queue for {@link #read}. One owner at a time, the loop or a virtual thread, reads and
 * writes. Each write continues the sequence ids of the packet last taken.
 */
public final class PacketChannel extends ChannelInboundHandlerAdapter {
    /** Every pooled connection may have this much queued at once, so a small heap allows less. */
    private static final int HIGH_WATER_BYTES =
            Math.clamp(Runtime.getRuntime().maxMemory() / 2048, 64 << 10, 256 << 10);

    private static final int LOW_WATER_BYTES = HIGH_WATER_BYTES / 4;

    /** Refusing a packet closes its connection, so mysqldump's 1 MB packets, reserved twice, count as ordinary. */
    private static final int ORDINARY_RESERVED_BYTES = 5 << 19;

    private final Channel socket;
    private final Reservation memory =
            new Reservation(HeapShare.STATEMENTS, "a packet of this size", ORDINARY_RESERVED_BYTES);
    private final PacketFramer framer = new PacketFramer(memory);

    private final PacketOutput output;
    private final Queue<Packet> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final AtomicBoolean backlogged = new AtomicBoolean();
    private volatile int maxPacketBytes;
    private volatile @Nullable Thread reader;
    private volatile @Nullable String closeReason;
    private volatile boolean holdAfterPacket;
    private volatile @Nullable Predicate<byte[]> filter;
    private boolean hasDeadline;
    private long deadlineNanos;
    private long reservedForTaken;

    // This field and those below are used on the event loop only.
    private @Nullable PacketConsumer consumer;
    private @Nullable ByteBuf held;
    private boolean draining;
    private boolean paused;
    private @Nullable HalfSentPackets halfSent;
    private @Nullable PacketOutput interjections;
    private long bytesRead;

    public PacketChannel(Channel socket, int maxPacketBytes, Duration writeTimeout) {
        this.socket = socket;
        this.maxPacketBytes = maxPacketBytes;

        this.output = new PacketOutput(socket, writeTimeout);
        socket.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        socket.config().setWriteBufferWaterMark(new WriteBufferWaterMark(LOW_WATER_BYTES, HIGH_WATER_BYTES));
        socket.pipeline().addLast(this);
        socket.closeFuture().addListener(closed -> {
            noteClosed("the connection was closed");
            output.wakeWriters();
            memory.close();
        });
    }

    public EventLoop eventLoop() {
        return socket.eventLoop();
    }

    /** Null on a connection without TLS. */
    public @Nullable SSLSession tlsSession() {
        SslHandler tls = socket.pipeline().get(SslHandler.class);
        return tls == null ? null : tls.engine().getSession();
    }

    public void setMaxPacketBytes(int maxPacketBytes) {
        this.maxPacketBytes = maxPacketBytes;
    }

    /** Call on the event loop, and only for clients: MySQL may hold back the end of a row until it finds the next. */
    public void limitPausesWithinPackets(Duration timeout) {
        halfSent = new HalfSentPackets(socket, framer, timeout);
    }

    /** Blocks for the next payload. Throws {@link ConnectionLost}, or the error for a packet that was refused. */
    public byte[] read() {
        Packet packet = poll();
        if (packet == null) {
            packet = awaitPacket();
        }
        SqlError refusal = take(packet);
        if (refusal != null) {
            throw refusal;
        }
        return packet.payload();
    }

    /** Releases the memory reserved for the packet last taken. Taking the next packet does this too. */
    public void releaseTaken() {
        if (reservedForTaken > 0) {
            memory.add(-reservedForTaken);
            reservedForTaken = 0;
        }
    }

    private @Nullable SqlError take(Packet packet) {
        releaseTaken();
        reservedForTaken = packet.reservedBytes();
        output.setSequence(packet.sequence() + 1);
        return packet.refusal();
    }

    /** Closes the connection if a read is still waiting this long from now; null lifts the limit. */
    public void setDeadline(@Nullable Duration fromNow) {
        hasDeadline = fromNow != null;
        if (fromNow != null) {
            deadlineNanos = System.nanoTime() + fromNow.toNanos();
        }
    }

    /** Drops each later payload that the filter rejects, on the event loop. Rejected payloads must be small. */
    public void filterWith(Predicate<byte[]> filter) {
        this.filter = filter;
    }

    /** Whether the socket is being read, rather than paused by backpressure. Call on the event loop. */
    public boolean isReading() {
        return socket.config().isAutoRead();
    }

    /** A number that changes when bytes arrive or a backlog of writes drains. Call on the event loop. */
    public long progress() {
        return bytesRead + (socket.bytesBeforeWritable() << 32);
    }

    /** Sends a command through a separate buffer. Call on the event loop, while the owner isn't writing. */
    public void interject(byte[] payload) {
        if (interjections == null) {
            interjections = output.sibling();
        }
        interjections.setSequence(0);
        interjections.write(payload);
        interjections.flush();
        interjections.shrink();
    }

    public boolean hasUnreadPackets() {
        return !queue.isEmpty();
    }

    /** Delivers queued and later packets to the consumer, or queues them if it is null. Call on the event loop. */
    public void consumeWith(@Nullable PacketConsumer next) {
        consumer = next;
        if (draining) {
            return;
        }
        draining = true;
        try {
            Packet packet;
            while (consumer != null && (packet = poll()) != null) {
                deliver(consumer, packet);
            }
        } finally {
            draining = false;
        }
    }

    /** On the event loop: stops or resumes reading the socket. */
    public void setPaused(boolean paused) {
        if (this.paused != paused) {
            this.paused = paused;
            updateAutoRead();
        }
    }

    /** Writes the first packet of a command. */
    public void writeCommand(byte[] payload) {
        output.setSequence(0);
        output.write(payload);
    }

    /** Buffers a packet, and flushes when the buffer is full. */
    public void write(byte[] payload) {
        output.write(payload);
    }

    /** Off the event loop, blocks while the peer is slow, and throws {@link ConnectionLost} if the peer is gone. */
    public void flush() {
        output.flush();
    }

    /** As {@link #flush}, and shrinks the buffer, for a connection that may now stay idle. */
    public void flushAndShrink() {
        output.flush();
        output.shrink();
    }

    public void writeAndFlush(byte[] payload) {
        write(payload);
        flush();
    }

    public boolean isWritable() {
        return socket.isWritable();
    }

    /** On the event loop: runs the action as soon as the peer has caught up or is gone. */
    public void whenWritable(Runnable action) {
        output.whenWritable(action);
    }

    /** Leaves the bytes after the next packet unframed until {@link #continueWith}, since they may be TLS. */
    public void holdAfterNextPacket() {
        holdAfterPacket = true;
    }

    /** Resumes framing, starting with any held bytes: through TLS, or in plain text if {@code tls} is null. */
    public void continueWith(@Nullable SslHandler tls) {
        Runnable resume = () -> {
            ByteBuf early = held;
            held = null;
            holdAfterPacket = false;
            if (tls != null) {
                // SslHandler closes the socket before it reports the cause, so take the cause from the handshake.
                tls.handshakeFuture().addListener(handshake -> {
                    if (!handshake.isSuccess()) {
                        fail(handshake.cause());
                    }
                });
                socket.pipeline().addFirst(tls);
            }
            if (early != null) {
                socket.pipeline().fireChannelRead(early).fireChannelReadComplete();
            }
            updateAutoRead();
        };
        CompletableFuture.runAsync(resume, eventLoop().inEventLoop() ? Runnable::run : eventLoop())
                .join();
    }

    public boolean isOpen() {
        return closeReason == null;
    }

    /** Runs the action on the event loop, with the reason, once the connection has closed. */
    public void whenClosed(Consumer<String> action) {
        socket.closeFuture().addListener(closed -> action.accept(String.valueOf(closeReason)));
    }

    /** Whether the packet just taken began with sequence id 0, as a command must. */
    public boolean isCommand(byte[] payload) {
        return output.sequence() == payload.length / PacketFramer.MAX_FRAME_BYTES + 1;
    }

    /** Stops delivering packets, and closes once everything written has been sent. Call on the event loop. */
    public void closeWhenSent() {
        consumer = null;
        noteClosed("the connection was closed");
        output.closeWhenSent();
    }

    /** Closes from any thread, dropping what the socket has not yet taken. */
    public void close() {
        close("the connection was closed");
    }

    void fail(Throwable cause) {
        close(Objects.requireNonNullElse(cause.getMessage(), cause.toString()));
    }

    private void close(String reason) {
        noteClosed(reason);
        var unused = socket.close();
    }

    private void noteClosed(String reason) {
        if (closeReason == null) {
            closeReason = reason;
        }
        LockSupport.unpark(reader);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf input = (ByteBuf) message;
        bytesRead += input.readableBytes();
        try {
            Packet packet;
            while (held == null && (packet = framer.next(input, maxPacketBytes)) != null) {

                accept(packet);
            }
            if (halfSent != null) {
                halfSent.watch();
            }
            if (held != null) {
                held.writeBytes(input);
                updateAutoRead();
            }
        } finally {
            input.release();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (consumer != null) {
            consumer.readComplete();
        }
        LockSupport.unpark(reader);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (socket.isWritable()) {
            output.wakeWriters();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail(cause);
    }

    private void accept(Packet packet) {
        if (filter != null && !filter.test(packet.payload())) {
            return;
        }
        if (consumer != null) {
            deliver(consumer, packet);
            return;
        }
        if (holdAfterPacket) {
            // Backed by a plain array, so it needs no release if the connection closes first.
            held = Unpooled.buffer();
        }
        long backlog = queuedBytes.addAndGet(packet.weight());
        queue.add(packet);
        if (backlog > HIGH_WATER_BYTES) {
            updateAutoRead();
        }
    }

    private void deliver(PacketConsumer target, Packet packet) {
        SqlError refusal = take(packet);
        if (refusal != null) {
            target.refused(refusal);
        } else {
            target.packet(packet.payload());
        }
    }

    private @Nullable Packet poll() {
        Packet packet = queue.poll();
        if (packet != null
                && queuedBytes.addAndGet(-packet.weight()) < LOW_WATER_BYTES
                && backlogged.compareAndSet(true, false)) {
            eventLoop().execute(this::updateAutoRead);
        }
        return packet;
    }

    private void updateAutoRead() {
        // Set before the count is read, so that a reader that drains the queue meanwhile can't miss the flag.
        backlogged.set(true);
        boolean full = queuedBytes.get() > HIGH_WATER_BYTES;
        if (!full) {
            backlogged.set(false);
        }
        socket.config().setAutoRead(!full && !paused && held == null);
    }

    private Packet awaitPacket() {
        reader = Thread.currentThread();
        try {
            while (true) {
                // Read the reason before polling, so that packets that arrived before the close are still delivered.
                String reason = closeReason;
                Packet packet = poll();
                if (packet != null) {
                    return packet;
                }
                if (reason != null) {
                    throw new ConnectionLost(reason);
                }
                park();
            }
        } finally {
            reader = null;
        }
    }

    private void park() {
        if (eventLoop().inEventLoop()) {
            throw new IllegalStateException("a blocking read on the event loop");
        } else if (Thread.currentThread().isInterrupted()) {
            close("interrupted");
        } else if (!hasDeadline) {
            LockSupport.park(this);
        } else if (deadlineNanos - System.nanoTime() > 0) {
            LockSupport.parkNanos(this, deadlineNanos - System.nanoTime());
        } else {
            close("timed out");
        }
    }
}
