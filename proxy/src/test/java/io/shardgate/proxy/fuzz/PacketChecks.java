package io.shardgate.proxy.fuzz;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.LoginRequest;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import io.shardgate.proxy.mysql.protocol.ReplyParser;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.routing.error.SqlError;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** What must hold for whatever a client or a server sends. */
final class PacketChecks {
    private static final int PACKET_LIMIT = 40;
    private static final int HEADER_BYTES = 4;
    private static final String REFUSED = "refused";
    private static final byte[] NAME = "name".getBytes(US_ASCII);
    private static final LoginRequest LOGIN =
            new LoginRequest(Capability.COMMON, 255, NAME, new byte[32], NAME, "caching_sha2_password");

    static final List<byte[]> FRAMES =
            List.of(framed(NAME, new byte[0], new byte[PACKET_LIMIT + 1], new byte[PACKET_LIMIT]));

    static final List<byte[]> LOGINS = List.of(
            Command.encode(0, LOGIN.encode()),
            Command.encode(1, Command.encode(Command.CHANGE_USER, "name\0\2..shop\0\41\0plugin\0".getBytes(US_ASCII))),
            Command.encode(2, new Greeting("8.4.0", 7, new byte[20], Capability.COMMON, "plugin").encode()));

    static final List<byte[]> REPLIES = List.of(
            framed(
                    new OkPacket(300, 1L << 40, ServerStatus.MORE_RESULTS, 1, "info").encode(),
                    new ErrPacket(1062, "23000", NAME).encode()),
            framed(ReplyParser.localInfileRequest(NAME), OkPacket.of(0).encode()),
            result(false),
            result(true));

    private PacketChecks() {}

    /** However the bytes are cut up on their way, the packets are those that their headers announce. */
    static void frames(byte[] wire) {
        List<String> expected = unframed(wire).stream()
                .map(payload ->
                        payload.length > PACKET_LIMIT ? REFUSED : HexFormat.of().formatHex(payload))
                .toList();
        for (int piece : List.of(1, 3, 7, wire.length)) {
            EmbeddedChannel socket = new EmbeddedChannel();
            PacketChannel channel = new PacketChannel(socket, PACKET_LIMIT, Duration.ofMinutes(1));
            for (int from = 0; from < wire.length; from += piece) {
                socket.writeInbound(Unpooled.wrappedBuffer(wire, from, Math.min(piece, wire.length - from)));
            }
            List<String> read = new ArrayList<>();
            while (channel.hasUnreadPackets()) {
                try {
                    read.add(HexFormat.of().formatHex(channel.read()));
                } catch (SqlError tooLarge) {
                    read.add(REFUSED);
                }
            }
            channel.close();
            assertThat(read).isEqualTo(expected);
        }
    }

    /** The first byte chooses among a login, a change of user and a greeting. What is read can be written again. */
    static void login(byte[] input) {
        PayloadReader reader = new PayloadReader(input);
        int kind = reader.int1() % 3;
        byte[] payload = reader.rest();
        if (kind == 2) {
            byte[] written = Greeting.decode(payload).encode();
            assertThat(Greeting.decode(written).encode()).isEqualTo(written);
            return;
        }
        LoginRequest.asksForTls(payload);
        LoginRequest request =
                kind == 0 ? LoginRequest.decode(payload, Capability.COMMON) : LOGIN.decodeChangeUser(payload);
        assertThat(request.capabilities() & ~Capability.COMMON).isZero();
        if (request.capabilities() == Capability.COMMON) {
            assertThat(LoginRequest.decode(request.encode(), Capability.COMMON).encode())
                    .isEqualTo(request.encode());
        }
    }

    /** Each packet of a reply can be read as what the parser takes it for, and written again. */
    static void replies(byte[] wire) {
        ReplyParser parser = new ReplyParser();
        parser.expectReply();
        for (byte[] payload : unframed(wire)) {
            switch (parser.accept(payload)) {
                case COLUMNS ->
                    assertThat(ColumnDefinition.decode(
                                            parser.columns().getLast().encode())
                                    .encode())
                            .isEqualTo(ColumnDefinition.decode(payload).encode());
                case ROW -> {
                    boolean binary = payload[0] == 0;
                    byte[][] cells = Row.cells(payload, parser.columns(), binary);
                    assertThat(Row.cells(Row.of(cells, parser.columns(), binary), parser.columns(), binary))
                            .isDeepEqualTo(cells);
                }
                case OK, END ->
                    assertThat(OkPacket.decode(parser.ok().encode())).isEqualTo(parser.ok());
                case ERROR ->
                    assertThat(ErrPacket.decode(ErrPacket.decode(payload).encode())
                                    .message())
                            .isEqualTo(ErrPacket.decode(payload).message());
                case METADATA, LOCAL_INFILE -> assertThat(parser.isDone()).isFalse();
            }
        }
    }

    private static byte[] result(boolean binary) {
        List<ColumnDefinition> columns = List.of(
                ColumnDefinition.computed(NAME, 63, 11, FieldType.LONG, 0),
                ColumnDefinition.computed(NAME, 255, 40, FieldType.VAR_STRING, 0));
        return framed(
                new byte[] {2},
                columns.getFirst().encode(),
                columns.getLast().encode(),
                Row.fromText(new byte[][] {{'7'}, NAME}, columns, binary),
                Row.fromText(new byte[2][], columns, binary),
                OkPacket.of(0).encodeAsEnd(true));
    }

    private static byte[] framed(byte[]... payloads) {
        PayloadWriter wire = new PayloadWriter();
        for (byte[] payload : payloads) {
            wire.int4(payload.length).bytes(payload);
        }
        return wire.toBytes();
    }

    /** The whole packets. No input is long enough to complete one of several frames. */
    private static List<byte[]> unframed(byte[] wire) {
        List<byte[]> payloads = new ArrayList<>();
        ByteBuffer rest = ByteBuffer.wrap(wire).order(ByteOrder.LITTLE_ENDIAN);
        while (rest.remaining() >= HEADER_BYTES) {
            int length = rest.getInt() & 0xFFFFFF;
            if (length > rest.remaining()) {
                break;
            }
            payloads.add(new byte[length]);
            rest.get(payloads.getLast());
        }
        return payloads;
    }
}
