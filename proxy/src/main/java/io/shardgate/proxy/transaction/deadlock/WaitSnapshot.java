package io.shardgate.proxy.transaction.deadlock;

import io.shardgate.proxy.cluster.xa.LockWaits;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.vschema.Shard;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** The servers' lock waits and this proxy's sessions at about one moment, with connections grouped by transaction or session. */
final class WaitSnapshot {
    /** Sorts before every transaction id, which makes DDL and plain reads the last choice as victims. */
    private static final String SESSION_PREFIX = "#";

    private final WaitGraph graph = new WaitGraph();
    private final Map<ServerThread, String> parties = new HashMap<>();
    private final SortedSet<String> spanning = new TreeSet<>(Comparator.reverseOrder());
    private final Map<String, SessionConnections.View> spanningHere = new HashMap<>();

    private record ServerThread(Server server, long id) {}

    WaitSnapshot(
            Map<Server, LockWaits.Sample> samples,
            List<SessionConnections.View> sessions,
            Topology topology,
            ShardKeys keys) {
        samples.forEach((server, sample) -> sample.owners()
                .forEach((thread, id) -> keys.shard(id.commitPoint()).ifPresent(commitPoint -> {
                    String party = id.toString();
                    parties.put(new ServerThread(server, thread), party);
                    parties.put(new ServerThread(topology.primary(commitPoint), id.commitPointConnection()), party);
                    spanning.add(party);
                })));
        Map<Shard, Set<String>> poolHolders = new HashMap<>();
        for (SessionConnections.View session : sessions) {
            String party = party(session);
            for (ShardConnection connection : session.connections()) {
                Shard shard = connection.shard();
                long thread = connection.backend().threadId();
                parties.put(new ServerThread(topology.primary(shard), thread), party);
                poolHolders.computeIfAbsent(shard, absent -> new HashSet<>()).add(party);
            }
            if (session.spans()) {
                spanning.add(party);
                spanningHere.put(party, session);
            }
        }
        spanningHere.forEach((party, session) -> {
            Shard awaited = session.awaitedPool();
            if (awaited != null) {
                Set<String> holders = new HashSet<>();
                (session.awaitsServer() ? topology.shardsOn(topology.primary(awaited)) : List.of(awaited))
                        .forEach(shard -> holders.addAll(poolHolders.getOrDefault(shard, Set.of())));
                graph.waitsForPool(party, holders);
            }
        });
        samples.forEach((server, sample) -> sample.waits()
                .forEach(wait -> graph.waitsForLock(party(server, wait.waiter()), party(server, wait.holder()))));
    }

    void keepWaitsAlsoIn(WaitSnapshot later) {
        graph.keepWaitsAlsoIn(later.graph);
    }

    /** The victim is the youngest transaction of a cycle. If it belongs to another proxy, that proxy makes the same choice. */
    List<SessionConnections.View> victimsHere() {
        List<String> here = spanning.stream().filter(spanningHere::containsKey).toList();
        return graph.victims(List.copyOf(spanning), here).stream()
                .map(spanningHere::get)
                .filter(Objects::nonNull)
                .toList();
    }

    private static String party(SessionConnections.View session) {
        return session.transaction() != null
                ? session.transaction().toString()
                : SESSION_PREFIX + session.owner().connectionId() + "/" + session.statement();
    }

    private String party(Server server, long thread) {
        return parties.getOrDefault(new ServerThread(server, thread), server.address() + "/" + thread);
    }
}
