package io.shardgate.routing.lexer;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/** Writes names and strings so that MySQL reads back exactly them, and reads them as MySQL does. */
public final class Quoting {
    private Quoting() {}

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

    static boolean isQuote(int character) {
        return character == '\'' || character == '"' || character == '`';
    }

    static boolean takesEscapes(int quote, Dialect dialect) {
        return !dialect.noBackslashEscapes() && (quote == '\'' || (quote == '"' && !dialect.ansiQuotes()));
    }

    private static byte[] quote(byte[] value, char quote, Dialect dialect) {
        boolean escapes = takesEscapes(quote, dialect);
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

    /** The content of the quoted text in a range that includes the quotes. */
    static byte[] unquote(SourceText text, int start, int end) {
        int quote = text.at(start);
        boolean escapes = takesEscapes(quote, text.dialect);
        byte[] content = new byte[end - start - 2];
        int length = 0;
        int position = start + 1;
        while (position < end - 1) {
            byte character = text.bytes[position];
            if (character == '\\' && escapes) {
                byte escaped = text.bytes[position + 1];
                if (escaped == '%' || escaped == '_') {
                    content[length++] = '\\';
                }
                content[length++] = unescape(escaped);
                position += 2;
            } else if (character == quote) {
                content[length++] = character;
                position += 2;
            } else {
                for (int next = text.nextCharacter(position); position < next; position++) {
                    content[length++] = text.bytes[position];
                }
            }
        }
        return length == content.length ? content : Arrays.copyOf(content, length);
    }

    private static byte unescape(byte escaped) {
        return switch (escaped) {
            case '0' -> 0;
            case 'b' -> '\b';
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            case 'Z' -> 0x1a;
            default -> escaped;
        };
    }
}
