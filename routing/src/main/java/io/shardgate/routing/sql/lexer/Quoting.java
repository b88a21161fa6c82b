package io.shardgate.routing.sql.lexer;

import java.util.Arrays;

/** Reads quoted names and strings as MySQL does. */
final class Quoting {
    private Quoting() {}

    static boolean isQuote(int character) {
        return character == '\'' || character == '"' || character == '`';
    }

    static boolean takesEscapes(int quote, Dialect dialect) {
        return !dialect.noBackslashEscapes() && (quote == '\'' || (quote == '"' && !dialect.ansiQuotes()));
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
