package io.shardgate.proxy.execution.infoschema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns rows held in the proxy into a JSON_TABLE query that returns them with the right column types. */
final class InlineRows {
    private InlineRows() {}

    /** {@code type} is as in a column's definition, with its collation. */
    record Column(String name, String type) {}

    static String query(List<Column> columns, List<Map<String, String>> rows) {
        String json = rows.stream()
                .map(row -> columns.stream()
                        .map(column -> json(row.get(column.name()), column))
                        .collect(Collectors.joining(",", "[", "]")))
                .collect(Collectors.joining(",", "[", "]"));
        StringJoiner definitions = new StringJoiner(", ");
        for (int index = 0; index < columns.size(); index++) {
            Column column = columns.get(index);
            definitions.add(
                    "%s %s PATH _utf8mb4'$[%s]'".formatted(SqlTemplate.quote(column.name()), column.type(), index));
        }
        // The LIMIT makes MySQL materialize the rows once, in a table that it can index.
        return "SELECT * FROM JSON_TABLE(_utf8mb4 %s, _utf8mb4'$[*]' COLUMNS (%s)) AS `rows` %s"
                .formatted(Literals.hex(json.getBytes(UTF_8)), definitions, SqlTemplate.NO_LIMIT);
    }

    private static String json(@Nullable String cell, Column column) {
        if (cell == null || column.type().equals("json")) {
            return String.valueOf(cell);
        }
        StringBuilder quoted = new StringBuilder("\"");
        for (int index = 0; index < cell.length(); index++) {
            char character = cell.charAt(index);
            if (character < ' ' || character == '"' || character == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits(character));
            } else {
                quoted.append(character);
            }
        }
        return quoted.append('"').toString();
    }
}
