package io.shardgate.proxy.transaction.snapshot;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Learns when snapshots should open ahead of need. That saves a refresh or a refusal later, but takes connections that
 * may never be used. Transactions are told apart by the shape of their first read. What is learned outlives a reload.
 */
public final class EagerSnapshotPolicy {
    private static final long MEMORY_NANOS = TimeUnit.MINUTES.toNanos(5);
    private static final long MOMENT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int MOST_SHAPES = 10_000;

    /** After an optimistic read has failed, none is tried for this many times the wasted time. */
    private static final int PAUSE_PER_WASTE = 200;

    /** How many unused snapshots for each transaction it is worth to avoid refreshes, and to avoid refusals. */
    private static final int WASTE_PER_REFRESH = 2;

    private static final int WASTE_PER_REFUSAL = 16;

    private final Clock clock;
    private final SnapshotGate gate;
    private final Cache<Integer, History> byShape = Caffeine.newBuilder()
            .maximumSize(MOST_SHAPES)
            .executor(Runnable::run)
            .build();
    private final Map<Shard, AtomicInteger> spares = new ConcurrentHashMap<>();
    private volatile long optimisticFrom;

    /** A moving average, whose updates may race. */
    private volatile double unequalTallies;

    public enum Outcome {
        PLAIN,
        REFRESHED,
        REFUSED
    }

    private static final class History {
        final Set<String> keyspaces = new HashSet<>();
        double shardsRead;
        double readsSeveral = 1;
        int refusalsInARow;
        long refreshedUntil;
        long refusedUntil;

        History(int shardsRead, long now) {
            this.shardsRead = shardsRead;
            refreshedUntil = now;
            refusedUntil = now;
        }
    }

    public EagerSnapshotPolicy(Clock clock, SnapshotGate gate) {
        this.clock = clock;
        this.gate = gate;
        optimisticFrom = clock.nanos();
    }

    /** The shards, among {@code all}, to open along with the first read of a transaction. */
    public List<Shard> aheadOfNeed(int shape, List<Shard> all) {
        History history = byShape.getIfPresent(shape);
        if (history == null) {
            return List.of();
        }
        synchronized (history) {
            long now = clock.nanos();
            List<Shard> likely = all.stream()
                    .filter(shard -> history.keyspaces.contains(shard.keyspace()))
                    .toList();
            double waste = likely.size() - history.shardsRead;
            boolean againstRefusals = history.refusedUntil - now > 0
                    && (waste <= WASTE_PER_REFUSAL || history.readsSeveral > 0.75 || history.refusalsInARow > 1);
            return againstRefusals || (history.refreshedUntil - now > 0 && waste <= WASTE_PER_REFRESH)
                    ? likely
                    : List.of();
        }
    }

    /** Learns from a transaction that has read these shards, or has tried to. */
    public void ended(int shape, Collection<Shard> read, Outcome outcome) {
        History history = outcome == Outcome.PLAIN
                ? byShape.getIfPresent(shape)
                : byShape.get(shape, absent -> new History(read.size(), clock.nanos()));
        if (history == null) {
            return;
        }
        synchronized (history) {
            read.forEach(shard -> history.keyspaces.add(shard.keyspace()));
            history.shardsRead = averaged(history.shardsRead, read.size());
            history.readsSeveral = averaged(history.readsSeveral, read.size() > 1 ? 1 : 0);
            if (outcome == Outcome.REFUSED) {
                history.refusalsInARow++;
                history.refusedUntil = clock.nanos() + MEMORY_NANOS;
            } else if (read.size() > 1) {
                history.refusalsInARow = 0;
            }
            if (outcome != Outcome.PLAIN) {
                history.refreshedUntil = clock.nanos() + MEMORY_NANOS;
            }
        }
    }

    /** Counts a connection that is held ahead of need, unless the shard has {@code most} of those already. */
    public boolean tryTakeSpare(Shard shard, int most) {
        return spares.computeIfAbsent(shard, absent -> new AtomicInteger())
                        .getAndUpdate(held -> held < most ? held + 1 : held)
                < most;
    }

    public void returnSpare(Shard shard) {
        requireNonNull(spares.get(shard)).decrementAndGet();
    }

    /**
     * Whether a statement of several steps should open all its snapshots first. One that can be restarted does so less
     * readily.
     */
    public boolean expectsCommitsOn(List<Shard> shards, TableSet tables, boolean canRestart) {
        long since = clock.nanos() - (canRestart ? MOMENT_NANOS : MEMORY_NANOS);
        return shards.stream()
                        .filter(shard -> gate.mayHaveChanged(shard, tables, since))
                        .limit(2)
                        .count()
                > 1;
    }

    public boolean favoursOptimisticReads(List<Shard> shards, TableSet tables) {
        return clock.nanos() - optimisticFrom >= 0 && !expectsCommitsOn(shards, tables, true);
    }

    public void optimisticReadFailed(long nanos) {
        optimisticFrom = clock.nanos() + Math.min(nanos * PAUSE_PER_WASTE, TimeUnit.HOURS.toNanos(1));
    }

    public void talliesCompared(boolean equal) {
        unequalTallies = averaged(unequalTallies, equal ? 0 : 1);
    }

    /** Whether opening snapshots again is likely to fail, unless other proxies' commits are paused. */
    public boolean talliesOftenDiffer() {
        return unequalTallies > 0.5;
    }

    private static double averaged(double average, double sample) {
        return average + (sample - average) / 32;
    }
}
