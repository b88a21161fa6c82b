package io.shardgate.proxy.cluster.jdbc;

import com.mysql.cj.jdbc.MysqlDataSource;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.Census;
import io.shardgate.proxy.mysql.client.ServerThread;
import io.shardgate.proxy.mysql.net.Transport;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One small JDBC pool for each server, opened at its first use. Clients' statements never use these connections. */
public final class ControlPools implements AutoCloseable {
    /** The sql_mode of control connections. Code that changes it must restore this value. */
    public static final String SQL_MODE = "'STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION'";

    private static final Duration RETRY_INTERVAL = Duration.ofMillis(50);
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(2);

    private final Config.Control settings;
    private final Gate gate;
    private final Map<Server, LazyPool> pools = new ConcurrentHashMap<>();
    private final Map<Server, String> unreachable = new ConcurrentHashMap<>();
    private final ControlConnector connector;
    private volatile @Nullable MemberGate member;
    private volatile boolean closed;

    /** Throws if a server must not be used. */
    public interface Gate {
        void pass(Server server) throws SQLException;

        /** Also throws if this {@linkplain Census#run run} of the server, which a connection has reached, must not be used. */
        default void pass(Server server, String run) throws SQLException {}

        /** Never blocks. The server's run that has passed the gate: null if none has, and empty if the server isn't checked. */
        default @Nullable String passedRun(Server server) {
            return "";
        }
    }

    public interface Work<T> {
        T on(Connection connection) throws SQLException;
    }

    public ControlPools(Config.Control settings) {
        this(settings, server -> {}, List.of(), null);
    }

    /** Shares the running pools of those servers that still have the same settings, certificates and process. */
    public ControlPools(Config.Control settings, Gate gate, List<Server> servers, @Nullable ControlPools running) {
        this.settings = settings;
        this.gate = gate;
        if (running == null || !running.settings.equals(settings) || running.connector.trustsOutdatedCertificates()) {
            connector = new ControlConnector();
            return;
        }
        connector = running.connector;
        running.pools.forEach((server, pool) -> {
            if (servers.contains(server) && Objects.equals(gate.passedRun(server), running.gate.passedRun(server))) {
                pool.users.add(this);
                pools.put(server, pool);
            }
        });
    }

    /** From now on, pooled connections belong to this member, and end when it is fenced. */
    public void belongTo(MemberGate newMember) {
        member = newMember;
    }

    /** Borrows a connection with no database selected. Closing it gives it back. */
    public Connection connect(Server server) throws SQLException {
        Transport.requireOffEventLoop("a JDBC call");
        String outage = unreachable.get(server);
        if (outage != null) {
            // Fail at once: HikariCP would block each caller for the whole connection timeout.
            throw new SQLException(outage);
        }
        gate.pass(server);
        MemberGate current = member;
        LazyPool pool = pools.computeIfAbsent(server, LazyPool::new);
        if (current != null) {
            long id = current.enter(server);
            if (pool.memberId.getAndSet(id) != id) {
                renew(server);
            }
        }
        Connection connection = pool.open().getConnection();
        connection.setNetworkTimeout(
                Runnable::run, (int) settings.queryTimeout().toMillis());
        return connection;
    }

    /** Does the work on a borrowed connection. */
    public <T> T call(Server server, Work<T> work) throws SQLException {
        try (Connection connection = connect(server)) {
            return work.on(connection);
        }
    }

    /** Opens a connection outside the pool. {@code timeout} limits the login, and each later statement. */
    public Connection connectUnpooled(Server server, Duration timeout) throws SQLException {
        return connector.connect(server, timeout);
    }

    /** See {@link ControlConnector#orphans}. */
    public Set<ServerThread> orphans(Server server) throws SQLException {
        return connector.orphans(server);
    }

    /** Replaces all pooled connections after one has died. Each further dead connection would cost its next user a timeout. */
    public void renew(Server server) {
        LazyPool pool = pools.get(server);
        HikariDataSource source = pool == null ? null : pool.source;
        if (source != null) {
            source.getHikariPoolMXBean().softEvictConnections();
        }
    }

    /** Replaces the open connections if they have another time zone. */
    public void useTimeZone(String zone) {
        if (connector.changeTimeZone(zone)) {
            pools.keySet().forEach(this::renew);
        }
    }

    public void markUnreachable(Server server, String reason) {
        unreachable.put(server, reason);
    }

    public void markReachable(Server server) {
        unreachable.remove(server);
    }

    public Gate gate() {
        return gate;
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
        pools.values().forEach(LazyPool::closeIfUnused);
    }

    private HikariConfig configure(Server server) {
        HikariConfig pool = new HikariConfig();
        pool.setPoolName("control-" + server.address());
        pool.setDataSource(new MysqlDataSource() {
            private static final long serialVersionUID = 1L;

            @Override
            public Connection getConnection() throws SQLException {
                MemberGate current = member;
                return current == null
                        ? connector.connect(server, settings.connectTimeout())
                        : connector.connect(server, settings.connectTimeout(), current);
            }
        });
        pool.setMaximumPoolSize(settings.connections());
        pool.setMinimumIdle(0);
        pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
        // Skip HikariCP's initial connection attempt, which sleeps for a second when it fails.
        pool.setInitializationFailTimeout(-1);
        pool.setIdleTimeout(IDLE_TIMEOUT.toMillis());
        pool.setConnectionTimeout(settings.connectTimeout().toMillis());
        pool.setValidationTimeout(settings.connectTimeout().toMillis());
        return pool;
    }

    /** Opening makes one connection attempt, so a server that is down fails at once and with the real cause. */
    private final class LazyPool {
        private final Server server;
        private final Set<ControlPools> users = new CopyOnWriteArraySet<>(Set.of(ControlPools.this));
        private final AtomicLong memberId = new AtomicLong();
        private volatile @Nullable HikariDataSource source;

        LazyPool(Server server) {
            this.server = server;
        }

        HikariDataSource open() throws SQLException {
            HikariDataSource opened = source;
            if (opened != null) {
                return opened;
            }
            // Not under the lock, so that threads don't queue behind one login to a server that hangs.
            tryLogin();
            return keep(new HikariDataSource(configure(server)));
        }

        /** Retries, up to the connect timeout, while the server is at its connection limit. */
        private void tryLogin() throws SQLException {
            long deadline = System.nanoTime() + settings.connectTimeout().toNanos();
            while (true) {
                try {
                    connector.connect(server, settings.connectTimeout()).close();
                    return;
                } catch (SQLException e) {
                    if (!Census.isOverLimit(e.getErrorCode()) || System.nanoTime() - deadline > 0) {
                        throw e;
                    }
                    Pause.of(RETRY_INTERVAL);
                }
            }
        }

        private synchronized HikariDataSource keep(HikariDataSource opened) {
            if (source != null) {
                opened.close();
                return source;
            }
            source = opened;
            closeIfUnused();
            return opened;
        }

        synchronized void closeIfUnused() {
            users.removeIf(user -> user.closed);
            if (users.isEmpty() && source != null) {
                source.close();
            }
        }
    }
}
