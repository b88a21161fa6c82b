package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A database on a server. */
record DatabaseAddress(Server server, String database) {
    private static final String BASE_TABLES =
            " FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_TYPE = 'BASE TABLE'";

    static DatabaseAddress of(Topology topology, Shard shard) {
        return new DatabaseAddress(topology.primary(shard), topology.database(shard));
    }

    /** The databases of the keyspace's shards. */
    static List<DatabaseAddress> of(Topology topology, String keyspace) {
        return topology.locations().keySet().stream()
                .filter(shard -> shard.keyspace().equals(keyspace))
                .map(shard -> of(topology, shard))
                .toList();
    }

    List<String> tables(ControlPools pools) throws SQLException {
        return pools.call(
                server,
                connection ->
                        Jdbc.firstColumn(connection, "SELECT TABLE_NAME" + BASE_TABLES + " ORDER BY 1", database));
    }

    /** Uncommitted rows count too. */
    boolean hasRows(ControlPools pools, String table) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
            return !Jdbc.firstColumn(connection, "SELECT 1 FROM " + nameOf(table) + " LIMIT 1")
                    .isEmpty();
        }
    }

    boolean hasRows(ControlPools pools) throws SQLException {
        for (String table : tables(pools)) {
            if (hasRows(pools, table)) {
                return true;
            }
        }
        return false;
    }

    /** When each table was created, in seconds since 1970. */
    Map<String, Long> creationTimes(ControlPools pools) throws SQLException {
        String sql = "SELECT TABLE_NAME, UNIX_TIMESTAMP(CREATE_TIME)" + BASE_TABLES;
        Jdbc.RowReader<Map.Entry<String, Long>> reader = row -> Map.entry(row.getString(1), row.getLong(2));
        return pools.call(server, connection -> Jdbc.query(connection, sql, List.of(database), reader)).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    String nameOf(String table) {
        return SqlTemplate.quote(database, table);
    }

    @Override
    public String toString() {
        return "database " + database + " on " + server.address();
    }
}
