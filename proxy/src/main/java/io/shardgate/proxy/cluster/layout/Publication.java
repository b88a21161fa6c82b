package io.shardgate.proxy.cluster.layout;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.CLUSTER_VERSIONS;
import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.KEYSPACE_LOOKUP_STATES;
import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.MEMBERS;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.cluster.sidecar.SidecarTable;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Parallel;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a change's next version: first by compare-and-set on the home, and then as a copy on every set. */
public final class Publication {
    private static final Logger LOG = LoggerFactory.getLogger(Publication.class);

    private final TopologyChange change;
    private final StoredTopology next;
    private final Topology topology;
    private final ControlPools pools;

    public Publication(TopologyChange change, ControlPools pools) {
        this.change = change;
        this.pools = pools;
        next = requireNonNull(change.next());
        topology = change.nextConfig().topology();
    }

    /**
     * Throws {@link TopologyTable.Conflict} if another proxy was first. Running proxies write the copies that fail here.
     *
     * @param stillValid is asked once the connection to the home is open, and false is a conflict too
     */
    public void commit(BooleanSupplier stillValid) throws SQLException {
        compareAndSet(stillValid);
        if (change.stored().isPublished()
                && !change.stored().isSameServer(change.stored().home(), next.home())) {
            moveHome(change.view().home(change.stored()), change.view().home(next));
        }
        List<Server> servers = Stream.of(
                        topology.primaries(), List.of(change.view().home(next)), retiredPrimaries())
                .flatMap(List::stream)
                .distinct()
                .filter(server -> !change.unwritable().containsKey(server.address()))
                .toList();
        Parallel.forEach(servers, this::copyTo);
    }

    private void compareAndSet(BooleanSupplier stillValid) throws SQLException {
        StoredTopology stored = change.stored();
        Server deciding = change.decidingHome();
        try (Connection home = pools.connect(deciding)) {
            if (!stillValid.getAsBoolean()) {
                throw new TopologyTable.Conflict();
            }
            if (stored.isPublished()) {
                // The home may have lost commits, or be new.
                TopologyTable.copy(
                        home, stored, change.storedConfig().topology().databasesOn(deciding));
                TopologyTable.replace(home, stored, next);
            } else {
                TopologyTable.create(home, next, topology.databasesOn(deciding), change.recordedClusters());
            }
        }
    }

    private void copyTo(Server server) {
        try (Connection connection = pools.connect(server)) {
            TopologyTable.copy(connection, next, topology.databasesOn(server));
            // Another address of the same server may have brought the copy.
            TopologyTable.record(connection, next.cluster(), topology.databasesOn(server));
        } catch (SQLException e) {
            LOG.warn("Cannot copy the topology to {} yet: {}", server.address(), Jdbc.reason(e));
        }
    }

    /** A former primary that is now a replica gets its copy by replication. */
    private List<Server> retiredPrimaries() {
        return change.storedConfig().topology().primaries().stream()
                .filter(server -> !topology.servers().contains(server))
                .toList();
    }

    /**
     * A promoted replica has these rows already. Without the members, a starting proxy would take itself for the only
     * one. Id counters are left behind, as a missing or old counter is started again from the shards.
     */
    private void moveHome(Server from, Server to) {
        if (change.unreachable().contains(from.address()) || change.unwritable().containsKey(to.address())) {
            return;
        }
        try (Connection source = pools.connect(from);
                Connection target = pools.connect(to)) {
            ShardDatabases.createSidecar(target);
            // A server that was the home before may still call a lookup complete.
            KEYSPACE_LOOKUP_STATES.write(target, "DELETE FROM " + KEYSPACE_LOOKUP_STATES + ofCluster(), List.of());
            copyRows(KEYSPACE_LOOKUP_STATES, source, target);
            CLUSTER_VERSIONS.migrate(target);
            copyRows(MEMBERS, source, target);
        } catch (SQLException e) {
            LOG.warn("Cannot copy the former home's rows to {}: {}", to.address(), Jdbc.reason(e));
        }
    }

    private void copyRows(SidecarTable table, Connection source, Connection target) throws SQLException {
        for (List<String> row :
                table.read(source, "SELECT * FROM " + table + ofCluster(), List.of(), Publication::cells)) {
            table.write(
                    target, "INSERT IGNORE INTO %s VALUES (?%s)".formatted(table, ", ?".repeat(row.size() - 1)), row);
        }
    }

    private String ofCluster() {
        return " WHERE cluster_id = " + next.cluster();
    }

    private static List<String> cells(ResultSet row) throws SQLException {
        List<String> cells = new ArrayList<>();
        for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
            cells.add(row.getString(column));
        }
        return cells;
    }
}
