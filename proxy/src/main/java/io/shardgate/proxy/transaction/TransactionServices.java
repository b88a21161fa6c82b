package io.shardgate.proxy.transaction;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.transaction.deadlock.DeadlockDetector;
import io.shardgate.proxy.transaction.recovery.Recovery;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the transactions of all sessions share. */
public record TransactionServices(
        ShardPools shards,
        ShardKeys keys,
        Recovery recovery,
        DeadlockDetector deadlocks,
        SnapshotGate gate,
        EagerSnapshotPolicy eagerSnapshots,
        CommitCounters commits,
        Duration stepTimeout) {
    /**
     * Starts recovery and deadlock detection, which end with the control plane. Across a reload the gate stays the
     * same, as transactions of both sides meet there.
     */
    public static TransactionServices start(
            Config config, ControlPlane control, ShardPools shards, @Nullable TransactionServices earlier) {
        Topology topology = config.topology();
        ShardKeys keys = new ShardKeys(topology);
        Recovery recovery = Recovery.start(config, control, keys, earlier == null ? null : earlier.recovery());
        SnapshotGate gate = earlier == null
                ? new SnapshotGate(control.scheduler().clock(), recovery.inDoubtBranches())
                : earlier.gate();
        return new TransactionServices(
                shards,
                keys,
                recovery,
                DeadlockDetector.start(topology, control, keys),
                gate,
                new EagerSnapshotPolicy(List.copyOf(topology.locations().keySet()), gate),
                earlier == null ? new CommitCounters() : earlier.commits(),
                config.control().commitTimeout());
    }

    /** Whether a snapshot could be opened on the shard without waiting for its server or for recovery. */
    boolean isReady(Shard shard) {
        return shards.isAnswering(shard) && gate.isSettled(shard);
    }
}
