package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.lexer.MysqlCharset;

/** An error as sent, with its message in the connection's result character set. */
public record ErrPacket(int code, String sqlState, byte[] message) {
    static final int HEADER = 0xFF;
    private static final int SQL_STATE_BYTES = 5;

    public static boolean matches(byte[] payload) {
        return payload.length > 0 && (payload[0] & 0xFF) == HEADER;
    }

    public static ErrPacket decode(byte[] payload) {
        PayloadReader reader = new PayloadReader(payload).skip(1);
        int code = reader.int2();
        // An error sent in place of the greeting has no SQL state.
        String sqlState = reader.skipIf('#') ? new String(reader.bytes(SQL_STATE_BYTES), US_ASCII) : "HY000";
        return new ErrPacket(code, sqlState, reader.rest());
    }

    /** A shard's error keeps its original bytes; the proxy's own errors are encoded in the given character set. */
    public static ErrPacket of(SqlError error, MysqlCharset charset) {
        return error instanceof ServerError fromShard
                ? fromShard.packet()
                : new ErrPacket(error.code(), error.sqlState(), charset.encode(error.getMessage()));
    }

    /** Encodes an error that replaces the greeting, and so has no SQL state. */
    public static byte[] beforeGreeting(SqlError error) {
        return new PayloadWriter()
                .int1(HEADER)
                .int2(error.code())
                .bytes(error.getMessage().getBytes(UTF_8))
                .toBytes();
    }

    public byte[] encode() {
        return new PayloadWriter()
                .int1(HEADER)
                .int2(code)
                .int1('#')
                .bytes(sqlState.getBytes(US_ASCII))
                .bytes(message)
                .toBytes();
    }
}
