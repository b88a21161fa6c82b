package io.shardgate.proxy.control;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One small JDBC pool for each server, opened at its first use. Clients' statements never travel on these. */
public final class ControlPools implements AutoCloseable {
    /** What every control connection runs under. Whoever changes it sets it back to this. */
    static final String SQL_MODE = "'STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION'";

    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(2);

    private final Config.Control settings;
    private final Gate gate;
    private final Map<Server, LazyPool> pools = new ConcurrentHashMap<>();
    private final Map<Server, String> unreachable = new ConcurrentHashMap<>();
    private final TrustStores trustStores = new TrustStores();
    private volatile boolean closed;

    /** Throws if a server must not be used. */
    public interface Gate {
        void pass(Server server) throws SQLException;
    }

    public ControlPools(Config.Control settings) {
        this(settings, server -> {});
    }

    public ControlPools(Config.Control settings, Gate gate) {
        this.settings = settings;
        this.gate = gate;
    }

    /** Borrows a connection with no database selected. Closing it gives it back. */
    public Connection connect(Server server) throws SQLException {
        String outage = unreachable.get(server);
        if (outage != null) {
            // HikariCP would make every caller wait out its timeout, and with it whoever waits for that caller.
            throw new SQLException(outage);
        }
        gate.pass(server);
        Connection connection =
                pools.computeIfAbsent(server, LazyPool::new).open().getConnection();
        connection.setNetworkTimeout(
                Runnable::run, (int) settings.queryTimeout().toMillis());
        return connection;
    }

    /** A connection outside the pool, on which the login and each statement may take this long. */
    Connection connectUnpooled(Server server, Duration timeout) throws SQLException {
        HikariConfig pool = configure(server);
        pool.addDataSourceProperty("connectTimeout", milliseconds(timeout));
        pool.addDataSourceProperty("socketTimeout", milliseconds(timeout));
        return DriverManager.getConnection(pool.getJdbcUrl(), pool.getDataSourceProperties());
    }

    void markUnreachable(Server server, String reason) {
        unreachable.put(server, reason);
    }

    void markReachable(Server server) {
        unreachable.remove(server);
    }

    public int borrowed() {
        return pools.values().stream()
                .map(pool -> pool.source)
                .filter(Objects::nonNull)
                .mapToInt(source -> source.getHikariPoolMXBean().getActiveConnections())
                .sum();
    }

    @Override
    public void close() {
        closed = true;
        pools.values().forEach(LazyPool::close);
    }

    private HikariConfig configure(Server server) throws SQLException {
        HikariConfig pool = new HikariConfig();
        pool.setPoolName("control-" + server.address());
        pool.setDriverClassName(com.mysql.cj.jdbc.Driver.class.getName());
        pool.setJdbcUrl("jdbc:mysql://" + server.address() + "/");
        pool.addDataSourceProperty("user", server.user());
        pool.addDataSourceProperty("password", server.password());
        pool.setMaximumPoolSize(settings.connections());
        pool.setMinimumIdle(0);
        // Whatever the server's default, our own work must see no uncommitted rows and lock no gaps.
        pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
        // HikariCP's own first attempt sleeps for a second when it fails.
        pool.setInitializationFailTimeout(-1);
        pool.setIdleTimeout(IDLE_TIMEOUT.toMillis());
        pool.setConnectionTimeout(settings.connectTimeout().toMillis());
        pool.setValidationTimeout(settings.connectTimeout().toMillis());
        pool.addDataSourceProperty("connectTimeout", milliseconds(settings.connectTimeout()));
        // A frozen server accepts connections and then says nothing, so the greeting gets the shorter time too.
        pool.addDataSourceProperty("socketTimeout", milliseconds(settings.connectTimeout()));
        pool.addDataSourceProperty("connectionAttributes", "program_name:shardgate-control");
        pool.addDataSourceProperty("allowPublicKeyRetrieval", "true");
        pool.addDataSourceProperty("sslMode", server.tls().mode().name());
        Path authority = server.tls().certificateAuthority();
        if (authority != null) {
            trustStores.trust(authority, pool.getDataSourceProperties());
        }
        return pool;
    }

    private static String milliseconds(Duration duration) {
        return Long.toString(duration.toMillis());
    }

    /** Opening makes one connection attempt, so a server that is down fails at once and with the real cause. */
    private final class LazyPool {
        private final Server server;
        private volatile @Nullable HikariDataSource source;

        LazyPool(Server server) {
            this.server = server;
        }

        HikariDataSource open() throws SQLException {
            HikariDataSource opened = source;
            if (opened != null) {
                return opened;
            }
            HikariConfig pool = configure(server);
            // Outside the lock, so that nobody queues behind another's attempt on a silent server.
            DriverManager.getConnection(pool.getJdbcUrl(), pool.getDataSourceProperties())
                    .close();
            return keep(new HikariDataSource(pool));
        }

        private synchronized HikariDataSource keep(HikariDataSource opened) {
            if (source != null) {
                opened.close();
                return source;
            }
            if (closed) {
                opened.close();
            }
            source = opened;
            return opened;
        }

        synchronized void close() {
            if (source != null) {
                source.close();
            }
        }
    }
}
