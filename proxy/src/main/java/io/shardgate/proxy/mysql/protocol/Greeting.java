package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.error.ErrorCode;
import java.util.Arrays;

/** The initial handshake packet, Protocol::HandshakeV10. */
public record Greeting(String serverVersion, int connectionId, byte[] nonce, int capabilities, String plugin) {
    /** utf8mb4_0900_ai_ci. */
    public static final int DEFAULT_COLLATION = 255;

    private static final int PROTOCOL_VERSION = 10;
    private static final int NONCE_HEAD_BYTES = 8;
    private static final int RESERVED_BYTES = 10;

    public static Greeting decode(byte[] payload) {
        PayloadReader reader = new PayloadReader(payload);
        if (reader.int1() != PROTOCOL_VERSION) {
            throw ErrorCode.BAD_HANDSHAKE.error();
        }
        String version = new String(reader.terminated(), UTF_8);
        int connectionId = reader.int4();
        PayloadWriter nonce = new PayloadWriter().bytes(reader.bytes(NONCE_HEAD_BYTES));
        int capabilities = reader.skip(1).int2() | reader.skip(3).int2() << 16;
        nonce.bytes(reader.skip(1 + RESERVED_BYTES).bytes(AuthPlugin.NONCE_BYTES - NONCE_HEAD_BYTES));
        return new Greeting(
                version,
                connectionId,
                nonce.toBytes(),
                capabilities,
                new String(reader.skip(1).terminated(), UTF_8));
    }

    public byte[] encode() {
        return new PayloadWriter()
                .int1(PROTOCOL_VERSION)
                .terminated(serverVersion)
                .int4(connectionId)
                .bytes(Arrays.copyOf(nonce, NONCE_HEAD_BYTES))
                .int1(0)
                .int2(capabilities)
                .int1(DEFAULT_COLLATION)
                .int2(ServerStatus.AUTOCOMMIT)
                .int2(capabilities >>> 16)
                .int1(nonce.length + 1)
                .zeros(RESERVED_BYTES)
                .bytes(Arrays.copyOfRange(nonce, NONCE_HEAD_BYTES, nonce.length))
                .int1(0)
                .terminated(plugin)
                .toBytes();
    }
}
