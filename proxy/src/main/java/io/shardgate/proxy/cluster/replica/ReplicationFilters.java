package io.shardgate.proxy.cluster.replica;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The part of {@code check} that finds replicas which leave some of their source's changes out. */
public final class ReplicationFilters {
    private static final String FILTERS = """
            SELECT CONCAT(FILTER_NAME, ' = ', FILTER_RULE) FROM performance_schema.replication_applier_filters WHERE FILTER_RULE <> ''
            UNION
            SELECT CONCAT(FILTER_NAME, ' = ', FILTER_RULE) FROM performance_schema.replication_applier_global_filters WHERE FILTER_RULE <> ''""";

    private ReplicationFilters() {}

    public static List<Finding> check(Config config) {
        try (ControlPools pools = new ControlPools(config.control())) {
            return config.topology().locations().values().stream()
                    .flatMap(location -> location.replicas().stream())
                    .distinct()
                    .flatMap(replica -> inspect(replica, pools).stream())
                    .toList();
        }
    }

    private static Optional<Finding> inspect(Server replica, ControlPools pools) {
        try (Connection connection = pools.connect(replica)) {
            List<String> filters = Jdbc.firstColumn(connection, FILTERS);
            return filters.isEmpty()
                    ? Optional.empty()
                    : Optional.of(Finding.warning(
                            "replica %s filters what it replicates (%s). Unless its shards' databases and %s pass whole, it gives wrong answers and must not be promoted."
                                    .formatted(replica.address(), String.join("; ", filters), Topology.OWN_DATABASE)));
        } catch (SQLException e) {
            return Optional.of(Finding.warning(
                    "the replication filters of " + replica.address() + " can't be read: " + Jdbc.reason(e)));
        }
    }
}
