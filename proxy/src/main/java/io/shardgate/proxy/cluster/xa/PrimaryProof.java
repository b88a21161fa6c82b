package io.shardgate.proxy.cluster.xa;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.sidecar.Heartbeats;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Proves that a server is still a primary, before recovery acts on its answers. A replaced primary still answers
 * queries, and under semi-synchronous replication may still be writable. So the proof is a real write, acknowledged on
 * the same connection as the query that depends on it.
 */
public final class PrimaryProof {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** Each write that hangs occupies a server thread, so the next attempt is delayed. */
    private static final Duration PAUSE_AFTER_HANG = Duration.ofSeconds(5);

    private static final String RECEIVERS =
            "SELECT 1 FROM performance_schema.replication_connection_status WHERE SERVICE_STATE <> 'OFF'";

    private final Topology topology;
    private final ControlPools pools;
    private final Map<Server, Long> pausedUntil = new ConcurrentHashMap<>();

    public PrimaryProof(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
    }

    /** Throws, with the reason, if the server may not be the primary. */
    void require(Server server, Connection connection) throws SQLException {
        if (Jdbc.isReadOnly(connection)) {
            throw new SQLException(server.address() + " is read-only, so another server may have taken its place");
        }
        for (Server replica : replicasOf(server)) {
            Optional<String> rival = uuidIfWritableAlone(replica);
            if (rival.isPresent() && !rival.get().equals(uuid(connection))) {
                throw new SQLException("%s may have taken the place of %s: it is writable, and replicates from nobody"
                        .formatted(replica.address(), server.address()));
            }
        }
        write(server, connection);
    }

    private void write(Server server, Connection connection) throws SQLException {
        long start = System.nanoTime();
        if (pausedUntil.getOrDefault(server, start) - start > 0) {
            throw unacknowledged(server);
        }
        int usual = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, (int) PATIENCE.toMillis());
        try {
            Heartbeats.beat(
                    connection, topology.database(topology.shardsOn(server).getFirst()));
        } catch (SQLException e) {
            if (!(Jdbc.rootCause(e) instanceof SocketTimeoutException)) {
                throw e;
            }
            pausedUntil.put(server, System.nanoTime() + PAUSE_AFTER_HANG.toNanos());
            throw unacknowledged(server);
        }
        connection.setNetworkTimeout(Runnable::run, usual);
    }

    private List<Server> replicasOf(Server server) {
        return topology.shardsOn(server).stream()
                .flatMap(shard -> topology.location(shard).replicas().stream())
                .filter(replica -> !replica.address().equals(server.address()))
                .distinct()
                .toList();
    }

    /** The replica's uuid, if it is writable and has no source. A load balancer's address may lead to the primary itself. */
    private Optional<String> uuidIfWritableAlone(Server replica) {
        try (Connection connection = pools.connect(replica)) {
            connection.setNetworkTimeout(Runnable::run, (int) PATIENCE.toMillis());
            return Jdbc.isReadOnly(connection)
                            || !Jdbc.firstColumn(connection, RECEIVERS).isEmpty()
                    ? Optional.empty()
                    : Optional.of(uuid(connection));
        } catch (SQLException e) {
            // A replica that is down must not stop recovery.
            return Optional.empty();
        }
    }

    private static String uuid(Connection connection) throws SQLException {
        return Jdbc.value(connection, "SELECT @@server_uuid");
    }

    private static SQLException unacknowledged(Server server) {
        return new SQLException(
                server.address() + " acknowledges no write, so another server may have taken its place");
    }
}
