package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.net.PacketConsumer;
import io.shardgate.proxy.mysql.protocol.ReplyParser;
import io.shardgate.routing.error.SqlError;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Buffers a short reply on the event loop, so that reading it afterwards doesn't block. */
final class ReadAhead implements PacketConsumer {
    private static final int PACKET_OVERHEAD_BYTES = 32;

    private final BackendConnection connection;
    private final PacketChannel channel;
    private final ReplyParser parser = new ReplyParser();
    private final Deque<byte[]> packets = new ArrayDeque<>(0);
    private @Nullable Consumer<Boolean> then;
    private int roomBytes;

    ReadAhead(BackendConnection connection, PacketChannel channel) {
        this.connection = connection;
        this.channel = channel;
    }

    void start(int mostBytes, Consumer<Boolean> outcome) {
        then = outcome;
        roomBytes = mostBytes;
        parser.expectReply();
        channel.consumeWith(this);
        if (!channel.isOpen()) {
            giveUp();
        }
    }

    /** The next buffered packet, or null. */
    byte @Nullable [] poll() {
        return packets.poll();
    }

    @Override
    public void packet(byte[] payload) {
        packets.add(payload);
        roomBytes -= payload.length + PACKET_OVERHEAD_BYTES;
        ReplyParser.Event event;
        try {
            event = parser.accept(payload);
        } catch (SqlError rethrownOnRead) {
            event = ReplyParser.Event.ERROR;
        }
        if (roomBytes < 0 || event == ReplyParser.Event.ERROR || event == ReplyParser.Event.LOCAL_INFILE) {
            giveUp();
        } else if (parser.isDone()) {
            end(parser.ok().warnings() == 0);
        }
    }

    @Override
    public void refused(SqlError reason) {
        connection.close(String.valueOf(reason.getMessage()));
        giveUp();
    }

    void giveUp() {
        end(false);
    }

    private void end(boolean complete) {
        Consumer<Boolean> outcome = then;
        if (outcome != null) {
            then = null;
            channel.consumeWith(null);
            outcome.accept(complete);
        }
    }
}
