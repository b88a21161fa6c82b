package io.shardgate.proxy.cluster.layout;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Layout;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.vschema.Shard;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares a file with the stored topology, and works out the next version. */
final class FileComparison {
    private final Config file;
    private final ServerProbe probe;
    private final @Nullable ServedTopology running;
    private final ClusterSearch search;
    private final List<StoredTopology> clusters;
    private final StoredTopology stored;
    private final LocalView view;
    private final Topology served;

    FileComparison(Config file, ServerProbe probe, @Nullable ServedTopology running) {
        this.running = running;
        this.file = file;
        this.probe = probe;
        search = new ClusterSearch(file, probe, running == null ? null : running.stored());
        clusters = search.clusters();
        StoredTopology found =
                clusters.isEmpty() ? fresh(search.newClusterId(), StoredTopology.Version.NONE) : clusters.getFirst();
        stored = found.withIdentities(probe.identities());
        view = new LocalView(file, avoidedAddresses(), Map.of());
        served = view.config(stored).topology();
    }

    TopologyChange propose() {
        if (clusters.size() > 1) {
            Shard shard = search.sharedShard(clusters.get(1))
                    .orElseGet(() ->
                            file.topology().locations().keySet().iterator().next());
            Topology.Location location = file.topology().location(shard);
            throw ErrorCode.SHARD_NOT_RECOGNIZED.error(
                    shard.keyspace(),
                    "database " + location.database() + " on "
                            + location.primary().address(),
                    shard,
                    "it belongs to another deployment than the other shards");
        }
        if (isCopyOfLiveCluster()) {
            throw ErrorCode.COPY_OF_CLUSTER.error(stored.home());
        }
        boolean outdated = new ServedTopology(stored, view).isFileOutdated();
        if (!stored.hasAccepted(file.layout()) || !stored.isPublished() || (outdated && search.isDropped(stored))) {
            return impose();
        }
        StoredTopology next = successor(withPromotedPrimaries());
        boolean same = next.layout().equals(stored.layout()) && stored.isSameServer(next.home(), stored.home());
        return change(stored, same ? null : next, outdated);
    }

    TopologyChange impose() {
        if (isCopyOfLiveCluster()) {
            long id = search.newClusterId();
            return change(fresh(id, StoredTopology.Version.NONE), fresh(id, StoredTopology.Version.NONE.next()), false);
        }
        return change(
                stored,
                !stored.isPublished() || search.isDropped(stored)
                        ? fresh(stored.cluster(), stored.version().next())
                        : successor(file.layout()),
                false);
    }

    /** A staging copy of all servers has the sidecar database too, and must not take the original's proxies with it. */
    private boolean isCopyOfLiveCluster() {
        return running == null
                && !stored.hasAccepted(file.layout())
                && served.primaries().stream().anyMatch(probe::isWritable)
                && served.primaries().stream().noneMatch(file.topology().primaries()::contains);
    }

    private TopologyChange change(StoredTopology base, @Nullable StoredTopology next, boolean outdated) {
        return new TopologyChange(
                view, base, next, outdated, probe.unwritable(), probe.failed(), search.recordedClusters());
    }

    private StoredTopology fresh(long cluster, StoredTopology.Version version) {
        Layout layout = file.layout();
        return new StoredTopology(
                cluster,
                version,
                homeIn(layout, file.topology()),
                layout,
                layout,
                Set.of(layout.fingerprint()),
                probe.identities());
    }

    private StoredTopology successor(Layout accepted) {
        Layout layout = stored.layout().withChanges(stored.lastFile(), accepted);
        Set<Long> files = new HashSet<>(stored.acceptedFiles());
        files.add(file.layout().fingerprint());
        Map<Address, String> identities = new HashMap<>(stored.identities());
        List<Address> primaries = file.topologyOf(layout).primaries().stream()
                .map(Server::address)
                .toList();
        // Other proxies stop using an address that this proxy's file has dropped.
        if (running != null) {
            running.view().file().topology().primaries().stream()
                    .map(Server::address)
                    .filter(address -> !primaries.contains(address))
                    .forEach(identities::remove);
        }
        Address home = nextHome(layout);
        return new StoredTopology(
                stored.cluster(),
                stored.version().next(),
                // Every proxy would be left without a home.
                probe.isWritable(file.logins().server(home)) || !probe.isWritable(view.home(stored))
                        ? home
                        : stored.home(),
                layout,
                accepted,
                Set.copyOf(files),
                Map.copyOf(identities));
    }

    /**
     * Going back to a former primary needs no new file. It counts only if the stored primary takes no writes and the
     * file's does and has stopped replicating. Vetting must still find that it has replicated from the stored one.
     */
    private Layout withPromotedPrimaries() {
        Layout accepted = stored.lastFile();
        for (Map.Entry<Shard, Topology.Location> shard : served.locations().entrySet()) {
            Topology.Location own = file.topology().locations().get(shard.getKey());
            if (own != null
                    && own.database().equals(shard.getValue().database())
                    && probe.isWritable(own.primary())
                    && !probe.isWritable(shard.getValue().primary())
                    && !probe.isReplicating(own.primary())) {
                accepted = accepted.withServersOf(file.layout(), shard.getKey());
            }
        }
        return accepted;
    }

    /** The home follows its set's primary. It moves if the {@code home} key changes, or if its set leaves the layout. */
    private Address nextHome(Layout layout) {
        Topology before = file.topologyOf(stored.layout());
        Topology after = file.topologyOf(layout);
        List<Shard> onHome = before.locations().keySet().stream()
                .filter(shard ->
                        stored.isSameServer(before.location(shard).primary().address(), stored.home()))
                .toList();
        if (layout.home().isPresent() && !layout.home().equals(stored.layout().home())) {
            return homeIn(layout, after);
        } else if (onHome.isEmpty()) {
            return homeIn(layout, after);
        }
        return after.primaries().stream()
                .map(Server::address)
                .filter(address -> stored.isSameServer(address, stored.home()))
                .findFirst()
                .or(() -> onHome.stream()
                        .filter(after.locations()::containsKey)
                        .map(shard -> after.location(shard).primary().address())
                        .findFirst())
                .orElseGet(() -> firstPrimary(layout, after));
    }

    /** A {@code home} that is in no shard's set is a set of its own. */
    private static Address homeIn(Layout layout, Topology topology) {
        return layout.home()
                .map(member -> topology.locations().values().stream()
                        .filter(set -> set.replicas().stream()
                                .anyMatch(replica -> replica.address().equals(member)))
                        .map(set -> set.primary().address())
                        .findFirst()
                        .orElse(member))
                .orElseGet(() -> firstPrimary(layout, topology));
    }

    private static Address firstPrimary(Layout layout, Topology topology) {
        Shard first = topology.vschema()
                .keyspace(layout.firstKeyspace())
                .orElseThrow()
                .shards()
                .getFirst();
        return topology.location(first).primary().address();
    }

    private Set<Address> avoidedAddresses() {
        List<Server> answering = file.topologyOf(stored.layout()).primaries().stream()
                .filter(probe::answers)
                .toList();
        return probe.failed().stream()
                .filter(address ->
                        answering.stream().anyMatch(server -> stored.isSameServer(address, server.address())))
                .collect(toUnmodifiableSet());
    }
}
