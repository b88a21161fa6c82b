package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.error.ErrorCode;
import java.util.Map;

/** Protocol::HandshakeResponse41 or COM_CHANGE_USER. Names are bytes in the character set of its collation. */
public record LoginRequest(
        int capabilities, int collationId, byte[] user, byte[] proof, byte[] database, String plugin) {
    /** The largest packet that MySQL can be configured for. */
    public static final int MAX_PACKET_BYTES = 1 << 30;

    private static final int FIXED_BYTES = 32;
    private static final int RESERVED_BYTES = 23;

    /** A client asks for TLS by sending only the fixed part of its request. */
    public static boolean asksForTls(byte[] payload) {
        return payload.length == FIXED_BYTES && (new PayloadReader(payload).int4() & Capability.SSL) != 0;
    }

    public static byte[] encodeTlsRequest(int capabilities, int collationId) {
        return new PayloadWriter()
                .int4(capabilities)
                .int4(MAX_PACKET_BYTES)
                .int1(collationId)
                .zeros(RESERVED_BYTES)
                .toBytes();
    }

    /** Keeps only the capabilities that the server offered. */
    public static LoginRequest decode(byte[] payload, int offered) {
        PayloadReader reader = new PayloadReader(payload);
        int capabilities = reader.int4() & offered;
        if ((capabilities & Capability.PROTOCOL_41) == 0) {
            throw ErrorCode.BAD_HANDSHAKE.error();
        }
        int collationId = reader.skip(4).int1();
        byte[] user = reader.skip(RESERVED_BYTES).terminated();
        byte[] proof = reader.bytes(
                (capabilities & Capability.LENGTH_ENCODED_AUTH) != 0 ? reader.lengthEncoded() : reader.int1());
        byte[] database = (capabilities & Capability.CONNECT_WITH_DB) != 0 ? reader.terminated() : new byte[0];
        return new LoginRequest(capabilities, collationId, user, proof, database, readPlugin(reader, capabilities));
    }

    /** Decodes COM_CHANGE_USER, using the capabilities of this original login. */
    public LoginRequest decodeChangeUser(byte[] payload) {
        PayloadReader reader = new PayloadReader(payload).skip(1);
        byte[] newUser = reader.terminated();
        byte[] newProof = reader.bytes(reader.int1());
        byte[] newDatabase = reader.terminated();
        int newCollationId = reader.hasMore() ? reader.int2() : collationId;
        return new LoginRequest(
                capabilities, newCollationId, newUser, newProof, newDatabase, readPlugin(reader, capabilities));
    }

    private static String readPlugin(PayloadReader reader, int capabilities) {
        return (capabilities & Capability.PLUGIN_AUTH) != 0
                ? new String(reader.terminated(), UTF_8)
                : AuthPlugin.NATIVE.pluginName();
    }

    /** Assumes the {@link Capability#COMMON} capabilities. */
    public byte[] encode() {
        return new PayloadWriter()
                .bytes(encodeTlsRequest(capabilities, collationId))
                .bytes(user)
                .int1(0)
                .lengthEncodedBytes(proof)
                .bytes(database)
                .int1(0)
                .terminated(plugin)
                .toBytes();
    }

    /** Also needs {@link Capability#CONNECT_ATTRIBUTES}. */
    public byte[] encode(Map<String, String> attributes) {
        PayloadWriter pairs = new PayloadWriter();
        attributes.forEach((name, value) ->
                pairs.lengthEncodedBytes(name.getBytes(UTF_8)).lengthEncodedBytes(value.getBytes(UTF_8)));
        return new PayloadWriter()
                .bytes(encode())
                .lengthEncodedBytes(pairs.toBytes())
                .toBytes();
    }

    public boolean has(int capability) {
        return (capabilities & capability) != 0;
    }
}
