package io.shardgate.proxy.execution.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.Value;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads values from one server and writes them to another unchanged, whatever the session's character sets, time zone
 * and sql_mode. In between a value is a <i>cell</i>: a binary string, which is the same in both protocols.
 */
public final class ExactValues {
    private static final byte[] NULL = "NULL".getBytes(US_ASCII);
    private static final byte[] BINARY_QUOTE = "_binary'".getBytes(US_ASCII);
    private static final byte[] UTF8 = "_utf8mb4 ".getBytes(US_ASCII);

    private ExactValues() {}

    /** The session's settings, with the character set, sql_mode and time zone that {@link #literal}s are written for. */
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
            // FLOAT prints only six digits, and a cast cuts a double's text to 22 characters. JSON keeps every digit.
            case FLOATING -> "CAST(CAST(" + column + " AS DOUBLE) AS JSON)";
            case ENUMERATED -> "CAST(" + column + " AS UNSIGNED)";
            // Read in UTC, as local time is ambiguous when daylight saving ends.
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

    /** JSON text loses the types of decimals, dates and blobs. Such a value is read as '', and refused later. */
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

    /** As {@link #select}, for {@link #key}. Vindexes and lookups know an ENUM by its label, not its number. */
    public static String selectKey(ColumnSchema column) {
        String name = SqlTemplate.quote(column.name());
        return ValueKind.of(column.type()) == ValueKind.ENUMERATED
                ? "CAST(" + name + " AS BINARY)"
                : select(name, column.type());
    }

    /** The cell as a literal to search for. Exact numbers, strings and valid dates match under any settings. */
    public static KeyLiteral key(byte @Nullable [] cell, ColumnType type) {
        if (cell == null) {
            return KeyLiteral.NULL;
        }
        String text = new String(cell, ISO_8859_1);
        return switch (ValueKind.of(type)) {
            case INTEGER, DECIMAL -> new KeyLiteral(text, new Value.Exact(new BigDecimal(text)));
            case FLOATING -> new KeyLiteral(text.contains("e") ? text : text + "e0", Value.stored(cell, type));
            case BIT -> new KeyLiteral(new BigInteger(1, cell).toString(), Value.stored(cell, type));
            case TEMPORAL, TIMESTAMP -> new KeyLiteral("'" + text + "'", new Value.Text(cell, "ascii"));
            case TEXT, ENUMERATED, BINARY, JSON, OTHER ->
                new KeyLiteral(Literals.columnText(cell, type.charsetOrBinary()), Value.stored(cell, type));
        };
    }

    /** The keys of these columns, whose cells begin at {@code offset} in the row. */
    public static List<KeyLiteral> keys(List<ColumnSchema> columns, byte[] @Nullable [] row, int offset) {
        return Lists.generate(
                columns.size(),
                index -> key(row[offset + index], columns.get(index).type()));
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
