package io.shardgate.proxy.cluster.home;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.sidecar.SidecarTable;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * A table on the home with a row for each named object of a keyspace. Every write is one autocommit statement, so a
 * proxy that freezes holds no lock.
 *
 * <p>Earlier releases kept these rows on the server of the keyspace's first shard, keyed by that shard's database.
 */
public final class KeyspaceTable {
    private final Home home;
    private final Topology topology;
    private final ControlPools pools;
    private final Definition definition;
    private final Set<String> moved = ConcurrentHashMap.newKeySet();

    /**
     * A table and its predecessor.
     *
     * @param earlier the table of earlier releases
     * @param columns the columns to keep from that table, the object's name first
     */
    public record Definition(SidecarTable table, SidecarTable earlier, List<String> columns) {}

    public KeyspaceTable(Definition definition, Home home, Topology topology, ControlPools pools) {
        this.definition = definition;
        this.home = home;
        this.topology = topology;
        this.pools = pools;
    }

    public <T> List<T> readAll(String items, Jdbc.RowReader<T> reader) {
        return select(items, " WHERE cluster_id = ?", List.of(Long.toString(home.cluster())), reader);
    }

    public <T> Optional<T> read(String keyspace, String name, String items, Jdbc.RowReader<T> reader) {
        return select(items, whereKey(), key(keyspace, name), reader).stream().findFirst();
    }

    /** Does nothing if the row exists. The values start with the object's name. */
    public void insert(String keyspace, List<String> columns, List<String> values) {
        write(
                "INSERT IGNORE INTO %s (cluster_id, keyspace_name, %s) VALUES (?, ?%s)"
                        .formatted(definition.table(), String.join(", ", columns), ", ?".repeat(values.size())),
                concat(List.of(Long.toString(home.cluster()), keyspace), values));
    }

    /** Whether the row exists and meets the condition. Only the assignments have parameters. */
    public boolean update(String keyspace, String name, String assignments, List<String> values, String condition) {
        String sql = "UPDATE " + definition.table() + " SET " + assignments + whereKey() + " AND " + condition;
        return write(sql, concat(values, key(keyspace, name))) > 0;
    }

    /**
     * Moves the keyspace's rows of earlier releases to the home, unless that has been done. The rows are copied before
     * they are deleted, and a copy never replaces a row. So proxies may do this together, and may die at any step.
     */
    public void moveEarlierRows(String keyspace) {
        if (moved.contains(keyspace)) {
            return;
        }
        Shard first =
                topology.vschema().keyspace(keyspace).orElseThrow().shards().getFirst();
        Topology.Location location = topology.location(first);
        List<String> columns = definition.columns();
        String from = " FROM " + definition.earlier() + " WHERE shard_database = ?";
        try (Connection connection = pools.connect(location.primary())) {
            List<List<String>> rows = definition
                    .earlier()
                    .read(
                            connection,
                            "SELECT " + String.join(", ", columns) + from,
                            List.of(location.database()),
                            row -> {
                                List<String> values = new ArrayList<>();
                                for (String column : columns) {
                                    values.add(row.getString(column));
                                }
                                return values;
                            });
            rows.forEach(values -> insert(keyspace, columns, values));
            if (!rows.isEmpty()) {
                definition.earlier().write(connection, "DELETE" + from, List.of(location.database()));
            }
        } catch (SQLException e) {
            throw Jdbc.failure(first, e);
        }
        moved.add(keyspace);
    }

    private <T> List<T> select(String items, String where, List<String> parameters, Jdbc.RowReader<T> reader) {
        SidecarTable table = definition.table();
        return home.call(
                connection -> table.read(connection, "SELECT " + items + " FROM " + table + where, parameters, reader));
    }

    private int write(String sql, List<String> parameters) {
        return home.call(connection -> definition.table().write(connection, sql, parameters));
    }

    private String whereKey() {
        return " WHERE cluster_id = ? AND keyspace_name = ? AND "
                + definition.columns().getFirst() + " = ?";
    }

    private List<String> key(String keyspace, String name) {
        return List.of(Long.toString(home.cluster()), keyspace, name);
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
