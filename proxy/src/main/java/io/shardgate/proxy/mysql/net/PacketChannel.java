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
 * A socket that carries MySQL packets. They go to a {@link PacketConsumer} on the event loop while one is set, and
 * otherwise wait in a bounded queue for {@link #read}. One owner at a time, the loop or a virtual thread, reads and
 * writes. Taking a packet makes the next write its answer, as far as sequence ids go.
 */
public final class PacketChannel extends ChannelInboundHandlerAdapter {
    /** Every pooled connection may have this much queued at once, so a small heap allows less. */
    private static final int HIGH_WATER_BYTES =
            Math.clamp(Runtime.getRuntime().maxMemory() / 2048, 64 << 10, 256 << 10);

    private static final int LOW_WATER_BYTES = HIGH_WATER_BYTES / 4;

    /** A refused packet ends its connection, so those of a dump, of about 1 MB and counted twice, are ordinary. */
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

    // Touched on the event loop only.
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

    /** Null on a connection in the clear. */
    public @Nullable SSLSession tlsSession() {
        SslHandler tls = socket.pipeline().get(SslHandler.class);
        return tls == null ? null : tls.engine().getSession();
    }

    public void setMaxPacketBytes(int maxPacketBytes) {
        this.maxPacketBytes = maxPacketBytes;
    }

    /** On the event loop, and for clients only: MySQL may keep the end of a row until it has found the next. */
    public void limitPausesWithinPackets(Duration timeout) {
        halfSent = new HalfSentPackets(socket, framer, timeout);
    }

    /** Blocks for the next payload. Throws {@link ConnectionLost}, or the error with which it was refused. */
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

    /** The packet last taken is no longer in use. Taking the next one says so too. */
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

    /** The filter sees each later payload first, on the event loop. Those that it rejects, which must be small, are dropped. */
    public void filterWith(Predicate<byte[]> filter) {
        this.filter = filter;
    }

    /** On the event loop: whether what the peer sends would be taken in now. */
    public boolean isReading() {
        return socket.config().isAutoRead();
    }

    /** On the event loop: a number that changes when bytes arrive, or when a backlog of writes moves. */
    public long progress() {
        return bytesRead + (socket.bytesBeforeWritable() << 32);
    }

    /** On the event loop, while the owner isn't writing: sends a command, and leaves the owner's buffer alone. */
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

    /** On the event loop: sends packets to the consumer, the queued ones first, or with null to the queue. */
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

    /** Off the event loop this blocks while the peer is behind, and throws {@link ConnectionLost} if it is gone. */
    public void flush() {
        output.flush();
    }

    /** As {@link #flush}, for a connection that may now be idle for long. */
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

    /** Carries on, from the held bytes if any, through TLS or with null in the clear. */
    public void continueWith(@Nullable SslHandler tls) {
        Runnable proceed = () -> {
            ByteBuf early = held;
            held = null;
            holdAfterPacket = false;
            if (tls != null) {
                // The handler closes the socket before it reports why.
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
        CompletableFuture.runAsync(proceed, eventLoop().inEventLoop() ? Runnable::run : eventLoop())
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

    /** On the event loop: delivers no more packets, and closes once all that was written has left. */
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
        // Raised before the count is read, so that a reader draining the queue meanwhile can't miss it.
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
                // Read first: packets that came before the close are still delivered.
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
