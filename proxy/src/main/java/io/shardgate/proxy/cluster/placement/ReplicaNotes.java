package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One round of noting, in its {@link Lineage}, which servers replicate from a primary. */
final class ReplicaNotes implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaNotes.class);

    private final Topology topology;
    private final Server primary;
    private final ControlPools pools;
    private final Replicas replicas;
    private final Set<String> noted = new HashSet<>();

    /** The uuid of each replica of the configuration, for as long as it stays healthy. */
    private final Map<Server, String> listed = new HashMap<>();

    ReplicaNotes(Topology topology, Server primary, ControlPools pools, Replicas replicas) {
        this.topology = topology;
        this.primary = primary;
        this.pools = pools;
        this.replicas = replicas;
    }

    @Override
    public void run() {
        try {
            Set<String> uuids = replicaUuids();
            // The primary may be another server by the time that a replica returns.
            noted.retainAll(uuids);
            uuids.removeAll(noted);
            for (String uuid : uuids) {
                try (Connection connection = pools.connect(primary)) {
                    if (!Jdbc.isReadOnly(connection)) {
                        Lineage.note(connection, uuid);
                        noted.add(uuid);
                    }
                }
            }
        } catch (SQLException e) {
            LOG.debug("Cannot note the replicas of {}: {}", primary.address(), Jdbc.reason(e));
        }
    }

    private Set<String> replicaUuids() throws SQLException {
        Set<String> uuids;
        try (Connection connection = pools.connect(primary)) {
            uuids = new HashSet<>(Lineage.attachedReplicas(connection));
        }
        // Only the heartbeats tell of a replica's replica, or of any without performance_schema.
        List<Server> healthy = healthyReplicas();
        listed.keySet().retainAll(healthy);
        for (Server replica : healthy) {
            if (!listed.containsKey(replica)) {
                try (Connection connection = pools.connect(replica)) {
                    listed.put(replica, Instance.of(connection).uuid());
                } catch (SQLException e) {
                    LOG.debug("Cannot identify replica {}: {}", replica.address(), Jdbc.reason(e));
                }
            }
        }
        uuids.addAll(listed.values());
        return uuids;
    }

    private List<Server> healthyReplicas() {
        return replicas.states().stream()
                .filter(state -> state.healthy()
                        && topology.location(state.shard()).primary().equals(primary))
                .flatMap(state -> topology.location(state.shard()).replicas().stream()
                        .filter(replica -> replica.address().equals(state.address())))
                .distinct()
                .toList();
    }
}
