package io.shardgate.routing.sql.splice;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.sql.lexer.Dialect;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;

/** Computes the column name that MySQL derives from the text of a select item without an alias. */
final class DerivedNames {
    /** MySQL truncates such names to this many bytes. */
    private static final int LONGEST_BYTES = 255;

    private DerivedNames() {}

    /** The name, quoted for use as an alias. */
    static String quoted(String itemText, Dialect dialect) {
        String name =
                cut(itemText.replaceFirst("(?s)\0.*", "").replaceAll("[^\\x{1}-\\x{D7FF}\\x{E000}-\\x{FFFF}]", "?"));
        // After a doubled backtick, MySQL mistakes a 0x60 byte inside a character for a backtick. Not so in a string.
        if (name.contains("`") && hasBacktickByte(name.replace("`", ""), dialect)) {
            return "'" + (dialect.noBackslashEscapes() ? name : name.replace("\\", "\\\\")).replace("'", "''") + "'";
        }
        return SqlTemplate.quote(name);
    }

    private static boolean hasBacktickByte(String text, Dialect dialect) {
        return new String(dialect.charset().encode(text), ISO_8859_1).contains("`");
    }

    private static String cut(String name) {
        CharBuffer characters = CharBuffer.wrap(name);
        UTF_8.newEncoder().encode(characters, ByteBuffer.allocate(LONGEST_BYTES), true);
        return name.substring(0, characters.position());
    }
}
