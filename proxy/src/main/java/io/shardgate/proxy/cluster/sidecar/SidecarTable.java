package io.shardgate.proxy.cluster.sidecar;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A table in the proxy's own database, created where it is first needed. */
public final class SidecarTable {
    private final String name;
    private final String columns;
    private final Set<Server> created = ConcurrentHashMap.newKeySet();

    public SidecarTable(String name, String columns) {
        this.name = name;
        this.columns = columns;
    }

    void ensure(Server server, Connection connection) throws SQLException {
        if (!created.contains(server)) {
            createIfMissing(connection);
            created.add(server);
        }
    }

    /** For a table that has turned out to be missing. */
    void forget(Server server) {
        created.remove(server);
    }

    /** Looking first spares the binary log, and works on a server that is read-only. */
    public void createIfMissing(Connection connection) throws SQLException {
        String lookUp = "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";
        if (Jdbc.firstColumn(connection, lookUp, Topology.OWN_DATABASE, name).isEmpty()) {
            Jdbc.execute(connection, "CREATE TABLE IF NOT EXISTS " + this + " (" + columns + ") ENGINE = InnoDB");
        }
    }

    @Override
    public String toString() {
        return Topology.OWN_DATABASE + "." + name;
    }
}
