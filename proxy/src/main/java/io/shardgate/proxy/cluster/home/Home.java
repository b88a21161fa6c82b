package io.shardgate.proxy.cluster.home;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import java.sql.Connection;
import java.sql.SQLException;

/** A cluster's id, which keys its rows in the sidecar database, and the primary of its home set. One lasts for the process. */
public final class Home implements AutoCloseable {
    private final ControlPools pools;
    private volatile long cluster;
    private volatile Server primary;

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
        return pools.connect(primary);
    }

    /** These pools wait for no vetting, and outlast reloads. */
    public ControlPools pools() {
        return pools;
    }

    public void moveTo(Server server) {
        primary = server;
    }

    @Override
    public void close() {
        pools.close();
    }
}
