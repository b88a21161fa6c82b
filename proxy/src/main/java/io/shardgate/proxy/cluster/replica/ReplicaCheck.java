package io.shardgate.proxy.cluster.replica;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.sidecar.Heartbeats;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The part of {@code check} that reports each replica's lag and replication filters. */
public final class ReplicaCheck {
    private static final String FILTERS = """
            SELECT CONCAT(FILTER_NAME, ' = ', FILTER_RULE) FROM performance_schema.replication_applier_filters WHERE FILTER_RULE <> ''
            UNION
            SELECT CONCAT(FILTER_NAME, ' = ', FILTER_RULE) FROM performance_schema.replication_applier_global_filters WHERE FILTER_RULE <> ''""";

    private ReplicaCheck() {}

    public static List<Finding> run(Config config) {
        List<Finding> findings = new ArrayList<>();
        Map<Shard, Topology.Location> locations = config.topology().locations();
        try (ControlPools pools = new ControlPools(config.control())) {
            locations.forEach((shard, location) -> location.replicas()
                    .forEach(replica -> findings.add(heartbeat(replica, shard, location.database(), pools))));
            locations.values().stream()
                    .flatMap(location -> location.replicas().stream())
                    .distinct()
                    .forEach(replica -> filters(replica, pools).ifPresent(findings::add));
        }
        return findings;
    }

    /** Only a running proxy writes heartbeats, so an old heartbeat is not an error. */
    private static Finding heartbeat(Server replica, Shard shard, String database, ControlPools pools) {
        String name = "replica " + replica.address() + " of " + shard;
        try (Connection connection = pools.connect(replica)) {
            return Heartbeats.age(connection, database)
                    .map(age -> Finding.ok(name + ": the last heartbeat is " + age.toSeconds() + " s old"))
                    .orElseGet(() -> Finding.warning(name + " has had no heartbeat yet; serve writes them"));
        } catch (SQLException e) {
            return Finding.error(name + ": " + Jdbc.reason(e));
        }
    }

    private static Optional<Finding> filters(Server replica, ControlPools pools) {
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
