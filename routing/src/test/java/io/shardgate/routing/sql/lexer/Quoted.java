package io.shardgate.routing.sql.lexer;

import java.io.ByteArrayOutputStream;

/** Writes names and strings as a client does, so that MySQL reads back exactly them. */
public final class Quoted {
    private Quoted() {}

    /** A name in backticks. */
    public static byte[] identifier(String name, Dialect dialect) {
        return quote(dialect.charset().encode(name), '`', dialect);
    }

    /** A string literal in the client's character set. */
    public static byte[] string(String value, Dialect dialect) {
        return string(dialect.charset().encode(value), dialect);
    }

    /** A string literal whose value is these bytes. */
    public static byte[] string(byte[] value, Dialect dialect) {
        return quote(value, '\'', dialect);
    }

    private static byte[] quote(byte[] value, char quote, Dialect dialect) {
        boolean escapes = Quoting.takesEscapes(quote, dialect);
        ByteArrayOutputStream quoted = new ByteArrayOutputStream(value.length + 8);
        quoted.write(quote);
        int position = 0;
        while (position < value.length) {
            int step = dialect.charset().step(value, position, value.length);
            if (value[position] == quote || (escapes && value[position] == '\\')) {
                quoted.write(value[position]);
            }
            quoted.write(value, position, step);
            position += step;
        }
        quoted.write(quote);
        return quoted.toByteArray();
    }
}
