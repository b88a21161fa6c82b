package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.proxy.config.Address;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** Runs set-up statements on a connection of their own, against a server or a proxy on this machine. */
public final class SqlScript {
    private SqlScript() {}

    public static void run(Address address, String user, String password, List<String> statements) throws IOException {
        String url = "jdbc:mysql://" + address + "/?sslMode=DISABLED&allowPublicKeyRetrieval=true&socketTimeout=60000";
        try (Connection connection = DriverManager.getConnection(url, user, password)) {
            for (String statement : statements) {
                Jdbc.execute(connection, statement);
            }
        } catch (SQLException e) {
            throw new IOException(address + ": " + Jdbc.reason(e), e);
        }
    }
}
