package io.shardgate.proxy.cluster.layout;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.ROSTERS;
import static java.util.stream.Collectors.toSet;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the cluster that a file leads to, and the newest copy of its topology on any server. Changes nothing. */
final class ClusterSearch {
    private final Config file;
    private final long fingerprint;
    private final ServerProbe probe;
    private final @Nullable StoredTopology running;

    /** The clusters that the file's databases are recorded in. */
    private final Map<Shard, Long> recorded = new LinkedHashMap<>();

    /** @param running the topology that this proxy serves, which keeps a reload in its cluster */
    ClusterSearch(Config file, ServerProbe probe, @Nullable StoredTopology running) {
        this.file = file;
        this.probe = probe;
        this.running = running;
        fingerprint = file.layout().fingerprint();
        probe.ask(file.topology().primaries(), this::readClusters)
                .forEach(found -> found.forEach(recorded::putIfAbsent));
        probe.ask(standIns(file.topology()), this::readClusters).forEach(found -> found.forEach(recorded::putIfAbsent));
    }

    /** Normally one. None for a new deployment, and several for a file that mixes deployments. */
    List<StoredTopology> clusters() {
        Set<Long> ids = new LinkedHashSet<>();
        Stream.ofNullable(running).forEach(own -> ids.add(own.cluster()));
        ids.addAll(recorded.values());
        ids.add(fingerprint);
        List<StoredTopology> found = ids.stream()
                .flatMap(id -> newest(id).stream())
                .filter(stored -> isOwn(stored)
                        || stored.hasAccepted(file.layout())
                        || sharedShard(stored).isPresent())
                .toList();
        if (found.size() < 2) {
            return found;
        }
        List<StoredTopology> alive = found.stream()
                .filter(stored -> isOwn(stored) || !isDropped(stored))
                .toList();
        return alive.isEmpty() ? found.subList(0, 1) : alive;
    }

    /** A shard of the file whose database the cluster uses now. */
    Optional<Shard> sharedShard(StoredTopology stored) {
        Collection<Topology.Location> used =
                file.topologyOf(stored.layout()).locations().values();
        return file.topology().locations().keySet().stream()
                .filter(shard -> Objects.equals(recorded.get(shard), stored.cluster()))
                .filter(shard -> used.stream()
                        .anyMatch(location -> location.database()
                                .equals(file.topology().location(shard).database())))
                .findFirst();
    }

    Set<Long> recordedClusters() {
        return Set.copyOf(recorded.values());
    }

    /** Derived from the file, so that proxies which start while the home is down agree on it. */
    long newClusterId() {
        long id = running == null ? fingerprint : running.cluster();
        while (newest(id).isPresent()) {
            id++;
        }
        return id;
    }

    /** Whether every database of the topology has been dropped, so that the next file starts afresh. */
    boolean isDropped(StoredTopology stored) {
        Topology topology = new LocalView(file, Set.of(), Map.of())
                .config(stored.withIdentities(probe.identities()))
                .topology();
        List<Set<State>> states = probe.ask(topology.primaries(), (server, connection) -> {
            Set<State> found = EnumSet.noneOf(State.class);
            for (String database : topology.databasesOn(server)) {
                found.add(stateOf(connection, database));
            }
            return found;
        });
        Set<State> all = states.stream().flatMap(Set::stream).collect(toSet());
        // A database that was created again looks like one whose tables were dropped under a running proxy.
        return states.size() == topology.primaries().size()
                && !all.contains(State.HAS_TABLES)
                && (all.equals(Set.of(State.MISSING)) || (all.contains(State.HAD_TABLES) && !isOwn(stored)));
    }

    private enum State {
        MISSING,
        UNUSED,
        HAD_TABLES,
        HAS_TABLES
    }

    private static State stateOf(Connection connection, String database) throws SQLException {
        String anyTable = "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? LIMIT 1";
        String hadTables = "SELECT 1 FROM " + ROSTERS + " WHERE shard_database = ? AND own AND newest_table > 0";
        if (!ShardDatabases.exists(connection, database)) {
            return State.MISSING;
        } else if (!Jdbc.firstColumn(connection, anyTable, database).isEmpty()) {
            return State.HAS_TABLES;
        }
        return ROSTERS.read(connection, hadTables, List.of(database), row -> true)
                        .isEmpty()
                ? State.UNUSED
                : State.HAD_TABLES;
    }

    private boolean isOwn(StoredTopology stored) {
        return running != null && running.cluster() == stored.cluster();
    }

    private Map<Shard, Long> readClusters(Server server, Connection connection) throws SQLException {
        Map<Shard, Long> found = new LinkedHashMap<>();
        for (Map.Entry<Shard, Topology.Location> shard :
                file.topology().locations().entrySet()) {
            if (shard.getValue().primary().equals(server)
                    || shard.getValue().replicas().contains(server)) {
                TopologyTable.clusterOf(connection, shard.getValue().database())
                        .ifPresent(cluster -> found.put(shard.getKey(), cluster));
            }
        }
        return found;
    }

    /** Follows each newer copy to the servers that it names. */
    private Optional<StoredTopology> newest(long cluster) {
        StoredTopology newest =
                running != null && running.cluster() == cluster && running.isPublished() ? running : null;
        newest = newer(
                cluster, newest, file.topology(), file.layout().home().stream().toList());
        StoredTopology followed = null;
        while (newest != null && !newest.equals(followed)) {
            followed = newest;
            // Asking a server by two addresses could only add the wait for the address that this proxy can't reach.
            StoredTopology known = newest.withIdentities(probe.identities());
            LocalView view = new LocalView(file, probe.failed(), Map.of());
            newest = newer(
                    cluster,
                    newest,
                    view.config(known).topology(),
                    List.of(view.home(known).address()));
        }
        return Optional.ofNullable(newest);
    }

    private @Nullable StoredTopology newer(
            long cluster, @Nullable StoredTopology known, Topology topology, List<Address> homes) {
        ServerProbe.Query<Optional<StoredTopology>> read = (server, connection) ->
                known == null ? TopologyTable.read(connection, cluster) : TopologyTable.readNewer(connection, known);
        List<Server> primaries = Stream.concat(
                        topology.primaries().stream(), homes.stream().map(file.logins()::server))
                .toList();
        List<Optional<StoredTopology>> copies = new ArrayList<>(probe.ask(primaries, read));
        copies.addAll(probe.ask(standIns(topology), read));
        return copies.stream()
                .flatMap(Optional::stream)
                .reduce((one, other) -> other.isAfter(one) ? other : one)
                .orElse(known);
    }

    /** The replicas of primaries that are down or read-only, as one of them may have been promoted. */
    private List<Server> standIns(Topology topology) {
        return topology.locations().values().stream()
                .filter(location -> !probe.isWritable(location.primary()))
                .flatMap(location -> location.replicas().stream())
                .toList();
    }
}
