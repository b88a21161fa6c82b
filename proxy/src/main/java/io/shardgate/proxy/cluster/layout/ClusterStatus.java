package io.shardgate.proxy.cluster.layout;

import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.membership.MemberTable;
import io.shardgate.proxy.cluster.xa.UnresolvedCommits;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The report of {@code shardgate status}. It joins no cluster, and changes nothing. */
public final class ClusterStatus {
    private final TopologyChange found;
    private final Topology topology;
    private final ControlPools pools;

    private ClusterStatus(TopologyChange found, ControlPools pools) {
        this.found = found;
        this.pools = pools;
        topology = found.storedConfig().topology();
    }

    public static List<String> lines(TopologyChange found) {
        try (ControlPools pools = new ControlPools(found.view().file().control())) {
            return new ClusterStatus(found, pools).lines();
        }
    }

    private List<String> lines() {
        StoredTopology stored = found.stored();
        List<String> lines = new ArrayList<>();
        lines.add("Cluster %d, topology version %d"
                .formatted(stored.cluster(), stored.version().number()));
        lines.add("Home: " + describe(found.view().home(stored)));
        addSection(lines, "Proxies", proxies());
        addSection(
                lines,
                "Shards",
                topology.locations().keySet().stream().map(this::describe).toList());
        addSection(lines, "Unresolved commits", unresolved());
        return lines;
    }

    private static void addSection(List<String> lines, String title, List<String> items) {
        lines.add(title + (items.isEmpty() ? ": none" : ":"));
        items.forEach(item -> lines.add("  " + item));
    }

    private List<String> proxies() {
        Server home = found.view().home(found.stored());
        if (!answers(home)) {
            return List.of("unknown, as the home is down");
        }
        try (Connection connection = pools.connect(home)) {
            return new MemberTable(connection, found.stored().cluster())
                    .members().stream()
                            .map(member -> member + ": "
                                    + (member.expelled()
                                            ? "being fenced"
                                            : member.connected() ? "connected" : "not connected"))
                            .toList();
        } catch (SQLException e) {
            return List.of("unknown: " + Jdbc.reason(e));
        }
    }

    private List<String> unresolved() {
        UnresolvedCommits.Report report =
                new UnresolvedCommits(topology, pools, this::answers).list(shard -> List.of());
        return Stream.concat(
                        report.transactions().stream()
                                .map(commit -> "%s: %s on %s"
                                        .formatted(
                                                commit.id(), commit.state(), String.join(", ", commit.participants()))),
                        report.unseen().stream().map(shard -> "unknown on " + shard))
                .toList();
    }

    private String describe(Shard shard) {
        Topology.Location location = topology.location(shard);
        String replicas = location.replicas().stream()
                .map(replica -> ", replica " + replica.address())
                .collect(joining());
        return "%s: database %s, primary %s%s"
                .formatted(shard, location.database(), describe(location.primary()), replicas);
    }

    private String describe(Server server) {
        String fault = found.unwritable().get(server.address());
        return server.address() + (fault == null ? "" : " (" + fault + ")");
    }

    private boolean answers(Server server) {
        return !found.unreachable().contains(server.address());
    }
}
