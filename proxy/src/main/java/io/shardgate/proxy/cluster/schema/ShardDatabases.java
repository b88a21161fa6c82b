package io.shardgate.proxy.cluster.schema;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.sidecar.SidecarSchema;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the shard and sidecar databases that a server lacks, the first time that the server answers. */
public final class ShardDatabases {
    private static final Logger LOG = LoggerFactory.getLogger(ShardDatabases.class);

    private final Topology topology;
    private final Set<Server> complete = ConcurrentHashMap.newKeySet();

    public ShardDatabases(Topology topology) {
        this.topology = topology;
    }

    /** The server's shard databases and the sidecar database. */
    static List<String> neededOn(Server server, Topology topology) {
        return Lists.concat(topology.databasesOn(server), List.of(Topology.OWN_DATABASE));
    }

    public static boolean exists(Connection connection, String database) throws SQLException {
        return !Jdbc.firstColumn(
                        connection, "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?", database)
                .isEmpty();
    }

    public static void createSidecar(Connection connection) throws SQLException {
        if (!exists(connection, Topology.OWN_DATABASE)) {
            Jdbc.execute(connection, "CREATE DATABASE IF NOT EXISTS " + Topology.OWN_DATABASE);
        }
    }

    public boolean isComplete(Server server) {
        return complete.contains(server);
    }

    public void createMissing(Server server, Connection connection) throws SQLException {
        for (String database : neededOn(server, topology)) {
            // Checking first keeps no-op DDL out of the binary log, and works on a read-only server.
            if (!exists(connection, database)) {
                Jdbc.execute(connection, "CREATE DATABASE IF NOT EXISTS " + SqlTemplate.quote(database));
                LOG.info("Created database {} on {}", database, server.address());
            }
        }
        SidecarSchema.migrate(connection);
        complete.add(server);
    }
}
