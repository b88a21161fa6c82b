package io.shardgate.proxy.execution.rows;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Defines and drops the temporary tables that receive moved rows. */
public final class IntermediateTable {
    private static final String ROW_NUMBER = "_shardgate_row";

    private IntermediateTable() {}

    /** Queues the CREATE on the connection, which is left with the settings for loading. All columns must have types. */
    public static void create(ShardConnection connection, CopyLayout layout) {
        connection.use(ExactValues.forLoading(connection.settings()));
        dropBeforeAndAfter(connection, layout.table());
        connection.enqueue(definition(layout));
    }

    /** Queues a DROP now, as a restarted statement finds the table of its first attempt, and one at the statement's end. */
    public static void dropBeforeAndAfter(ShardConnection connection, String table) {
        String drop = "DROP TEMPORARY TABLE IF EXISTS " + table;
        connection.enqueue(drop);
        connection.atStatementEnd(drop);
    }

    private static String definition(CopyLayout layout) {
        List<String> parts = new ArrayList<>(Lists.map(WideRows.fitted(layout), IntermediateTable::column));
        layout.indexes().forEach(index -> parts.add(index(index)));
        // sql_require_primary_key may be on, and every table needs a visible column.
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
            // information_schema shows a character beyond U+FFFF in a member as a question mark.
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
