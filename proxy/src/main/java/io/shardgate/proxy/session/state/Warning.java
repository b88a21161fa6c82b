package io.shardgate.proxy.session.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.lexer.MysqlCharset;

/** A row of SHOW WARNINGS. {@code message} holds bytes of the client's character set, read as ISO-8859-1. */
public record Warning(String level, int code, String message) {
    public static final String ERROR = "Error";
    public static final String WARNING = "Warning";
    public static final String NOTE = "Note";
    private static final int UTF8MB3_COLLATION = 3778;

    public static Warning of(String level, SqlError condition, MysqlCharset charset) {
        return new Warning(
                level,
                condition.code(),
                new String(ErrPacket.of(condition, charset).message(), ISO_8859_1));
    }

    /** Whether it says that utf8mb3, or one of its collations, is deprecated. */
    public boolean deprecatesUtf8mb3() {
        return (code == MysqlErrors.DEPRECATED && message.contains("utf8mb3")) || code == UTF8MB3_COLLATION;
    }
}
