package io.shardgate.vschema.key;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decodes the MySQL character sets whose mapping to Unicode is known exactly. */
final class Charsets {
    private static final Map<String, Charset> EXACT = Map.of(
            "utf8mb4",
            UTF_8,
            "utf8mb3",
            UTF_8,
            "utf8",
            UTF_8,
            "ascii",
            US_ASCII,
            "ucs2",
            StandardCharsets.UTF_16BE,
            "utf16",
            StandardCharsets.UTF_16BE,
            "utf16le",
            StandardCharsets.UTF_16LE,
            "utf32",
            Charset.forName("UTF-32BE"));
    private static final Set<String> UNLIKE_ASCII = Set.of("ucs2", "utf16", "utf16le", "utf32", "swe7");
    private static final String LATIN1 = latin1();

    private Charsets() {}

    /** MySQL's latin1 is Windows-1252, with the five unassigned bytes mapped to the same code points. */
    private static String latin1() {
        Charset windows = Charset.forName("windows-1252");
        StringBuilder characters = new StringBuilder();
        for (int code = 0; code < 256; code++) {
            char character = new String(new byte[] {(byte) code}, windows).charAt(0);
            characters.append(character == '\uFFFD' ? (char) code : character);
        }
        return characters.toString();
    }

    static boolean known(String charset) {
        return EXACT.containsKey(charset) || charset.equals("latin1");
    }

    /** The text; null if the bytes are invalid, or are non-ASCII in a character set that this class doesn't know. */
    static @Nullable String decode(byte[] bytes, String charset) {
        if (!UNLIKE_ASCII.contains(charset) && isAscii(bytes)) {
            return new String(bytes, ISO_8859_1);
        }
        if (charset.equals("latin1")) {
            StringBuilder text = new StringBuilder(bytes.length);
            for (byte code : bytes) {
                text.append(LATIN1.charAt(Byte.toUnsignedInt(code)));
            }
            return text.toString();
        }
        Charset exact = EXACT.get(charset);
        if (exact == null) {
            return null;
        }
        String text = new String(bytes, exact);
        return Arrays.equals(text.getBytes(exact), bytes) && holds(charset, text) ? text : null;
    }

    /** The text of a string or hex literal; raw bytes are read in the column's character set. */
    static @Nullable String decode(Value value, String columnCharset) {
        return switch (value) {
            case Value.Text text ->
                decode(text.bytes(), text.charset().equals("binary") ? columnCharset : text.charset());
            case Value.Bits bits -> decode(bits.bytes(), columnCharset);
            default -> null;
        };
    }

    /** Whether the character set is known to have all the text's characters. */
    static boolean holds(String charset, String text) {
        return switch (charset) {
            case "utf8mb4", "utf16", "utf16le", "utf32" -> true;
            case "utf8mb3", "utf8", "ucs2" -> text.codePointCount(0, text.length()) == text.length();
            case "latin1" -> text.chars().allMatch(character -> LATIN1.indexOf(character) >= 0);
            default -> !UNLIKE_ASCII.contains(charset) && isAscii(text.getBytes(UTF_8));
        };
    }

    /** The bytes as a string for matching numbers and dates; empty if the character set isn't ASCII-compatible. */
    static String asciiView(Value.Text text) {
        return UNLIKE_ASCII.contains(text.charset()) ? "" : new String(text.bytes(), ISO_8859_1);
    }

    private static boolean isAscii(byte[] bytes) {
        for (byte code : bytes) {
            if (code < 0) {
                return false;
            }
        }
        return true;
    }
}
