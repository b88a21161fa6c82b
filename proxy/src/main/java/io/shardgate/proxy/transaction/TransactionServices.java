package io.shardgate.proxy.transaction;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.xa.CommitPause;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.cluster.xa.TallyUpkeep;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.transaction.deadlock.DeadlockDetector;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.proxy.transaction.recovery.Recovery;
import io.shardgate.proxy.transaction.snapshot.EagerSnapshotPolicy;
import io.shardgate.proxy.transaction.snapshot.OtherProxies;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.proxy.transaction.snapshot.TallySlots;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the transactions of all sessions share. */
public record TransactionServices(
        ShardPools shards,
        List<Shard> allShards,
        ShardKeys keys,
        Recovery recovery,
        DeadlockDetector deadlocks,
        SnapshotGate gate,
        EagerSnapshotPolicy eagerSnapshots,
        OtherProxies otherProxies,
        TallySlots tallySlots,
        TallyUpkeep tallyUpkeep,
        CommitPause commitPause,
        CommitCounters commits,
        int mostSpares,
        Duration stepTimeout) {

    /** Snapshots opened ahead of need take no more than this part of a pool. */
    private static final int POOL_SHARE_OF_SPARES = 4;

    private static final Duration FOLD_INTERVAL = Duration.ofSeconds(30);

    /**
     * Starts recovery and deadlock detection, which end with the control plane. Across a reload the gate stays the
     * same, as transactions of both sides meet there.
     */
    public static TransactionServices start(
            Config config, ControlPlane control, ShardPools shards, @Nullable TransactionServices earlier) {
        Topology topology = config.topology();
        ShardKeys keys = new ShardKeys(topology);
        Clock clock = control.scheduler().clock();
        InDoubtBranches inDoubt = earlier == null
                ? new InDoubtBranches(clock)
                : earlier.recovery().handOver(topology);
        SnapshotGate gate = earlier == null ? new SnapshotGate(clock, inDoubt) : earlier.gate();
        OtherProxies others = earlier == null
                ? OtherProxies.follow(control.membership(), clock, inDoubt, gate)
                : earlier.otherProxies();
        TallyUpkeep upkeep = new TallyUpkeep(topology, control.pools());
        if (topology.locations().size() > 1) {
            control.scheduler()
                    .repeat(
                            "fold the tallies",
                            FOLD_INTERVAL,
                            () -> others.ifMember(members -> upkeep.foldDeparted(members.all())));
        }
        return new TransactionServices(
                shards,
                List.copyOf(topology.locations().keySet()),
                keys,
                Recovery.start(config, control, keys, inDoubt),
                DeadlockDetector.start(topology, control, keys),
                gate,
                earlier == null ? new EagerSnapshotPolicy(clock, gate) : earlier.eagerSnapshots(),
                others,
                earlier == null
                        ? new TallySlots(shard -> gate.isSettledSince(shard, clock.nanos()))
                        : earlier.tallySlots(),
                upkeep,
                new CommitPause(topology, control.pools(), control.scheduler(), keys),
                earlier == null ? new CommitCounters() : earlier.commits(),
                config.pool().maxSize() / POOL_SHARE_OF_SPARES,
                config.control().commitTimeout());
    }

    /** Whether a snapshot could be opened there without waiting for a server or for recovery. */
    boolean isReady(Shard shard) {
        return shards.isAnswering(shard) && gate.isSettledSince(shard, System.nanoTime());
    }

    /** Whether another proxy's commit may have been under way on these shards since {@code time}. */
    boolean needsTallies(List<Shard> read, long time) {
        return !otherProxies.isAloneSince(read, time);
    }

    CommitPause.@Nullable Share pauseOthers(List<Shard> read) {
        OtherProxies.Members members = otherProxies.members();
        return members.others().isEmpty() ? null : commitPause.pause(read, members.self(), members.others());
    }
}
