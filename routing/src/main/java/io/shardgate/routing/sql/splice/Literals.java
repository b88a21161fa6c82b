package io.shardgate.routing.sql.splice;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Writes values as ASCII SQL that reads the same in every character set and sql_mode. */
public final class Literals {
    private static final Pattern PLAIN = Pattern.compile("[\\w .,:+#/-]*");

    private Literals() {}

    /** {@code charset} is MySQL's name for the encoding of the bytes. */
    public static String string(byte[] bytes, String charset) {
        String text = new String(bytes, ISO_8859_1);
        return !charset.equals("binary") && PLAIN.matcher(text).matches() ? "'" + text + "'" : hex(bytes, charset);
    }

    /** A binary string. */
    public static String hex(byte[] bytes) {
        return "x'" + HexFormat.of().formatHex(bytes) + "'";
    }

    /** A string literal in the given character set, whatever the connection's character set is. */
    public static String hex(byte[] bytes, String charset) {
        return "_" + charset + " " + hex(bytes);
    }

    /** A literal to compare with or store in a column. It avoids deprecated character sets, which raise warnings. */
    public static String columnText(byte[] bytes, String charset) {
        String superset = switch (charset) {
            // Keep utf8mb3 if there is a four-byte character, so that MySQL rejects it.
            case "utf8mb3" ->
                IntStream.range(0, bytes.length).anyMatch(at -> (bytes[at] & 0xF0) == 0xF0) ? charset : "utf8mb4";
            case "ucs2" -> "utf16";
            default -> charset;
        };
        return hex(bytes, superset);
    }
}
