package io.shardgate.proxy.cluster.placement;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.PLACEMENTS;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The table on each primary that records the {@link Placement} of its databases. docs/operations.md has the format. */
final class PlacementTable {
    private PlacementTable() {}

    private record Line(String database, String table, String placement, String databases) {}

    /** Keyed by database name. */
    static Map<String, Placement> read(Connection connection) throws SQLException {
        List<Line> lines = PLACEMENTS.read(
                connection,
                "SELECT shard_database, table_name, placement, keyspace_databases FROM " + PLACEMENTS,
                List.of(),
                row -> new Line(
                        new String(row.getBytes(1), UTF_8),
                        new String(row.getBytes(2), UTF_8),
                        row.getString(3),
                        row.getString(4)));
        return lines.stream()
                .collect(Collectors.groupingBy(
                        Line::database, Collectors.collectingAndThen(Collectors.toList(), PlacementTable::placement)));
    }

    static void write(Connection connection, String database, Placement placement) throws SQLException {
        // The pool rolls back and restores autocommit when the connection is given back.
        connection.setAutoCommit(false);
        PLACEMENTS.write(connection, "DELETE FROM " + PLACEMENTS + " WHERE shard_database = ?", List.of(database));
        for (Map.Entry<String, String> table : new TreeMap<>(placement.tables()).entrySet()) {
            String databases =
                    table.getKey().equals(Placement.UNLISTED) ? String.join("\n", placement.databases()) : "";
            Jdbc.update(
                    connection,
                    "REPLACE INTO " + PLACEMENTS + " VALUES (?, ?, ?, ?)",
                    List.of(database, table.getKey(), table.getValue(), databases));
        }
        connection.setAutoCommit(true);
    }

    private static Placement placement(List<Line> lines) {
        return new Placement(
                lines.stream().collect(Collectors.toMap(Line::table, Line::placement)),
                lines.stream().flatMap(line -> line.databases().lines()).toList());
    }
}
