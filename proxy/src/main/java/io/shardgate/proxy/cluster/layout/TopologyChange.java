package io.shardgate.proxy.cluster.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a file means for its cluster.
 *
 * @param stored the newest version; for a new cluster, an unpublished one with the file's layout
 * @param next the version to publish, or null if the file changes nothing
 * @param outdated whether a later file has been accepted since this one
 * @param unwritable why each server that is down or read-only can't be written to
 * @param recordedClusters the clusters that the file's databases are, or once were, in
 */
public record TopologyChange(
        LocalView view,
        StoredTopology stored,
        @Nullable StoredTopology next,
        boolean outdated,
        Map<Address, String> unwritable,
        Set<Address> unreachable,
        Set<Long> recordedClusters) {
    /** Changes nothing. {@code running} is the topology that a reloading proxy serves. */
    public static TopologyChange of(Config file, @Nullable ServedTopology running) {
        try (ServerProbe probe = new ServerProbe(file.control())) {
            return new FileComparison(file, probe, running).propose();
        }
    }

    /** Takes the file even if it is outdated or mixes deployments. */
    public static TopologyChange toAdopt(Config file) {
        try (ServerProbe probe = new ServerProbe(file.control())) {
            return new FileComparison(file, probe, null).impose();
        }
    }

    /** The file's settings with the stored topology. */
    public Config storedConfig() {
        return view.config(stored);
    }

    /** The same, once the file's changes have been published. */
    public Config nextConfig() {
        return view.config(next == null ? stored : next);
    }

    /** What {@code check} judges: the stored topology, with the difference of a new file. */
    public Config checkedConfig() {
        return outdated ? storedConfig() : nextConfig();
    }

    /** The topology by which rows have been placed. Null for a new cluster. */
    public @Nullable Topology inForce() {
        return stored.isPublished() ? storedConfig().topology() : null;
    }

    /** Empty if the file is the last accepted one, or the first. */
    public Optional<String> notice() {
        if (outdated) {
            return Optional.of(stored.describeOutdatedFile());
        }
        return next != null && stored.isPublished()
                ? Optional.of(
                        "the file differs from version %d of the stored topology, and a start or reload will publish the difference"
                                .formatted(stored.version().number()))
                : Optional.empty();
    }

    /** Whether the next version replaces the stored one wholly, as all the cluster's databases have been dropped. */
    public boolean startsAfresh() {
        return next != null && next.acceptedFiles().size() == 1;
    }

    /** The servers that keep the next version from being published now, each with its fault. */
    public Map<Server, String> obstacles() {
        // A replica that isn't promoted yet would take the shard's writes from every proxy.
        Map<Shard, Server> premature = newPrimaries((old, now) -> !unwritable.containsKey(old.address()));
        return Stream.of(List.of(decidingHome()), unreachablePrimaries().values(), premature.values())
                .flatMap(Collection::stream)
                .distinct()
                .filter(server -> unwritable.containsKey(server.address()))
                .collect(toMap(server -> server, server -> requireNonNull(unwritable.get(server.address()))));
    }

    public String describeObstacles() {
        return obstacles().entrySet().stream()
                .map(obstacle -> obstacle.getKey().address() + ": " + obstacle.getValue())
                .sorted()
                .collect(joining("; "));
    }

    public boolean obstaclesHaveGone() {
        try (ServerProbe probe = new ServerProbe(view.file().control())) {
            Set<Server> servers = obstacles().keySet();
            probe.ask(servers, (server, connection) -> true);
            return servers.stream().allMatch(probe::isWritable);
        }
    }

    /** Where the compare-and-set happens: on the present home if it takes writes, and else on its successor. */
    public Server decidingHome() {
        Server present = view.home(stored);
        return next == null || !unwritable.containsKey(present.address()) ? present : view.home(next);
    }

    /** What to serve while the next version is not published. A shard that the file takes off its primary stays off it. */
    public ServedTopology unchanged() {
        return new ServedTopology(stored, new LocalView(view.file(), view.avoided(), unreachablePrimaries()));
    }

    public Home openHome() {
        return new Home(stored.cluster(), view.home(stored), view.file().control());
    }

    /** The home once the next version is published. It may have no sidecar database yet, so this creates one. */
    public Home openNextHome() throws SQLException {
        Server server = view.home(next == null ? stored : next);
        try (ControlPools pools = new ControlPools(view.file().control());
                Connection connection = pools.connect(server)) {
            ShardDatabases.createSidecar(connection);
        }
        return new Home(stored.cluster(), server, view.file().control());
    }

    private Map<Shard, Server> unreachablePrimaries() {
        return newPrimaries((old, now) -> unreachable.contains(now.address()));
    }

    /** The new primaries of existing shards. The condition is given the old primary and the new. */
    private Map<Shard, Server> newPrimaries(BiPredicate<Server, Server> condition) {
        Map<Shard, Topology.Location> before = storedConfig().topology().locations();
        Map<Shard, Server> found = new HashMap<>();
        nextConfig().topology().locations().forEach((shard, location) -> {
            Topology.Location old = before.get(shard);
            if (old != null
                    && !old.primary().equals(location.primary())
                    && old.database().equals(location.database())
                    && condition.test(old.primary(), location.primary())) {
                found.put(shard, location.primary());
            }
        });
        return found;
    }
}
