package io.shardgate.proxy.transaction.snapshot;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Orders this proxy's commits and the readers that open snapshots on several shards, by two rules.
 *
 * <ul>
 *   <li>A reader doesn't open snapshots while a two-phase commit has reached only some of its shards. Readers and
 *       commits that share two shards and a table pass in alternating batches.
 *   <li>Any commit waits for the readers that were already opening snapshots on its shard when it arrived. So a commit
 *       that a snapshot shows began before the opening, and all commits acknowledged before that one are shown too.
 * </ul>
 */
public final class SnapshotGate {
    private static final long RECHECK_MILLIS = 25;

    /** A waiter blocked for this long stops blocking the queue behind it, so a stuck shard stalls no healthy one. */
    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Clock clock;
    private final InDoubtBranches inDoubtBranches;
    private final CommitTraffic traffic;
    private final Map<Shard, Integer> numbers = new HashMap<>();
    private final List<Pass> commits = new ArrayList<>();
    private final List<Pass> waiting = new ArrayList<>();

    /** Replaced, never changed, as single-shard commits read it without the lock. */
    private volatile List<Pass> readers = List.of();

    /** A commit on its way to the shards. Close it when they have answered. */
    public interface Commit extends AutoCloseable {
        @Override
        void close();
    }

    /** A place in the gate, for a reader or a two-phase commit. */
    public final class Pass implements Commit {
        private final boolean commit;
        private final Collection<Shard> shards;
        private final BitSet shardNumbers = new BitSet();
        private final TableSet tables;
        private final long longestDelayNanos;
        private final CompletableFuture<Boolean> admitted = new CompletableFuture<>();
        private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
        private long admittedAt;
        private volatile boolean overrun;

        private Pass(boolean commit, Collection<Shard> shards, TableSet tables, Duration longestDelay) {
            this.commit = commit;
            this.shards = Set.copyOf(shards);
            this.tables = tables;
            longestDelayNanos = longestDelay.toNanos();
            shards.forEach(shard -> shardNumbers.set(numbers.computeIfAbsent(shard, absent -> numbers.size())));
        }

        boolean isAdmitted() {
            return admitted.isDone();
        }

        /** Whether a commit has stopped waiting for this reader, whose snapshots may then disagree. */
        public boolean wasOverrun() {
            return overrun;
        }

        @Override
        public void close() {
            leave(this);
        }

        private boolean conflictsWith(Pass other) {
            if (commit == other.commit || !tables.overlaps(other.tables)) {
                return false;
            }
            BitSet common = (BitSet) shardNumbers.clone();
            common.and(other.shardNumbers);
            return common.cardinality() > 1;
        }

        /** A reader with no shards stands for one of another proxy, and delays commits everywhere. */
        private boolean delays(Shard shard, TableSet written) {
            return (shards.isEmpty() || shards.contains(shard)) && tables.overlaps(written) && !overrun;
        }

        private void awaitClose() {
            while (!overrun && !completesSoon(closed)) {
                if (clock.nanos() - admittedAt > longestDelayNanos) {
                    overrun = true;
                }
            }
        }
    }

    public SnapshotGate(Clock clock, InDoubtBranches inDoubtBranches) {
        this.clock = clock;
        this.inDoubtBranches = inDoubtBranches;
        traffic = new CommitTraffic(clock);
    }

    /** For a commit on one shard, a write in autocommit included. Null if it would have to wait. */
    public @Nullable Commit tryEnterToCommit(Shard shard, TableSet written) {
        List<Pass> opening = readers;
        for (int index = 0; index < opening.size(); index++) {
            if (opening.get(index).delays(shard, written)) {
                return null;
            }
        }
        return start(shard, written);
    }

    public Commit enterToCommit(Shard shard, TableSet written) {
        readers.stream().filter(reader -> reader.delays(shard, written)).forEach(Pass::awaitClose);
        return start(shard, written);
    }

    /** For the last two steps of a two-phase commit. */
    public Commit enterToCommit(List<Shard> writers, TableSet written) {
        for (Pass reader : readers) {
            // The queue deals with the readers that share several shards.
            if (reader.shards.stream().filter(writers::contains).count() < 2
                    && writers.stream().anyMatch(shard -> reader.delays(shard, written))) {
                reader.awaitClose();
            }
        }
        return requireNonNull(await(enqueue(true, writers, written, Duration.ZERO), Long.MAX_VALUE));
    }

    /**
     * Null if a commit has reached only some of the shards for longer than {@code patience}.
     *
     * @param longestDelay how long commits wait for this reader before they {@linkplain Pass#wasOverrun overrun} it
     */
    public @Nullable Pass enterToRead(
            Collection<Shard> shards, TableSet tables, Duration patience, Duration longestDelay) {
        return await(enqueue(false, shards, tables, longestDelay), patience.toNanos());
    }

    /** Delays new commits to the tables, while another proxy opens snapshots that must show one moment. Never blocks. */
    public synchronized Pass delayCommits(TableSet tables, Duration longestDelay) {
        Pass pass = new Pass(false, List.of(), tables, longestDelay);
        let(pass, clock.nanos());
        return pass;
    }

    /** Whether a commit of this proxy may have changed one of the tables on the shard since {@code time}. */
    public boolean mayHaveChanged(Shard shard, TableSet tables, long time) {
        return traffic.wasRunningSince(shard, tables, time);
    }

    /** Whether recovery has had nothing to finish on the shard since {@code time}. */
    public boolean isSettledSince(Shard shard, long time) {
        return inDoubtBranches.isSettledSince(shard, time);
    }

    /**
     * Whether snapshots that were opened since {@code time} without a pass agree on this proxy's commits. It takes
     * changes on two shards to show half a commit, or two commits out of order.
     */
    public boolean agreeSince(Collection<Shard> shards, TableSet tables, long time) {
        int changed = 0;
        for (Shard shard : shards) {
            changed += mayHaveChanged(shard, tables, time) ? 1 : 0;
            if (changed > 1 || !isSettledSince(shard, time)) {
                return false;
            }
        }
        return true;
    }

    /** Never blocks. The pass may not be admitted yet. */
    synchronized Pass enqueue(boolean commit, Collection<Shard> shards, TableSet tables, Duration longestDelay) {
        Pass pass = new Pass(commit, shards, tables, longestDelay);
        waiting.add(pass);
        admit();
        return pass;
    }

    private Commit start(Shard shard, TableSet written) {
        traffic.started(shard, written);
        return () -> traffic.ended(shard, written);
    }

    private @Nullable Pass await(Pass pass, long patienceNanos) {
        long start = clock.nanos();
        while (!completesSoon(pass.admitted)) {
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

    private static boolean completesSoon(CompletableFuture<Boolean> event) {
        Transport.requireOffEventLoop("waiting at the snapshot gate");
        return event.isDone()
                || event.copy()
                        .completeOnTimeout(false, RECHECK_MILLIS, TimeUnit.MILLISECONDS)
                        .join();
    }

    private synchronized void leave(Pass pass) {
        if (!pass.closed.complete(true)) {
            return;
        }
        if (pass.commit) {
            commits.remove(pass);
            pass.shards.forEach(shard -> traffic.ended(shard, pass.tables));
        } else {
            readers = readers.stream().filter(reader -> reader != pass).toList();
        }
        admit();
    }

    /** Admits the waiters that nothing blocks. A waiter overtakes only along with the longest waiter, so none starves. */
    synchronized void admit() {
        long now = clock.nanos();
        List<Pass> ahead = new ArrayList<>();
        Pass leader = null;
        for (Iterator<Pass> queue = waiting.iterator(); queue.hasNext(); ) {
            Pass pass = queue.next();
            if (!pass.commit && !pass.shards.stream().allMatch(shard -> isSettledSince(shard, clock.nanos()))) {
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
        for (Pass other : pass.commit ? readers : commits) {
            if (pass.conflictsWith(other)) {
                long held = now - other.admittedAt;
                if (pass.commit && held > other.longestDelayNanos) {
                    other.overrun = true;
                } else {
                    longest = Math.max(longest, held);
                }
            }
        }
        return longest;
    }

    private void let(Pass pass, long now) {
        pass.admittedAt = now;
        if (pass.commit) {
            pass.shards.forEach(shard -> traffic.started(shard, pass.tables));
            commits.add(pass);
        } else {
            readers = Stream.concat(readers.stream(), Stream.of(pass)).toList();
        }
        pass.admitted.complete(true);
    }
}
