package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps readers from opening snapshots while a two-phase commit has reached only some of their shards. Readers and
 * commits that share two shards pass in alternating batches.
 */
public final class SnapshotGate {
    private static final long RECHECK_MILLIS = 25;
    /**
     * A waiter that has been blocked this long stops blocking the queue behind it, so a stuck shard stalls no healthy
     * one.
     */
    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** A commit waits no longer than this for a reader, whose snapshots are then void. */
    private static final long OVERRUN_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Clock clock;
    private final InDoubtBranches inDoubtBranches;
    private final Map<Shard, Traffic> traffic = new ConcurrentHashMap<>();
    private final AtomicInteger shardsSeen = new AtomicInteger();
    private final List<Pass> inside = new ArrayList<>();
    private final List<Pass> waiting = new ArrayList<>();

    private final class Traffic {
        final int number;
        final AtomicInteger delivering = new AtomicInteger();
        volatile long lastDelivered = clock.nanos() - TimeUnit.DAYS.toNanos(1);

        Traffic(int number) {
            this.number = number;
        }
    }

    final class Pass implements AutoCloseable {
        private final boolean commit;
        private final List<Shard> shards;
        private final BitSet numbers = new BitSet();
        private final CompletableFuture<Boolean> admitted = new CompletableFuture<>();
        private long admittedAt;
        private volatile boolean overrun;

        private Pass(boolean commit, List<Shard> shards) {
            this.commit = commit;
            this.shards = shards;
            shards.forEach(shard -> numbers.set(on(shard).number));
        }

        boolean isAdmitted() {
            return admitted.isDone();
        }

        boolean wasOverrun() {
            return overrun;
        }

        @Override
        public void close() {
            leave(this);
        }

        private boolean conflictsWith(Pass other) {
            if (commit == other.commit) {
                return false;
            }
            BitSet common = (BitSet) numbers.clone();
            common.and(other.numbers);
            return common.cardinality() > 1;
        }
    }

    SnapshotGate(Clock clock, InDoubtBranches inDoubtBranches) {
        this.clock = clock;
        this.inDoubtBranches = inDoubtBranches;
    }

    Pass enterToCommit(List<Shard> writers) {
        return requireNonNull(await(enqueue(true, writers), Long.MAX_VALUE));
    }

    /** Null if a commit has reached only some of the shards for longer than {@code patience}. */
    @Nullable
    Pass enterToRead(List<Shard> shards, Duration patience) {
        return await(enqueue(false, shards), patience.toNanos());
    }

    /** Whether a cross-shard commit has been on its way to the shard at any time since then. */
    boolean hasMovedSince(Shard shard, long time) {
        Traffic seen = on(shard);
        return seen.delivering.get() > 0 || seen.lastDelivered - time >= 0;
    }

    /** Whether a snapshot could be opened there without waiting for recovery. */
    boolean isSettled(Shard shard) {
        return inDoubtBranches.isSettledSince(shard, clock.nanos());
    }

    /**
     * Whether snapshots that were opened on these shards since {@code time}, without a pass, agree. A commit can be
     * seen by half only if it reached both a shard of {@code some} and another shard of {@code others}.
     */
    boolean agreeSince(List<Shard> some, List<Shard> others, long time) {
        return Stream.concat(some.stream(), others.stream())
                        .allMatch(shard -> inDoubtBranches.isSettledSince(shard, time))
                && some.stream()
                        .filter(shard -> hasMovedSince(shard, time))
                        .noneMatch(moved ->
                                others.stream().anyMatch(other -> !other.equals(moved) && hasMovedSince(other, time)));
    }

    /** Never blocks. The pass may not be admitted yet. */
    synchronized Pass enqueue(boolean commit, List<Shard> shards) {
        Pass pass = new Pass(commit, shards);
        waiting.add(pass);
        admit();
        return pass;
    }

    private @Nullable Pass await(Pass pass, long patienceNanos) {
        Transport.requireOffEventLoop("waiting at the snapshot gate");
        long start = clock.nanos();
        while (!pass.admitted
                .copy()
                .completeOnTimeout(false, RECHECK_MILLIS, TimeUnit.MILLISECONDS)
                .join()) {
            synchronized (this) {
                boolean gaveUp = clock.nanos() - start > patienceNanos && waiting.remove(pass);
                admit();
                if (gaveUp) {
                    return null;
                }
            }
        }
        return pass;
    }

    private synchronized void leave(Pass pass) {
        inside.remove(pass);
        if (pass.commit) {
            for (Shard shard : pass.shards) {
                Traffic seen = on(shard);
                seen.lastDelivered = clock.nanos();
                seen.delivering.decrementAndGet();
            }
        }
        admit();
    }

    /**
     * Admits the waiters that nothing blocks. A waiter overtakes others only together with the longest waiter, so nobody
     * starves.
     */
    synchronized void admit() {
        long now = clock.nanos();
        List<Pass> ahead = new ArrayList<>();
        Pass leader = null;
        for (Iterator<Pass> queue = waiting.iterator(); queue.hasNext(); ) {
            Pass pass = queue.next();
            if (!pass.commit
                    && !pass.shards.stream().allMatch(shard -> inDoubtBranches.isSettledSince(shard, clock.nanos()))) {
                continue;
            }
            long blockedFor = blockedFor(pass, now);
            if (blockedFor > SLOW_NANOS) {
                continue;
            }
            boolean followsLeader = leader != null && leader.commit == pass.commit;
            if (blockedFor >= 0 || (!followsLeader && ahead.stream().anyMatch(pass::conflictsWith))) {
                ahead.add(pass);
                continue;
            }
            leader = leader == null && ahead.isEmpty() ? pass : leader;
            queue.remove();
            let(pass, now);
        }
    }

    /** The age of the oldest admitted pass that conflicts with this one, or -1 if none does. */
    private long blockedFor(Pass pass, long now) {
        long longest = -1;
        for (Pass other : inside) {
            if (pass.conflictsWith(other)) {
                long held = now - other.admittedAt;
                if (pass.commit && held > OVERRUN_NANOS) {
                    other.overrun = true;
                } else {
                    longest = Math.max(longest, held);
                }
            }
        }
        return longest;
    }

    private void let(Pass pass, long now) {
        if (pass.commit) {
            pass.shards.forEach(shard -> on(shard).delivering.incrementAndGet());
        }
        pass.admittedAt = now;
        inside.add(pass);
        pass.admitted.complete(true);
    }

    private Traffic on(Shard shard) {
        return traffic.computeIfAbsent(shard, unknown -> new Traffic(shardsSeen.getAndIncrement()));
    }
}
