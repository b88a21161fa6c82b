package io.shardgate.routing.sql.splice;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.sql.lexer.Dialect;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;

/** Spells the name that MySQL derives from a select item's text. */
final class DerivedNames {
    /** MySQL cuts derived column names here. */
    private static final int LONGEST_BYTES = 255;

    private DerivedNames() {}

    /** The alias, in quotes. */
    static String quoted(String itemText, Dialect dialect) {
        String name =
                cut(itemText.replaceFirst("(?s)\0.*", "").replaceAll("[^\\x{1}-\\x{D7FF}\\x{E000}-\\x{FFFF}]", "?"));
        // Having met a doubled backtick, MySQL takes even the second byte of a character for one. In strings it
        // doesn't.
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
