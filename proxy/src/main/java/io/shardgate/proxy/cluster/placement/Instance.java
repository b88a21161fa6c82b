package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * A MySQL server as it knows itself, by whatever address it is reached.
 *
 * @param home its host name, port and data directory, which tell it from a copy of its files that kept the uuid
 */
record Instance(String uuid, String home) {
    static Instance of(Connection connection) throws SQLException {
        return Jdbc.query(
                        connection,
                        "SELECT @@server_uuid, CONCAT_WS(' ', @@hostname, @@port, @@datadir)",
                        List.of(),
                        row -> new Instance(row.getString(1), row.getString(2)))
                .getFirst();
    }
}
