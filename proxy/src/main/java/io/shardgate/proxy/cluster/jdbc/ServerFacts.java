package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.proxy.config.Server;
import io.shardgate.routing.support.Lists;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A server's version and global settings.
 *
 * @param isolation as MySQL spells it, such as {@code REPEATABLE-READ}
 * @param timeZone {@code SYSTEM} stands for {@code systemTimeZone}
 */
public record ServerFacts(
        String version,
        String sqlMode,
        String isolation,
        String timeZone,
        String systemTimeZone,
        String collation,
        int waitTimeout,
        int interactiveTimeout,
        int netWriteTimeout,
        long autoIncrementIncrement,
        long autoIncrementOffset,
        int maxSortLength,
        SessionDefaults defaults) {
    private static final Pattern VERSION = Pattern.compile("(\\d+)\\.(\\d+)\\.(\\d+)");

    public static ServerFacts read(Connection connection) throws SQLException {
        String sql = """
                SELECT @@version, @@global.sql_mode,
                       @@global.transaction_isolation, @@global.time_zone, @@system_time_zone,
                       @@global.collation_server, @@global.wait_timeout,
                       @@global.interactive_timeout, @@global.net_write_timeout,
                       @@global.auto_increment_increment, @@global.auto_increment_offset, @@global.max_sort_length
                LIMIT 1""";
        SessionDefaults defaults = SessionDefaults.read(connection);
        return Jdbc.firstRow(
                connection,
                sql,
                row -> new ServerFacts(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getString(5),
                        row.getString(6),
                        row.getInt(7),
                        row.getInt(8),
                        row.getInt(9),
                        row.getLong(10),
                        row.getLong(11),
                        row.getInt(12),
                        defaults));
    }

    /** Why the server's version is unsupported; empty if it is supported. */
    public static Optional<String> unfitness(Connection connection) throws SQLException {
        String version = Jdbc.value(connection, "SELECT @@version");
        return number(version) < 80_030 || version.contains("MariaDB")
                ? Optional.of("its version is " + version + ", but Shardgate needs MySQL 8.0.30 or newer")
                : Optional.empty();
    }

    /** The version as version comments spell it: 80402 for 8.4.2. */
    public int versionNumber() {
        return number(version);
    }

    private static int number(String version) {
        Matcher parts = VERSION.matcher(version);
        if (!parts.lookingAt()) {
            return 0;
        }
        return Integer.parseInt(parts.group(1)) * 10_000
                + Integer.parseInt(parts.group(2)) * 100
                + Integer.parseInt(parts.group(3));
    }

    /** The settings that change answers, which operators expect to be the same everywhere. */
    public Map<String, String> sharedSettings() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("sql_mode", sqlMode);
        settings.put("time_zone", timeZone.equals("SYSTEM") ? "SYSTEM (" + systemTimeZone + ")" : timeZone);
        settings.put("transaction_isolation", isolation);
        settings.put("collation_server", collation);
        settings.put("max_sort_length", Integer.toString(maxSortLength));
        return settings;
    }

    public static List<Finding> differingSettings(Map<Server, ServerFacts> facts) {
        Map<String, Map<String, TreeSet<String>>> serversByValue = new TreeMap<>();
        facts.forEach((server, found) -> found.sharedSettings()
                .forEach((setting, value) -> serversByValue
                        .computeIfAbsent(setting, unused -> new TreeMap<>())
                        .computeIfAbsent(value, unused -> new TreeSet<>())
                        .add(server.address().toString())));
        return serversByValue.entrySet().stream()
                .filter(setting -> setting.getValue().size() > 1)
                .map(setting -> Finding.warning(setting.getKey()
                        + " differs between servers, and all connections get the first one's: "
                        + Lists.join(
                                "; ",
                                setting.getValue().entrySet(),
                                value -> "'" + value.getKey() + "' on " + String.join(", ", value.getValue()))))
                .toList();
    }
}
