package io.shardgate.proxy.execution.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Creates the temporary table of a copy. */
public final class IntermediateTable {
    private static final String ROW_NUMBER = "_shardgate_row";

    private IntermediateTable() {}

    /** Queues its creation on the connection, and its removal at the statement's end. All columns must have types. */
    public static void create(ShardConnection connection, CopyLayout layout) {
        String drop = "DROP TEMPORARY TABLE IF EXISTS " + layout.table();
        connection.use(ExactValues.forLoading(connection.settings()));
        // A statement that starts again meets the tables of its first try.
        connection.enqueue(drop);
        connection.enqueue(definition(layout));
        connection.atStatementEnd(drop);
    }

    /** The start of an INSERT, up to the first row. */
    public static String insertInto(CopyLayout layout) {
        return layout.columns().stream()
                .map(column -> SqlTemplate.quote(column.name()))
                .collect(Collectors.joining(",", "INSERT INTO " + layout.table() + " (", ") VALUES "));
    }

    private static String definition(CopyLayout layout) {
        List<String> parts = new ArrayList<>(
                WideRows.fitted(layout).stream().map(IntermediateTable::column).toList());
        layout.indexes().forEach(index -> parts.add(index(index)));
        // A server may insist on a primary key, and every table needs a visible column.
        boolean hasKey = layout.indexes().stream().anyMatch(IndexSchema::primary);
        boolean hasVisible = layout.columns().stream().anyMatch(column -> !column.invisible());
        if (!hasKey || !hasVisible) {
            parts.add(ROW_NUMBER + " BIGINT" + (hasVisible ? " INVISIBLE" : "")
                    + (hasKey ? "" : " AUTO_INCREMENT PRIMARY KEY"));
        }
        return "CREATE TEMPORARY TABLE " + layout.table() + " (" + String.join(", ", parts) + ") ENGINE = InnoDB";
    }

    /** The column's name and type, as in CREATE TABLE. */
    public static String column(CopyLayout.Column column) {
        ColumnType type = requireNonNull(column.type());
        if (ValueKind.of(type) == ValueKind.ENUMERATED
                && type.definition().contains("?")
                && "utf8mb4".equals(type.charset())) {
            // information_schema shows such a member with a question mark in its place.
            throw ErrorCode.UNSUPPORTED.error(
                    "moving an ENUM or SET between shards whose members hold ? or characters beyond U+FFFF");
        }
        return SqlTemplate.quote(column.name()) + " " + type.definition()
                + (type.collation() == null ? "" : " COLLATE " + SqlTemplate.quote(type.collation()))
                + (column.nullable() ? " NULL" : " NOT NULL")
                + (column.defaultValue() instanceof CopyLayout.Default.Known(String sql) ? " DEFAULT " + sql : "")
                + (column.invisible() ? " INVISIBLE" : "");
    }

    private static String index(IndexSchema index) {
        String parts = index.parts().stream()
                .map(part -> SqlTemplate.quote(requireNonNull(part.column()))
                        + (part.prefixLength() > 0 ? "(" + part.prefixLength() + ")" : "")
                        + (part.descending() ? " DESC" : ""))
                .collect(Collectors.joining(", ", " (", ")"));
        return index.primary()
                ? "PRIMARY KEY" + parts
                : (index.unique() ? "UNIQUE KEY " : "KEY ") + SqlTemplate.quote(index.name()) + parts;
    }
}
