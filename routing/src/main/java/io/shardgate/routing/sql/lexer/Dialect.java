package io.shardgate.routing.sql.lexer;

import java.util.List;

/**
 * The session settings that decide how MySQL reads a statement.
 *
 * @param charset character_set_client
 * @param serverVersion as in a versioned comment: 80402 for 8.4.2
 */
public record Dialect(
        MysqlCharset charset,
        boolean ansiQuotes,
        boolean noBackslashEscapes,
        boolean pipesAsConcat,
        boolean highNotPrecedence,
        int serverVersion) {
    public static final Dialect DEFAULT = new Dialect(MysqlCharset.UTF8MB4, false, false, false, false, 80400);

    /** Takes a value of {@code sql_mode}, such as {@code ANSI_QUOTES,STRICT_TRANS_TABLES}. */
    public Dialect withSqlMode(String sqlMode) {
        List<String> modes = List.of(Keywords.upperCase(sqlMode).split("[, ]+"));
        boolean ansi = modes.contains("ANSI");
        return new Dialect(
                charset,
                ansi || modes.contains("ANSI_QUOTES"),
                modes.contains("NO_BACKSLASH_ESCAPES"),
                ansi || modes.contains("PIPES_AS_CONCAT"),
                modes.contains("HIGH_NOT_PRECEDENCE"),
                serverVersion);
    }

    public Dialect withCharset(MysqlCharset other) {
        return new Dialect(other, ansiQuotes, noBackslashEscapes, pipesAsConcat, highNotPrecedence, serverVersion);
    }

    public Dialect withServerVersion(int other) {
        return new Dialect(charset, ansiQuotes, noBackslashEscapes, pipesAsConcat, highNotPrecedence, other);
    }
}
