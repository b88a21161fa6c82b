package io.shardgate.proxy.cluster.layout;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.CLUSTER_DATABASES;
import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.TOPOLOGIES;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableMap;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Layout;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLTransactionRollbackException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads and writes one server's copy of the topology, and its record of which cluster each shard database is in. */
public final class TopologyTable {
    private static final String WHERE_CLUSTER = " WHERE cluster_id = CAST(? AS SIGNED)";
    private static final String COLUMNS = """
             SET version = ?, published_millis = ?, home = ?, layout = ?, last_file = ?, accepted_files = ?,
            identities = ?, cluster_id = ?""";
    private static final String UPDATE =
            "UPDATE " + TOPOLOGIES + COLUMNS + WHERE_CLUSTER + " AND (version, published_millis) ";

    private TopologyTable() {}

    /** Another proxy has published a version first. */
    public static final class Conflict extends SQLException {
        private static final long serialVersionUID = 1L;

        public Conflict() {
            super("another proxy has changed the topology");
        }
    }

    static StoredTopology.Version version(Connection connection, long cluster) throws SQLException {
        String sql = "SELECT version, published_millis FROM " + TOPOLOGIES + WHERE_CLUSTER;
        return TOPOLOGIES.read(connection, sql, texts(cluster), TopologyTable::version).stream()
                .findFirst()
                .orElse(StoredTopology.Version.NONE);
    }

    static Optional<StoredTopology> read(Connection connection, long cluster) throws SQLException {
        return TOPOLOGIES
                .read(
                        connection,
                        "SELECT * FROM " + TOPOLOGIES + WHERE_CLUSTER,
                        texts(cluster),
                        TopologyTable::topology)
                .stream()
                .findFirst();
    }

    public static Optional<StoredTopology> readNewer(Home home, StoredTopology known) {
        return home.call(connection -> readNewer(connection, known));
    }

    static Optional<StoredTopology> readNewer(Connection connection, StoredTopology known) throws SQLException {
        return version(connection, known.cluster()).isAfter(known.version())
                ? read(connection, known.cluster())
                : Optional.empty();
    }

    static Optional<Long> clusterOf(Connection connection, String database) throws SQLException {
        String sql = "SELECT cluster_id FROM " + CLUSTER_DATABASES + " WHERE shard_database = ?";
        return CLUSTER_DATABASES.read(connection, sql, List.of(database), row -> row.getLong(1)).stream()
                .findFirst();
    }

    /** Brings the server's copy up to this version. A newer copy stays. */
    static void copy(Connection connection, StoredTopology topology, List<String> databases) throws SQLException {
        if (!topology.version().isAfter(version(connection, topology.cluster()))) {
            return;
        }
        prepare(connection);
        // The copy comes last, so that whatever a crash leaves out is written at the next attempt.
        record(connection, topology.cluster(), databases);
        if (TOPOLOGIES.write(connection, "INSERT IGNORE INTO " + TOPOLOGIES + COLUMNS, values(topology)) == 0) {
            update(connection, "<", topology.version(), topology);
        }
    }

    static void record(Connection connection, long cluster, List<String> databases) throws SQLException {
        for (String database : databases) {
            if (!clusterOf(connection, database).equals(Optional.of(cluster))) {
                CLUSTER_DATABASES.write(
                        connection, "REPLACE INTO " + CLUSTER_DATABASES + " VALUES (?, ?)", texts(database, cluster));
            }
        }
    }

    /** The compare-and-set on the home. */
    static void replace(Connection home, StoredTopology expected, StoredTopology next) throws SQLException {
        if (update(home, "=", expected.version(), next) == 0) {
            throw new Conflict();
        }
    }

    /**
     * Writes a new cluster's first version. Of two proxies that found the same databases free, one gets a conflict.
     *
     * @param databases the shard databases on the home
     * @param former the clusters that those databases were found to have left
     */
    static void create(Connection home, StoredTopology first, List<String> databases, Collection<Long> former)
            throws SQLException {
        prepare(home);
        // Works under every binlog_format. The pool rolls back and restores both settings.
        home.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        home.setAutoCommit(false);
        try {
            Jdbc.update(home, "INSERT INTO " + TOPOLOGIES + COLUMNS, values(first));
            for (String database : databases) {
                for (long cluster : former) {
                    Jdbc.update(
                            home,
                            "DELETE FROM " + CLUSTER_DATABASES + WHERE_CLUSTER + " AND shard_database = ?",
                            texts(cluster, database));
                }
                Jdbc.update(
                        home, "INSERT INTO " + CLUSTER_DATABASES + " VALUES (?, ?)", texts(database, first.cluster()));
            }
            home.commit();
        } catch (SQLIntegrityConstraintViolationException | SQLTransactionRollbackException e) {
            throw new Conflict();
        }
    }

    private static void prepare(Connection connection) throws SQLException {
        // An account with SUPER could write to a replica, and so break its replication.
        if (Jdbc.isReadOnly(connection)) {
            throw new SQLException("it is read-only");
        }
        ShardDatabases.createSidecar(connection);
        CLUSTER_DATABASES.migrate(connection);
        TOPOLOGIES.migrate(connection);
    }

    private static int update(
            Connection connection, String comparison, StoredTopology.Version version, StoredTopology next)
            throws SQLException {
        List<String> values = new ArrayList<>(values(next));
        values.addAll(texts(next.cluster(), version.number(), version.publishedMillis()));
        return TOPOLOGIES.write(connection, UPDATE + comparison + " (?, ?)", values);
    }

    private static List<String> values(StoredTopology topology) {
        return texts(
                topology.version().number(),
                topology.version().publishedMillis(),
                topology.home(),
                topology.layout().toYaml(),
                topology.lastFile().toYaml(),
                topology.acceptedFiles().stream().map(String::valueOf).collect(joining("\n")),
                topology.identities().entrySet().stream()
                        .map(server -> server.getKey() + " " + server.getValue())
                        .collect(joining("\n")),
                topology.cluster());
    }

    private static List<String> texts(Object... values) {
        return Stream.of(values).map(String::valueOf).toList();
    }

    private static StoredTopology.Version version(ResultSet row) throws SQLException {
        return new StoredTopology.Version(row.getLong("version"), row.getLong("published_millis"));
    }

    private static StoredTopology topology(ResultSet row) throws SQLException {
        return new StoredTopology(
                row.getLong("cluster_id"),
                version(row),
                Address.parse(row.getString("home"), 0),
                Layout.parse(row.getString("layout")),
                Layout.parse(row.getString("last_file")),
                row.getString("accepted_files").lines().map(Long::valueOf).collect(toUnmodifiableSet()),
                row.getString("identities")
                        .lines()
                        .map(line -> line.split(" ", 2))
                        .collect(toUnmodifiableMap(words -> Address.parse(words[0], 0), words -> words[1])));
    }
}
