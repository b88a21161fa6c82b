package io.shardgate.proxy.transaction.recovery;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.PreparedBranches;
import io.shardgate.proxy.cluster.xa.PrimaryProof;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.cluster.xa.UnresolvedCommits;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;

/** Runs one {@link DecisionSweep}, and a {@link BranchResolver} for each server, so that no server delays another. */
public final class Recovery {
    private static final Duration SCAN_INTERVAL = Duration.ofMillis(200);
    private static final Duration START_WAIT = Duration.ofSeconds(2);

    private final Topology topology;
    private final ControlPlane control;
    private final ShardKeys keys;
    private final InDoubtBranches inDoubtBranches;
    private final CommitLog commitLog;
    private final PreparedBranches branches;
    private volatile boolean replaced;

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

    public UnresolvedCommits.Report unresolved() {
        return new UnresolvedCommits(
                        topology,
                        control.pools(),
                        server -> control.serving().health(server).isAnswering())
                .list(inDoubtBranches::awaited);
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
}
