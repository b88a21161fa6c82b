package io.shardgate.proxy.session.connections;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.sql.splice.Literals;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads variables from a connection as SQL literals that restore value and type exactly on another connection. */
public final class VariableCapture {
    private static final Pattern PLAIN = Pattern.compile("[\\w,=+:./ -]*");
    private static final int COLUMNS_PER_VARIABLE = 4;

    /** Memory to reserve, in multiples of the row: its cells, and a hex literal that is built in several steps. */
    private static final long COPIES_OF_THE_ROW = 8;

    private VariableCapture() {}

    /** Maps each of the {@link Settings} keys to a literal for its value. */
    public static Map<String, String> read(ShardConnection connection, List<String> keys) {
        return read(connection, "SELECT ", keys);
    }

    /** As {@link #read}, under an optimizer hint comment such as SET_VAR. */
    public static Map<String, String> readUnder(String hints, ShardConnection connection, List<String> keys) {
        return read(connection, "SELECT " + hints + " ", keys);
    }

    private static Map<String, String> read(ShardConnection connection, String select, List<String> keys) {
        // The first column gives the variable's type. The casts stop character_set_results from converting the others.
        connection.send(keys.stream()
                .map(key -> "%s, CAST(%<s AS BINARY), CAST(CHARSET(%<s) AS BINARY), CAST(COLLATION(%<s) AS BINARY)"
                        .formatted(Settings.reference(key)))
                .collect(Collectors.joining(", ", select, " LIMIT 1")));
        Reply.Rows rows = connection.readRows();
        byte[] row = requireNonNull(rows.next());
        rows.drain();
        try (Reservation memory = new Reservation(HeapShare.STATEMENTS, "a variable of this size")) {
            memory.add(COPIES_OF_THE_ROW * row.length);
            return literals(keys, rows, Row.cells(row, rows.columns(), false));
        }
    }

    private static Map<String, String> literals(List<String> keys, Reply.Rows rows, byte[] @Nullable [] cells) {
        Map<String, String> values = new HashMap<>();
        for (int index = 0; index < keys.size(); index++) {
            int first = index * COLUMNS_PER_VARIABLE;
            byte[] value = cells[first + 1];
            String key = keys.get(index);
            if (key.equals(Settings.RESULTS_CHARSET)
                    && value != null
                    && !text(value).equals("binary")) {
                // No variable holds the collation of results, but this result's column definition shows it.
                values.put(key, Integer.toString(rows.columns().get(first).collationId()));
                continue;
            }
            if (value != null && rows.columns().get(first).type() == FieldType.DOUBLE) {
                // CAST cuts a double to 22 characters, so use the uncast column, less the zero bytes of UTF-16 or 32.
                value = text(cells[first]).replace("\0", "").getBytes(ISO_8859_1);
            }
            boolean user = key.startsWith("@");
            ColumnDefinition column = rows.columns().get(first);
            byte[] shown = value != null ? value : sample(column);
            String literal = literal(user, column, shown, text(cells[first + 2]), text(cells[first + 3]));
            values.put(key, value != null ? literal : user ? Settings.nullLike(literal) : "NULL");
        }
        return values;
    }

    private static byte[] sample(ColumnDefinition column) {
        return FieldType.isStringOrBlob(column.type()) ? new byte[0] : new byte[] {'0'};
    }

    private static String literal(
            boolean user, ColumnDefinition column, byte[] value, String charset, String collation) {
        String text = text(value);
        if (FieldType.isInteger(column.type())) {
            return user && column.isUnsigned() ? "CAST(" + text + " AS UNSIGNED)" : text;
        }
        if (column.type() == FieldType.NEWDECIMAL) {
            return text.contains(".") ? text : "CAST(" + text + " AS DECIMAL(65))";
        }
        if (column.type() == FieldType.DOUBLE) {
            return text.contains("e") ? text : text + "e0";
        }
        return !user && PLAIN.matcher(text).matches()
                ? Settings.quote(text)
                : "_%s %s COLLATE `%s`".formatted(charset, Literals.hex(value), collation);
    }

    private static String text(byte @Nullable [] cell) {
        return new String(requireNonNull(cell), ISO_8859_1);
    }
}
