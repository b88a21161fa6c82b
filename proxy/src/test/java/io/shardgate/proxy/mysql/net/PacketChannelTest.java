package io.shardgate.proxy.mysql.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.embedded.EmbeddedChannel;
import io.shardgate.routing.error.SqlError;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class PacketChannelTest {
    private static final int FRAME = 0xFFFFFF;

    private final EmbeddedChannel socket = new EmbeddedChannel();

    @Property(tries = 100, seed = "1")
    void packetsSurviveAnySplit(
            @ForAll @Size(max = 8) List<byte[]> payloads, @ForAll @IntRange(min = 1, max = 40) int piece) {
        EmbeddedChannel receiver = new EmbeddedChannel();
        PacketChannel channel = channel(receiver, 1000);
        feed(receiver, encode(payloads), piece);
        for (byte[] payload : payloads) {
            assertThat(channel.read()).isEqualTo(payload);
        }
        assertThat(channel.hasUnreadPackets()).isFalse();
    }

    @Test
    void largePayloadsAreSplitAndJoined() {
        PacketChannel channel = channel(socket, 3 * FRAME);
        for (int length : new int[] {FRAME - 1, FRAME, FRAME + 1, 2 * FRAME}) {
            byte[] payload = new byte[length];
            new Random(length).nextBytes(payload);
            byte[] wire = encode(List.of(payload));
            int frames = length / FRAME + 1;
            assertThat(wire.length).isEqualTo(length + 4 * frames);

            feed(socket, wire, 1_000_003);
            assertThat(Arrays.equals(channel.read(), payload)).isTrue();
            channel.writeAndFlush(new byte[] {7});
            assertThat(written(socket)).containsExactly(1, 0, 0, frames, 7);
        }
    }

    @Test
    void aPacketOverTheLimitIsRefusedAndSkipped() {
        PacketChannel channel = channel(socket, FRAME + 10);
        feed(socket, encode(List.of(new byte[FRAME + 11], new byte[] {1})), 65_536);
        assertThatThrownBy(channel::read).hasMessageContaining("max_allowed_packet");
        assertThat(channel.read()).containsExactly(1);
    }

    @Test
    void aBacklogStopsReadingUntilItIsTaken() {
        PacketChannel channel = channel(socket, 1000);
        feed(socket, encode(Collections.nCopies(1000, new byte[1000])), 65_536);
        assertThat(socket.config().isAutoRead()).isFalse();
        while (channel.hasUnreadPackets()) {
            channel.read();
        }
        socket.runPendingTasks();
        assertThat(socket.config().isAutoRead()).isTrue();
    }

    @Test
    void aConsumerGetsQueuedPacketsFirst() {
        PacketChannel channel = channel(socket, 1);
        List<Integer> seen = new ArrayList<>();
        feed(socket, encode(List.of(new byte[] {1}, new byte[2])), 100);
        channel.consumeWith(new PacketConsumer() {
            @Override
            public void packet(byte[] payload) {
                seen.add((int) payload[0]);
            }

            @Override
            public void refused(SqlError reason) {
                seen.add(-1);
            }
        });
        feed(socket, encode(List.of(new byte[] {3})), 100);
        assertThat(seen).containsExactly(1, -1, 3);
    }

    @Test
    void aCloseComesAfterWholePacketsAndDropsAPartialOne() {
        PacketChannel channel = channel(socket, 1000);
        feed(socket, new byte[] {1, 0, 0, 0, 9, 5, 0, 0, 1, 9}, 100);
        channel.close();
        assertThat(channel.read()).containsExactly(9);
        assertThatThrownBy(channel::read).isInstanceOf(ConnectionLost.class);
    }

    @Test
    void heldBytesAreFramedOnlyLater() {
        PacketChannel channel = channel(socket, 1000);
        channel.holdAfterNextPacket();
        feed(socket, encode(List.of(new byte[] {1}, new byte[] {2})), 100);
        assertThat(channel.read()).containsExactly(1);
        assertThat(channel.hasUnreadPackets()).isFalse();
        channel.continueWith(null);
        assertThat(channel.read()).containsExactly(2);
    }

    @Test
    void closingWhenSentLetsASlowPeerReadEverything() throws IOException {
        EventLoopGroup loops = Transport.newEventLoops(1);
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            PacketChannel channel = Transport.connect(
                    loops.next(), (InetSocketAddress) listener.getLocalSocketAddress(), 1000, Duration.ofMinutes(1));
            try (Socket peer = listener.accept()) {
                peer.getOutputStream().write(encode(List.of(new byte[] {1})));
                assertThat(channel.read()).containsExactly(1);
                // More than the kernel's buffers take.
                channel.eventLoop()
                        .submit(() -> {
                            channel.write(new byte[FRAME - 1]);
                            channel.closeWhenSent();
                        })
                        .syncUninterruptibly();

                assertThat(peer.getInputStream().readAllBytes().length).isEqualTo(FRAME + 3);
            }
        } finally {
            loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        }
    }

    private static PacketChannel channel(EmbeddedChannel socket, int limit) {
        return new PacketChannel(socket, limit, Duration.ofMinutes(1));
    }

    private static byte[] encode(List<byte[]> payloads) {
        EmbeddedChannel sender = new EmbeddedChannel();
        PacketChannel channel = channel(sender, 0);
        payloads.forEach(channel::write);
        channel.flush();
        return written(sender);
    }

    private static byte[] written(EmbeddedChannel socket) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (ByteBuf part = socket.readOutbound(); part != null; part = socket.readOutbound()) {
            bytes.writeBytes(ByteBufUtil.getBytes(part));
            part.release();
        }
        return bytes.toByteArray();
    }

    private static void feed(EmbeddedChannel socket, byte[] wire, int piece) {
        for (int from = 0; from < wire.length; from += piece) {
            socket.writeInbound(Unpooled.wrappedBuffer(wire, from, Math.min(piece, wire.length - from)));
        }
    }
}
