package io.shardgate.proxy.cluster.home;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.routing.error.ErrorCode;
import java.sql.Connection;
import java.sql.SQLException;

/** A cluster's id, which keys its rows in the sidecar database, and the primary of its home set. One lasts for the process. */
public final class Home implements AutoCloseable {
    private final ControlPools pools;
    private volatile long cluster;
    private volatile Server primary;
    private volatile boolean exists = true;
    private volatile boolean moved;

    /** Work on a connection to the home. */
    public interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    public Home(long cluster, Server primary, Config.Control settings) {
        this.cluster = cluster;
        this.primary = primary;
        pools = new ControlPools(settings);
    }

    /** Positive. It never changes once {@link #connect} has succeeded. */
    public long cluster() {
        return cluster;
    }

    /** Changes when the home set gets another primary, which may lack the last commits. */
    public Server primary() {
        return primary;
    }

    /** Borrows a control connection to the primary, on which the sidecar database exists. */
    public Connection connect() throws SQLException {
        if (!exists) {
            throw new SQLException("it has no topology of this cluster yet");
        }
        return pools.connect(primary);
    }

    /** Runs the work on a borrowed connection. A failure becomes an error for the client. */
    public <T> T call(Work<T> work) {
        try (Connection connection = connect()) {
            return work.run(connection);
        } catch (SQLException e) {
            throw ErrorCode.HOME_UNAVAILABLE.error(primary.address(), Jdbc.reason(e));
        }
    }

    /** These pools wait for no vetting, and outlast reloads. */
    public ControlPools pools() {
        return pools;
    }

    /** Whether the primary has changed since this process started. Other proxies may not have followed yet. */
    public boolean hasMoved() {
        return moved;
    }

    /** {@code stored} is false for a cluster that started while its home was down, until its first version is written. */
    public void moveTo(long id, Server server, boolean stored) {
        moved |= !server.address().equals(primary.address());
        cluster = id;
        primary = server;
        exists = stored;
    }

    @Override
    public void close() {
        pools.close();
    }
}
