package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.VariableCapture;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.Dialect;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A SET_VAR hint applies only to the query that carries it. A statement on several shards sends many queries, so its
 * hints become session settings while it runs.
 */
public final class HintedSettings {
    /** The variables that a hint can set and that can change a statement's outcome. */
    private static final Set<String> DECISIVE = Set.of(
            "auto_increment_increment",
            "auto_increment_offset",
            "cte_max_recursion_depth",
            "div_precision_increment",
            "foreign_key_checks",
            "group_concat_max_len",
            "max_points_in_geometry",
            "max_sort_length",
            Settings.SQL_MODE,
            "sql_safe_updates",
            "sql_select_limit",
            "time_zone",
            Settings.TIMESTAMP,
            "unique_checks",
            "windowing_use_high_precision");

    /** These can't be session settings, as the proxy can't carry them from one connection to another. */
    private static final Set<String> ONLY_ON_ONE_SHARD = Set.of("insert_id", "sql_auto_is_null");

    private HintedSettings() {}

    public static OkPacket apply(Planning.Planned planned, Function<Planning.Planned, OkPacket> statement) {
        Map<String, String> hints = planned.shard() == null ? decisiveHints(planned) : Map.of();
        if (hints.isEmpty()) {
            return statement.apply(planned);
        }
        StatementContext context = planned.context();
        SessionState session = context.session();
        Dialect dialect = session.dialect();
        Map<String, String> before = hints.keySet().stream()
                .collect(Collectors.toMap(
                        name -> name, name -> session.settings().get(name).orElse("DEFAULT")));
        session.setSettings(session.settings().with(values(context, hints)));
        try {
            if (!session.dialect().equals(dialect)) {
                throw ErrorCode.UNSUPPORTED.error(
                        "a SET_VAR hint across shards whose sql_mode changes how SQL is read");
            }
            return statement.apply(Planning.plan(context));
        } finally {
            session.setSettings(session.settings().with(before));
        }
    }

    private static Map<String, String> decisiveHints(Planning.Planned planned) {
        Map<String, String> hints = new HashMap<>(planned.routed().accessed().settingHints());
        for (String name : hints.keySet()) {
            if (ONLY_ON_ONE_SHARD.contains(name)) {
                throw ErrorCode.UNSUPPORTED.error("SET_VAR(" + name + ") across shards");
            }
        }
        hints.keySet().retainAll(DECISIVE);
        return hints;
    }

    /** Has MySQL convert the values, since it ignores a hint whose value is invalid. */
    private static Map<String, String> values(StatementContext context, Map<String, String> hints) {
        ShardConnection connection = context.borrowAny();
        Map<String, String> values = new HashMap<>();
        hints.keySet().stream()
                .collect(Collectors.groupingBy(hints::get))
                .forEach((comment, names) -> values.putAll(VariableCapture.readUnder(comment, connection, names)));
        // MySQL keeps a hinted timestamp after the query, so the connection's known settings must include it.
        connection.use(connection.settings().with(values)).flush();
        return values;
    }
}
