package io.shardgate.proxy.control;

import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A table in the proxy's own database, created where it is first needed. */
final class OwnTable {
    private final String name;
    private final String columns;
    private final Set<Server> created = ConcurrentHashMap.newKeySet();

    OwnTable(String name, String columns) {
        this.name = Topology.OWN_DATABASE + "." + name;
        this.columns = columns;
    }

    void ensure(Server server, Connection connection) throws SQLException {
        if (!created.contains(server)) {
            Jdbc.execute(connection, "CREATE TABLE IF NOT EXISTS " + name + " (" + columns + ") ENGINE = InnoDB");
            created.add(server);
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
