package io.shardgate.proxy.cluster.jdbc;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendConnection;
import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.proxy.mysql.client.ServerThread;
import io.shardgate.proxy.mysql.net.Transport;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Opens control connections, with settings that no global value and no {@code init_connect} changes. */
final class ControlConnector {
    /** Connector/J applies these settings before it reads sql_mode, which decides how it escapes strings. */
    private static final String FOR_THE_DRIVER = "sql_mode=" + ControlPools.SQL_MODE
            + ",sql_select_limit=18446744073709551615,max_join_size=18446744073709551615,autocommit=1";

    /**
     * Control queries must neither read uncommitted rows nor take gap locks, and must get AUTO_INCREMENT values
     * uncached. No setting here needs a privilege, so that {@code check} can connect and report missing privileges.
     */
    private static final String SETTINGS = """
            SET time_zone = ?, @@session.transaction_isolation = 'READ-COMMITTED', @@session.transaction_read_only = 0,
              completion_type = 0, sql_safe_updates = 0, sql_auto_is_null = 0, sql_quote_show_create = 1,
              max_execution_time = 0, div_precision_increment = 4, explicit_defaults_for_timestamp = 1,
              foreign_key_checks = 1, unique_checks = 1, default_storage_engine = InnoDB, lc_messages = en_US,
              information_schema_stats_expiry = 0,
              /*!80030 show_gipk_in_create_table_and_information_schema = 1, */
              wait_timeout = CAST(GREATEST(@@global.wait_timeout, %d) AS UNSIGNED)""".formatted(BackendConnection.LEAST_WAIT_TIMEOUT_SECONDS);

    private final TrustStores trustStores = new TrustStores();
    private final Map<Server, Map<Connection, ServerThread>> opened = new ConcurrentHashMap<>();
    private final Map<Server, Set<ServerThread>> orphans = new ConcurrentHashMap<>();

    /**
     * The global time zone of the first server reached. Client sessions start with this zone, and SHOW CREATE TABLE must
     * print TIMESTAMP defaults in the same zone.
     */
    private final AtomicReference<@Nullable String> timeZone = new AtomicReference<>();

    /** {@code timeout} limits the login, and each later statement. */
    Connection connect(Server server, Duration timeout) throws SQLException {
        return connect(server, timeout, "");
    }

    /** Opens a connection that a fence of this member finds and kills. */
    Connection connect(Server server, Duration timeout, MemberGate gate) throws SQLException {
        long member = gate.enter(server);
        Connection connection = connect(server, timeout, "," + MemberGate.ATTRIBUTE + ":" + member);
        try {
            Jdbc.execute(
                    connection, "DO GET_LOCK(CONCAT('" + MemberGate.lockPrefix(member) + "', CONNECTION_ID()), 0)");
            gate.pass(connection, member);
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    private Connection connect(Server server, Duration timeout, String attributes) throws SQLException {
        Transport.requireOffEventLoop("a JDBC login");
        Connection connection = logIn(server, timeout, attributes);
        try {
            DatabaseMetaData product = connection.getMetaData();
            // Older servers reject these settings, but must connect to be refused by version, or to be imported.
            if (product.getDatabaseMajorVersion() >= 8
                    && !product.getDatabaseProductVersion().contains("MariaDB")) {
                setUp(server, connection);
            }
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    /** Server threads that may have outlived their closed connections. The caller kills them and removes them from the set. */
    Set<ServerThread> orphans(Server server) throws SQLException {
        Set<ServerThread> found = orphans.computeIfAbsent(server, absent -> ConcurrentHashMap.newKeySet());
        Map<Connection, ServerThread> threads = openedTo(server);
        for (Map.Entry<Connection, ServerThread> entry : Map.copyOf(threads).entrySet()) {
            if (entry.getKey().isClosed()) {
                found.add(entry.getValue());
                threads.remove(entry.getKey());
            }
        }
        return found;
    }

    boolean trustsOutdatedCertificates() {
        return trustStores.isOutdated();
    }

    /** Sets the time zone of new connections, and returns whether it has changed. */
    boolean changeTimeZone(String zone) {
        return !zone.equals(timeZone.getAndSet(zone));
    }

    private void setUp(Server server, Connection connection) throws SQLException {
        if (timeZone.get() == null) {
            timeZone.compareAndSet(null, Jdbc.value(connection, "SELECT @@global.time_zone"));
        }
        Jdbc.update(connection, SETTINGS, List.of(String.valueOf(timeZone.get())));
        String run = ServerThreads.runOf(connection);
        long id = connection.unwrap(JdbcConnection.class).getSession().getThreadId();
        openedTo(server).put(connection, new ServerThread(run, id));
    }

    private Map<Connection, ServerThread> openedTo(Server server) {
        return opened.computeIfAbsent(server, absent -> new ConcurrentHashMap<>());
    }

    private Connection logIn(Server server, Duration timeout, String attributes) throws SQLException {
        BackendTls tls = server.tls();
        Properties driver = new Properties();
        driver.setProperty("user", server.user());
        driver.setProperty("password", server.password());
        driver.setProperty("connectTimeout", Long.toString(timeout.toMillis()));
        // A frozen server accepts connections and then sends nothing, so the handshake needs a timeout too.
        driver.setProperty("socketTimeout", Long.toString(timeout.toMillis()));
        driver.setProperty("connectionAttributes", "program_name:shardgate-control" + attributes);
        driver.setProperty("connectionCollation", "utf8mb4_0900_ai_ci");
        driver.setProperty("sessionVariables", FOR_THE_DRIVER);
        driver.setProperty("sslMode", tls.mode().name());
        driver.setProperty(
                "allowPublicKeyRetrieval",
                Boolean.toString(BackendTls.isLoopback(server.address().host())));
        Path key = tls.serverPublicKey();
        if (key != null) {
            driver.setProperty("serverRSAPublicKeyFile", key.toString());
        }
        Path authority = tls.certificateAuthority();
        if (authority != null) {
            trustStores.trust(authority, driver);
        }
        try {
            return DriverManager.getConnection("jdbc:mysql://" + server.address() + "/", driver);
        } catch (SQLException e) {
            throw Jdbc.reason(e).contains("Public Key Retrieval") ? new SQLException(BackendTls.KEY_UNVERIFIED) : e;
        }
    }
}
