package io.shardgate.proxy.execution.exchange;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.plan.route.ProbedKey;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.Value;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes a column's values out of one server and puts them into another as they were, whatever the session's character
 * sets, time zone and sql_mode. A cell is a binary string in either protocol.
 */
public final class ExactValues {
    private static final byte[] NULL = "NULL".getBytes(US_ASCII);
    private static final byte[] BINARY_QUOTE = "_binary'".getBytes(US_ASCII);
    private static final byte[] UTF8 = "_utf8mb4 ".getBytes(US_ASCII);

    private ExactValues() {}

    /** The session's settings, changed to those under which {@link #literal}s and our DDL mean what they should. */
    public static Settings forLoading(Settings session) {
        return session.withNames("utf8mb4", "utf8mb4_0900_ai_ci")
                .with(Map.of(
                        Settings.SQL_MODE, "'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'", "time_zone", "'+00:00'"));
    }

    /** The select item that reads a column, given as SQL, as a cell. */
    public static String select(String column, ColumnType type) {
        String value = switch (ValueKind.of(type)) {
            // Without ZEROFILL's padding.
            case INTEGER, DECIMAL -> type.definition().contains("zerofill") ? column + " + 0" : column;
            // FLOAT prints only six digits, and a cast cuts a double's text to 22 characters. JSON keeps all.
            case FLOATING -> "CAST(CAST(" + column + " AS DOUBLE) AS JSON)";
            case ENUMERATED -> "CAST(" + column + " AS UNSIGNED)";
            // Local time repeats itself when daylight saving ends.
            case TIMESTAMP ->
                "IF(UNIX_TIMESTAMP(%s) = 0, '0000-00-00', CAST(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(%<s) * 1000000 MICROSECOND AS CHAR CHARSET ascii))"
                        .formatted(column);
            case JSON -> jsonOrEmpty(column);
            // MIN and MAX print the year 0000 as 0, which would load as 2000.
            case TEMPORAL -> type.dataType().equals("year") ? "LPAD(" + column + " + 0, 4, 0)" : column;
            case BIT, TEXT, BINARY, OTHER -> column;
        };
        return "CAST(" + value + " AS BINARY)";
    }

    /** JSON text loses the types of decimals, dates and blobs. A value that doesn't survive it comes as no text. */
    private static String jsonOrEmpty(String column) {
        String text = "CAST(" + column + " AS CHAR CHARSET utf8mb4)";
        String again = "CAST(" + text + " AS JSON)";
        return ("IF(%1$s IS NULL OR (%3$s = %1$s AND CAST(%3$s AS BINARY) = CAST(%2$s AS BINARY)"
                        + " AND JSON_STORAGE_SIZE(%3$s) = JSON_STORAGE_SIZE(JSON_EXTRACT(%1$s, _utf8mb4'$'))), %2$s, _utf8mb4'')")
                .formatted(column, text, again);
    }

    /** ASCII SQL that stores the cell in a column of its type, under {@link #forLoading}. */
    public static String literal(byte @Nullable [] cell, ColumnType type) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        writeLiteral(cell, ValueKind.of(type), out);
        return out.toString(US_ASCII);
    }

    public static void writeLiteral(byte @Nullable [] cell, ValueKind kind, ByteArrayOutputStream out) {
        if (cell == null) {
            out.writeBytes(NULL);
            return;
        }
        switch (kind) {
            case INTEGER, DECIMAL, ENUMERATED -> out.writeBytes(cell);
            // A quoted double keeps the sign of -0, and a quoted year tells 0000 from 2000.
            case FLOATING, TEMPORAL, TIMESTAMP -> {
                out.write('\'');
                out.writeBytes(cell);
                out.write('\'');
            }
            case JSON -> {
                if (cell.length == 0) {
                    throw ErrorCode.UNSUPPORTED.error(
                            "moving JSON between shards that holds decimals, dates or blobs, which its text would lose");
                }
                out.writeBytes(UTF8);
                writeHex(cell, out);
            }
            case TEXT, BINARY, BIT, OTHER -> {
                if (isPlain(cell)) {
                    out.writeBytes(BINARY_QUOTE);
                    out.writeBytes(cell);
                    out.write('\'');
                } else {
                    writeHex(cell, out);
                }
            }
        }
    }

    /** The cell as {@link KeyMapper#placeStored} takes it. */
    public static Value stored(byte @Nullable [] cell, ColumnType type) {
        return cell == null
                ? new Value.Null()
                : new Value.Text(cell, Objects.requireNonNullElse(type.charset(), "binary"));
    }

    /** The cell as a literal to compare with a like column, under any settings. For numbers, dates and strings. */
    public static ProbedKey key(byte[] cell, ColumnType type) {
        String text = new String(cell, ISO_8859_1);
        return switch (ValueKind.of(type)) {
            case INTEGER, DECIMAL -> new ProbedKey(new Value.Exact(new BigDecimal(text)), text);
            case TEMPORAL -> new ProbedKey(new Value.Text(cell, "ascii"), "'" + text + "'");
            default -> {
                String charset = Objects.requireNonNullElse(type.charset(), "binary");
                yield new ProbedKey(new Value.Text(cell, charset), Literals.columnText(cell, charset));
            }
        };
    }

    /** A table can hold dates such as 0000-00-00 or 2024-02-31, which most sql_modes reject in a comparison. */
    static boolean hasLiteralInEveryMode(byte[] cell, ColumnType type) {
        if (!type.dataType().startsWith("date")) {
            return true;
        }
        try {
            // Unlike the ISO calendar, MySQL has no leap day in the year 0.
            return LocalDate.parse(new String(cell, 0, "2000-01-01".length(), US_ASCII))
                            .getYear()
                    > 0;
        } catch (DateTimeParseException notInTheCalendar) {
            return false;
        }
    }

    private static boolean isPlain(byte[] cell) {
        for (byte character : cell) {
            if (character < ' ' || character == '\'' || character == '\\') {
                return false;
            }
        }
        return true;
    }

    private static void writeHex(byte[] cell, ByteArrayOutputStream out) {
        out.writeBytes(Literals.hex(cell).getBytes(US_ASCII));
    }
}
