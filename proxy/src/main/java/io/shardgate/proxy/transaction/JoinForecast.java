package io.shardgate.proxy.transaction;

import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Says on which shards a transaction should open snapshots ahead of need. That takes a workload which both reads
 * shards late and commits across them; any other gets no advice, and pays nothing.
 */
public final class JoinForecast {
    private static final long MEMORY_NANOS = TimeUnit.MINUTES.toNanos(5);

    private static final long MOMENT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** After a glance has failed, none is tried for this many times as long as it took. */
    private static final int PAUSE_PER_WASTE = 200;

    private final List<Shard> shards;
    private final SnapshotGate gate;
    private final Map<String, Long> lastLateRead = new ConcurrentHashMap<>();

    private volatile long glancesFrom = System.nanoTime();

    JoinForecast(List<Shard> shards, SnapshotGate gate) {
        this.shards = shards;
        this.gate = gate;
    }

    List<Shard> allShards() {
        return shards;
    }

    void readLate(Shard first, Shard later) {
        long now = System.nanoTime();
        lastLateRead.put(first.keyspace(), now);
        lastLateRead.put(later.keyspace(), now);
    }

    /** For a transaction that reads this shard first. */
    List<Shard> likelyAfter(Shard first) {
        long since = System.nanoTime() - MEMORY_NANOS;
        return readsLate(first, since) && gate.hasMovedSince(first, since)
                ? shards.stream().filter(shard -> readsLate(shard, since)).toList()
                : List.of();
    }

    /** Whether a statement of several steps should open them all. One that can start again takes more of a chance. */
    boolean expectsCommitsOn(List<Shard> possible, boolean canStartAgain) {
        long since = System.nanoTime() - (canStartAgain ? MOMENT_NANOS : MEMORY_NANOS);
        return possible.stream().anyMatch(shard -> gate.hasMovedSince(shard, since));
    }

    boolean favoursGlances(List<Shard> read) {
        return System.nanoTime() - glancesFrom >= 0 && !expectsCommitsOn(read, true);
    }

    void glanceWasted(long nanos) {
        glancesFrom = System.nanoTime() + Math.min(nanos * PAUSE_PER_WASTE, TimeUnit.HOURS.toNanos(1));
    }

    private boolean readsLate(Shard shard, long since) {
        Long last = lastLateRead.get(shard.keyspace());
        return last != null && last - since > 0;
    }
}
