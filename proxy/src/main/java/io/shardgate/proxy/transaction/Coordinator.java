package io.shardgate.proxy.transaction;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.ShardKeys;
import io.shardgate.proxy.deadlock.DeadlockDetector;
import io.shardgate.proxy.recovery.Recovery;
import io.shardgate.proxy.shard.Shards;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the transactions of all sessions share. */
public record Coordinator(
        Shards shards,
        ShardKeys keys,
        Recovery recovery,
        DeadlockDetector deadlocks,
        SnapshotGate gate,
        JoinForecast forecast,
        Commits commits,
        Duration stepTimeout) {
    /**
     * Starts recovery and deadlock detection, which end with the control plane. Across a reload the gate stays the
     * same, as transactions of both sides meet there.
     */
    public static Coordinator start(Config config, ControlPlane control, Shards shards, @Nullable Coordinator earlier) {
        Topology topology = config.topology();
        ShardKeys keys = new ShardKeys(topology);
        Recovery recovery = Recovery.start(config, control, keys, earlier == null ? null : earlier.recovery());
        SnapshotGate gate = earlier == null ? new SnapshotGate(recovery.doubts()) : earlier.gate();
        return new Coordinator(
                shards,
                keys,
                recovery,
                DeadlockDetector.start(topology, control, keys),
                gate,
                new JoinForecast(List.copyOf(topology.locations().keySet()), gate),
                earlier == null ? new Commits() : earlier.commits(),
                config.control().commitTimeout());
    }
}
