package io.shardgate.proxy.cluster.placement;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.REPLICAS;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.replica.Replica;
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

/**
 * Tells a promoted replica from a restored dump, though both have the same tables. The proxy records each replica's
 * {@code server_uuid} on its primary, and replication carries that row to the replica.
 */
final class ReplicationHistory {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicationHistory.class);
    private static final Set<Integer> DENIED = Set.of(1044, 1142);
    /** The servers that replicate from this one. A replica sets its uuid in a user variable of its binlog dump connection. */
    private static final String ATTACHED = """
            SELECT CONVERT(v.VARIABLE_VALUE USING ascii)
            FROM performance_schema.threads t STRAIGHT_JOIN performance_schema.user_variables_by_thread v ON v.THREAD_ID = t.THREAD_ID
            WHERE t.PROCESSLIST_COMMAND LIKE 'Binlog Dump%' AND v.VARIABLE_NAME IN ('replica_uuid', 'slave_uuid')
            UNION
            SELECT CONVERT(MEMBER_ID USING ascii) FROM performance_schema.replication_group_members
            WHERE MEMBER_STATE = 'ONLINE' AND MEMBER_ID <> @@server_uuid""";

    private static final String SOURCES = "SELECT SOURCE_UUID FROM performance_schema.replication_connection_status";
    /** The GTIDs that this server executed itself. Restoring a dump adds only to gtid_purged. */
    private static final String LOGGED = "SELECT GTID_SUBTRACT(@@global.gtid_executed, @@global.gtid_purged)";

    private final Topology topology;
    private final Server primary;
    private final ControlPools pools;
    private final Replicas replicas;
    private final Set<String> noted = new HashSet<>();

    /** The uuid of each configured replica, cached while the replica stays healthy. */
    private final Map<Server, String> listed = new HashMap<>();

    ReplicationHistory(Topology topology, Server primary, ControlPools pools, Replicas replicas) {
        this.topology = topology;
        this.primary = primary;
        this.pools = pools;
        this.replicas = replicas;
    }

    /** Records the servers that have begun to replicate from the primary. */
    void recordReplicas() {
        try {
            Set<String> uuids = replicaUuids();
            // A replica that leaves is recorded again when it returns, as the primary may have changed by then.
            noted.retainAll(uuids);
            uuids.removeAll(noted);
            for (String uuid : uuids) {
                try (Connection connection = pools.connect(primary)) {
                    if (!Jdbc.isReadOnly(connection)) {
                        REPLICAS.write(
                                connection,
                                "INSERT IGNORE INTO " + REPLICAS + " VALUES (@@server_uuid, ?)",
                                List.of(uuid));
                        noted.add(uuid);
                    }
                }
            }
        } catch (SQLException e) {
            LOG.debug("Cannot note the replicas of {}: {}", primary.address(), Jdbc.reason(e));
        }
    }

    private Set<String> replicaUuids() throws SQLException {
        Set<String> uuids = new HashSet<>(pools.call(primary, connection -> ifAllowed(connection, ATTACHED)));
        // That query misses chained replicas, and needs performance_schema. A replica with fresh heartbeats counts too.
        List<Server> healthy = topology.shardsOn(primary).stream()
                .flatMap(shard -> replicas.healthy(shard).stream())
                .map(Replica::server)
                .toList();
        listed.keySet().retainAll(healthy);
        for (Server replica : healthy) {
            if (!listed.containsKey(replica)) {
                try (Connection connection = pools.connect(replica)) {
                    listed.put(replica, ServerIdentity.of(connection).uuid());
                } catch (SQLException e) {
                    LOG.debug("Cannot identify replica {}: {}", replica.address(), Jdbc.reason(e));
                }
            }
        }
        uuids.addAll(listed.values());
        return uuids;
    }

    static boolean hasReplicatedFrom(Connection connection, String source) throws SQLException {
        String noted =
                "SELECT source_uuid FROM " + REPLICAS + " WHERE replica_uuid = CONVERT(@@server_uuid USING ascii)";
        return REPLICAS.read(connection, noted, List.of(), row -> row.getString(1))
                        .contains(source)
                || ifAllowed(connection, SOURCES).contains(source);
    }

    /** True for a replica of the source, but also for a clone of the source's data directory. */
    static boolean hasLoggedGtidsOf(Connection connection, String source) throws SQLException {
        return Jdbc.value(connection, LOGGED).contains(source);
    }

    private static List<String> ifAllowed(Connection connection, String sql) throws SQLException {
        try {
            return Jdbc.firstColumn(connection, sql);
        } catch (SQLException e) {
            if (DENIED.contains(e.getErrorCode())) {
                return List.of();
            }
            throw e;
        }
    }
}
