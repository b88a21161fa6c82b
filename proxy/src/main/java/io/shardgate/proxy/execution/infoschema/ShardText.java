package io.shardgate.proxy.execution.infoschema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Runs the proxy's small queries on a session's connection, overriding its sql_select_limit and result charset. */
public final class ShardText {
    private static final Map<String, String> READABLE = Map.of(
            Settings.RESULTS_CHARSET,
            Settings.FRESH.get(Settings.RESULTS_CHARSET).orElseThrow(),
            "sql_select_limit",
            "DEFAULT");

    private ShardText() {}

    /** Each row is a map from upper-case column name to value. NULLs are left out. */
    public static List<Map<String, String>> query(ShardConnection connection, String sql) {
        Settings own = connection.settings();
        connection.use(own.with(READABLE)).send(sql);
        Reply.Rows rows = connection.readRows();
        List<String> names =
                Lists.map(rows.columns(), column -> new String(column.name(), UTF_8).toUpperCase(Locale.ROOT));
        List<Map<String, String>> result = new ArrayList<>();
        rows.forEach(false, cells -> {
            Map<String, String> values = new HashMap<>();
            for (int index = 0; index < cells.length; index++) {
                if (cells[index] != null) {
                    values.put(names.get(index), new String(cells[index], UTF_8));
                }
            }
            result.add(values);
        });
        connection.use(own);
        return result;
    }

    /** A cell that is never NULL. */
    public static String cell(Map<String, String> row, String column) {
        return requireNonNull(row.get(column), column);
    }

    public static String literal(String text) {
        return Literals.string(text.getBytes(UTF_8), "utf8mb4");
    }
}
