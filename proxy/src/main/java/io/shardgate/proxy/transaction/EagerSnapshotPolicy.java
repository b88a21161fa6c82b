package io.shardgate.proxy.transaction;

import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Says on which shards a transaction should open snapshots before it reads there. That pays only where transactions
 * read shards late while others commit across them.
 */
public final class EagerSnapshotPolicy {
    private static final long MEMORY_NANOS = TimeUnit.MINUTES.toNanos(5);

    private static final long MOMENT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** After an optimistic read has failed, none is tried for this many times the wasted time. */
    private static final int PAUSE_PER_WASTE = 200;

    private final List<Shard> shards;
    private final SnapshotGate gate;
    private final Map<String, Long> lastLateRead = new ConcurrentHashMap<>();

    private volatile long optimisticFrom = System.nanoTime();

    EagerSnapshotPolicy(List<Shard> shards, SnapshotGate gate) {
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

    /**
     * Whether a statement of several steps should open all its snapshots first. One that can be restarted does so less
     * readily.
     */
    boolean expectsCommitsOn(List<Shard> possible, boolean canStartAgain) {
        long since = System.nanoTime() - (canStartAgain ? MOMENT_NANOS : MEMORY_NANOS);
        return possible.stream().anyMatch(shard -> gate.hasMovedSince(shard, since));
    }

    boolean favoursOptimisticReads(List<Shard> read) {
        return System.nanoTime() - optimisticFrom >= 0 && !expectsCommitsOn(read, true);
    }

    void optimisticReadFailed(long nanos) {
        optimisticFrom = System.nanoTime() + Math.min(nanos * PAUSE_PER_WASTE, TimeUnit.HOURS.toNanos(1));
    }

    private boolean readsLate(Shard shard, long since) {
        Long last = lastLateRead.get(shard.keyspace());
        return last != null && last - since > 0;
    }
}
