package io.shardgate.proxy.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.protocol.ErrPacket;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.lexer.MysqlCharset;

/** A line of SHOW WARNINGS. {@code message} has one character for each byte, in the client's character set. */
public record Warning(String level, int code, String message) {
    public static final String ERROR = "Error";

    public static final String NOTE = "Note";

    public static Warning of(String level, SqlError condition, MysqlCharset charset) {
        return new Warning(
                level,
                condition.code(),
                new String(ErrPacket.of(condition, charset).message(), ISO_8859_1));
    }
}
