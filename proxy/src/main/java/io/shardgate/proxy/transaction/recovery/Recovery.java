package io.shardgate.proxy.transaction.recovery;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.PreparedBranches;
import io.shardgate.proxy.cluster.xa.PrimaryProof;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one {@link DecisionSweep}, and a {@link BranchResolver} for each server, so that no server delays another. */
public final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
    private static final Duration SCAN_INTERVAL = Duration.ofMillis(200);
    private static final Duration START_WAIT = Duration.ofSeconds(2);

    private final Topology topology;
    private final ControlPlane control;
    private final ShardKeys keys;
    private final InDoubtBranches inDoubtBranches;
    private final CommitLog commitLog;
    private final PreparedBranches branches;
    private volatile boolean replaced;

    /**
     * A transaction with a prepared branch.
     *
     * @param state a {@link CommitLog.Outcome}, or UNKNOWN while the commit point can't be asked
     * @param participants the commit point, then the shards with a prepared branch
     */
    public record Unresolved(TransactionId id, String state, List<String> participants) {}

    /** {@code unseen} are the shards that couldn't be asked. */
    public record Report(List<Unresolved> transactions, List<Shard> unseen) {}

    private Recovery(Topology topology, ControlPlane control, ShardKeys keys, InDoubtBranches inDoubtBranches) {
        this.topology = topology;
        this.control = control;
        this.keys = keys;
        this.inDoubtBranches = inDoubtBranches;
        PrimaryProof proof = new PrimaryProof(topology, control.pools());
        commitLog = new CommitLog(control.pools(), proof);
        branches = new PreparedBranches(control.pools(), proof);
    }

    /**
     * Runs until the control plane closes or a later one takes its place. Returns after a first round on the servers
     * that answer promptly.
     */
    public static Recovery start(Config config, ControlPlane control, ShardKeys keys, InDoubtBranches inDoubtBranches) {
        Recovery recovery = new Recovery(config.topology(), control, keys, inDoubtBranches);
        control.scheduler()
                .runForEach(
                        "start recovery",
                        config.topology().primaries(),
                        START_WAIT,
                        server -> recovery.watch(server, config.control().takeoverAfter()));
        DecisionSweep sweep = new DecisionSweep(control.serving(), keys, recovery.commitLog, recovery.branches);
        recovery.repeat("sweep the commit log", config.control().sweepInterval(), sweep::run);
        return recovery;
    }

    public InDoubtBranches inDoubtBranches() {
        return inDoubtBranches;
    }

    /** Lists the branches twice, to leave out commits that are merely in progress. */
    public Report unresolved() {
        Set<Shard> unseen = new LinkedHashSet<>();
        Map<TransactionId, String> states = new HashMap<>();
        prepared(unseen).keySet().forEach(id -> states.put(id, state(id)));
        List<Unresolved> found = new ArrayList<>();
        prepared(unseen).forEach((id, shards) -> {
            String state = states.get(id);
            if (state != null) {
                Stream<String> commitPoint = Stream.of(
                        keys.shard(id.commitPoint()).map(Shard::toString).orElse("?"));
                found.add(new Unresolved(
                        id,
                        state,
                        Stream.concat(commitPoint, shards.stream().map(Shard::toString))
                                .toList()));
            }
        });
        return new Report(found, List.copyOf(unseen));
    }

    PreparedBranches branches() {
        return branches;
    }

    /** Filters a server's prepared branches, which may include other deployments', down to one shard's. */
    List<BranchId> on(Shard shard, Collection<BranchId> prepared) {
        return prepared.stream()
                .filter(branch -> branch.shard() == keys.of(shard))
                .toList();
    }

    Shard shardOf(BranchId branch) {
        return keys.shard(branch.shard()).orElseThrow();
    }

    private Shard commitPoint(TransactionId id) throws SQLException {
        return keys.shard(id.commitPoint())
                .orElseThrow(() -> new SQLException("the shard that decides it is not in this proxy's configuration"));
    }

    Server decidingServer(TransactionId id) throws SQLException {
        return topology.location(commitPoint(id)).primary();
    }

    CommitLog.Outcome outcome(TransactionId id) throws SQLException {
        Shard shard = commitPoint(id);
        if (!control.serving().isAnswering(shard)) {
            throw new SQLException("shard " + shard + ", which decides it, doesn't answer");
        }
        return commitLog.outcome(decidingServer(id), id);
    }

    void keepDecision(TransactionId id) throws SQLException {
        commitLog.keep(decidingServer(id), id);
    }

    /** A server that is no longer a shard's primary must not be asked how a transaction ended. */
    public InDoubtBranches handOver(Topology next) {
        replaced = true;
        topology.locations().forEach((shard, location) -> {
            Topology.Location now = next.locations().get(shard);
            if (now == null
                    || !now.primary().address().equals(location.primary().address())) {
                inDoubtBranches.startOver(shard);
            }
        });
        return inDoubtBranches;
    }

    boolean isReplaced() {
        return replaced;
    }

    private void repeat(String name, Duration interval, Runnable task) {
        control.scheduler().repeatWhile(name, () -> interval, () -> {
            if (!replaced) {
                task.run();
            }
            return !replaced;
        });
    }

    private void watch(Server server, Duration takeoverAfter) {
        String name = "recovery on " + server.address();
        if (topology.locations().size() == 1) {
            // A lone shard has no branches, and its account may lack the right to list them.
            inDoubtBranches.hasNoBranches(topology.shardsOn(server).getFirst());
            return;
        }
        BranchResolver resolver = new BranchResolver(this, control, server, topology.shardsOn(server), takeoverAfter);
        control.scheduler().run(name, resolver::run).join();
        repeat(name, SCAN_INTERVAL, resolver::run);
    }

    /**
     * The shards with a prepared branch, by transaction. Unreachable shards are added to {@code unseen}, and contribute
     * their last known branches.
     */
    private Map<TransactionId, List<Shard>> prepared(Set<Shard> unseen) {
        Map<TransactionId, List<Shard>> found = new TreeMap<>(Comparator.comparing(TransactionId::toString));
        BiConsumer<Shard, Collection<BranchId>> add = (shard, prepared) ->
                prepared.forEach(branch -> found.computeIfAbsent(branch.transaction(), id -> new ArrayList<>())
                        .add(shard));
        for (Server server : topology.primaries()) {
            List<Shard> shards = topology.shardsOn(server);
            try {
                if (control.serving().health(server).isAnswering()) {
                    List<BranchId> listed = branches.list(server);
                    shards.forEach(shard -> add.accept(shard, on(shard, listed)));
                    continue;
                }
            } catch (SQLException e) {
                LOG.debug("Cannot list the branches of {}: {}", server.address(), e.getMessage());
            }
            unseen.addAll(shards);
            shards.forEach(shard -> add.accept(shard, inDoubtBranches.awaited(shard)));
        }
        return found;
    }

    private String state(TransactionId id) {
        try {
            return outcome(id).name();
        } catch (SQLException e) {
            return "UNKNOWN";
        }
    }
}
