package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Identifies a MySQL server, whichever address it is reached by.
 *
 * @param home host name, port and data directory, which differ on a clone that has kept the {@code server_uuid}
 */
record ServerIdentity(String uuid, String home) {
    static ServerIdentity of(Connection connection) throws SQLException {
        return Jdbc.firstRow(
                connection,
                "SELECT @@server_uuid, CONCAT_WS(' ', @@hostname, @@port, @@datadir)",
                row -> new ServerIdentity(row.getString(1), row.getString(2)));
    }
}
