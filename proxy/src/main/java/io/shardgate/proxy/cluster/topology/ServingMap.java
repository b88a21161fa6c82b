package io.shardgate.proxy.cluster.topology;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * The server of each shard, its control pool and its health. Plans, the schema and statistics depend only on the
 * routing map (the vschema and the database names), so they last when a reload swaps this map for another.
 */
public record ServingMap(Config config, ControlPools pools, Map<Server, ServerHealth> health) {
    public Topology topology() {
        return config.topology();
    }

    public Server primary(Shard shard) {
        return topology().location(shard).primary();
    }

    /** Borrows a control connection to the shard's primary. */
    public Connection connect(Shard shard) throws SQLException {
        return pools.connect(primary(shard));
    }

    public ServerHealth health(Server server) {
        return requireNonNull(health.get(server));
    }

    /** Whether the shard's primary answers. Never blocks. */
    public boolean isAnswering(Shard shard) {
        return health(primary(shard)).isAnswering();
    }
}
