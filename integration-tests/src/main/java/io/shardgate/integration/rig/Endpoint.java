package io.shardgate.integration.rig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** An account on something that speaks the MySQL protocol. */
public record Endpoint(String host, int port, String user, String password) {
    public static final String LOOPBACK = "127.0.0.1";

    private static final int FIRST_PORT = 16_000;
    private static final int PORTS = 16_000;
    private static final AtomicInteger TRIED =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(PORTS));

    /** Below the system's own range, from which an outgoing connection could take the port before it is used. */
    public static int freePort() {
        return IntStream.generate(() -> FIRST_PORT + TRIED.getAndIncrement() % PORTS)
                .limit(PORTS)
                .filter(Endpoint::isFree)
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return probe.isBound();
        } catch (IOException taken) {
            return false;
        }
    }

    public String address() {
        return host + ":" + port;
    }

    public Endpoint as(String otherUser, String otherPassword) {
        return new Endpoint(host, port, otherUser, otherPassword);
    }

    /**
     * Connects with Connector/J, without TLS unless an option asks for it.
     *
     * @param database empty for none
     * @param options connection properties, each as {@code name=value}
     */
    public Connection connect(String database, String... options) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("user", user);
        properties.setProperty("password", password);
        properties.setProperty("sslMode", "DISABLED");
        properties.setProperty("allowPublicKeyRetrieval", "true");
        properties.setProperty("connectTimeout", "10000");
        properties.setProperty("socketTimeout", "60000");
        for (String option : options) {
            String[] nameAndValue = option.split("=", 2);
            properties.setProperty(nameAndValue[0], nameAndValue[1]);
        }
        return DriverManager.getConnection("jdbc:mysql://" + address() + "/" + database, properties);
    }

    /** Runs the statements in order on a new connection. */
    public void execute(String database, String... statements) {
        try (Connection connection = connect(database);
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(address() + ": " + e.getMessage(), e);
        }
    }

    /** The first column of a query's rows, read on a new connection. */
    public List<String> column(String database, String sql) {
        try (Connection connection = connect(database);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(Objects.requireNonNullElse(rows.getString(1), "NULL"));
            }
            return values;
        } catch (SQLException e) {
            throw new IllegalStateException(address() + ": " + e.getMessage(), e);
        }
    }

    public boolean acceptsLogin() {
        try (Connection connection = connect("")) {
            return connection.isValid(10);
        } catch (SQLException e) {
            return false;
        }
    }

    @Override
    public String toString() {
        return user + "@" + address();
    }
}
