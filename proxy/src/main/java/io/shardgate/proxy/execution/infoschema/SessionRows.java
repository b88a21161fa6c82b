package io.shardgate.proxy.execution.infoschema;

import io.netty.handler.ssl.CipherSuiteConverter;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.session.state.SessionLiterals;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.plan.SessionItem;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import javax.net.ssl.SSLSession;

/** The process list, variables and status, which describe the proxy's sessions rather than the shards'. */
record SessionRows(Clients clients, SessionState session) {
    private static final int LONGEST_INFO = 65_535;

    /** A user sees its own connections only, as without the PROCESS privilege. */
    List<Map<String, String>> processes() {
        String user = session.client().user();
        return clients.all()
                .filter(activity -> activity.session().client().user().equals(user))
                .sorted(Comparator.comparingInt(
                        activity -> activity.session().client().connectionId()))
                .map(SessionRows::process)
                .toList();
    }

    private static Map<String, String> process(Activity activity) {
        ClientInfo client = activity.session().client();
        Optional<String> text = activity.text();
        Map<String, String> row = new HashMap<>(Map.of(
                "ID", Integer.toString(client.connectionId()),
                "USER", client.user(),
                "HOST", client.host(),
                "COMMAND", text.isPresent() ? "Query" : "Sleep",
                "TIME", Long.toString(activity.age().toSeconds()),
                "STATE", text.isPresent() ? "executing" : ""));
        activity.session().valueOf(SessionItem.DATABASE).ifPresent(keyspace -> row.put("DB", keyspace));
        // The column is utf8mb3.
        text.map(sql -> sql.replaceAll("[^\\x{0}-\\x{FFFF}]", "?"))
                .ifPresent(sql -> row.put("INFO", sql.substring(0, Math.min(sql.length(), LONGEST_INFO))));
        return row;
    }

    List<Map<String, String>> variables(ShardConnection connection, boolean global, Filters filters) {
        Settings settings = session.settings();
        Map<String, String> values = new TreeMap<>();
        String sql =
                "SHOW %s VARIABLES WHERE %s".formatted(global ? "GLOBAL" : "SESSION", filters.sql("VARIABLE_NAME"));
        ShardText.query(connection, sql)
                .forEach(row -> values.put(ShardText.cell(row, "VARIABLE_NAME"), row.getOrDefault("VALUE", "")));
        SessionItem.variables().forEach((name, item) -> {
            if (!global || item == SessionItem.GTID_MODE) {
                String value = session.valueOf(item).orElse("");
                values.put(name, SessionLiterals.isFlag(item) ? onOrOff(value) : value);
            }
        });
        if (!global) {
            // ShardText overrides these two variables for its query, so the session's values are put back.
            values.put(
                    Settings.RESULTS_CHARSET,
                    settings.resultCollation()
                            .map(collation -> collation.charset().mysqlName())
                            .or(() -> settings.plain(Settings.RESULTS_CHARSET).filter("binary"::equals))
                            .orElse(""));
            settings.plain("sql_select_limit").ifPresent(limit -> values.put("sql_select_limit", limit));
        }
        return rows(values);
    }

    private static String onOrOff(String digit) {
        return digit.equals("1") ? "ON" : "OFF";
    }

    /** The proxy opens no tables, so the status variables about tables come from the connection's server. */
    List<Map<String, String>> status(ShardConnection connection, boolean global) {
        Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        ShardText.query(
                        connection,
                        "SHOW GLOBAL STATUS WHERE Variable_name IN ('Flush_commands', 'Open_tables', 'Opened_tables')")
                .forEach(row -> values.put(ShardText.cell(row, "VARIABLE_NAME"), ShardText.cell(row, "VALUE")));
        clients.status().forEach((name, figure) -> values.put(name, figure.toString()));
        if (!global) {
            clients.statusOf(session).forEach((name, figure) -> values.put(name, figure.toString()));
        }
        SSLSession tls = session.client().connection().tlsSession();
        values.put("Ssl_cipher", tls == null ? "" : inOpenSslSpelling(tls.getCipherSuite()));
        values.put("Ssl_version", tls == null ? "" : tls.getProtocol());
        return rows(values);
    }

    /** MySQL shows OpenSSL's names of cipher suites. Those of TLS 1.3 are the same as Java's. */
    private static String inOpenSslSpelling(String suite) {
        return suite.contains("_WITH_")
                ? Objects.requireNonNullElse(CipherSuiteConverter.toOpenSsl(suite, false), suite)
                : suite;
    }

    private static List<Map<String, String>> rows(Map<String, String> values) {
        return values.entrySet().stream()
                .map(entry -> Map.of("VARIABLE_NAME", entry.getKey(), "VARIABLE_VALUE", entry.getValue()))
                .toList();
    }
}
