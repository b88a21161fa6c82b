package io.shardgate.proxy.transaction.recovery;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.vschema.Shard;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The in-doubt XA branches that this proxy knows of, which snapshots must wait for. */
public final class InDoubtBranches {
    private final Clock clock;
    private final Map<Shard, OnShard> shards = new ConcurrentHashMap<>();
    private final Set<TransactionId> committing = ConcurrentHashMap.newKeySet();

    private static final class OnShard {
        /** Branches that snapshots must wait for, and since when. */
        final Map<BranchId, Long> awaited = new HashMap<>();

        final Map<BranchId, CompletableFuture<Boolean>> finished = new HashMap<>();

        boolean everScanned;
        volatile boolean settled;
        volatile long settledAt;
    }

    public InDoubtBranches(Clock clock) {
        this.clock = clock;
    }

    /** For a shard that is on another server from now on: nothing is known of it until the next scan. */
    synchronized void startOver(Shard shard) {
        OnShard known = on(shard);
        known.everScanned = false;
        known.settled = false;
    }

    /** Recovery leaves a transaction alone between this and {@link #commitEnded}. */
    public void commitStarted(TransactionId id) {
        committing.add(id);
    }

    public void commitEnded(TransactionId id) {
        committing.remove(id);
    }

    /** A branch may still be prepared, although its transaction may have committed elsewhere. */
    public synchronized void abandon(Shard shard, BranchId branch) {
        OnShard known = on(shard);
        known.settled = false;
        known.awaited.put(branch, clock.nanos());
    }

    /** As {@link #abandon}, for a transaction that has committed. The result is done when the branch has too. */
    public synchronized CompletableFuture<?> abandonCommitted(Shard shard, BranchId branch) {
        abandon(shard, branch);
        return on(shard).finished.computeIfAbsent(branch, absent -> new CompletableFuture<>());
    }

    /** Whether the shard has had no in-doubt branch, of this proxy or from before its start, since that time. */
    public boolean isSettledSince(Shard shard, long time) {
        OnShard known = on(shard);
        return known.settled && known.settledAt - time <= 0;
    }

    boolean isCommitting(TransactionId id) {
        return committing.contains(id);
    }

    synchronized Set<BranchId> awaited(Shard shard) {
        return Set.copyOf(on(shard).awaited.keySet());
    }

    /** Takes in a listing of prepared branches. All in the first listing are awaited, as a dead proxy may have left them. */
    public synchronized void scanned(Shard shard, long startedAt, List<BranchId> prepared) {
        OnShard known = on(shard);
        if (!known.everScanned) {
            known.everScanned = true;
            prepared.forEach(branch -> known.awaited.put(branch, startedAt));
        }
        known.awaited
                .entrySet()
                .removeIf(entry -> entry.getValue() - startedAt < 0 && !prepared.contains(entry.getKey()));
        if (!known.settled && known.awaited.isEmpty()) {
            known.settledAt = clock.nanos();
            known.settled = true;
        }
        known.finished
                .entrySet()
                .removeIf(entry -> !known.awaited.containsKey(entry.getKey())
                        && entry.getValue().complete(true));
    }

    private OnShard on(Shard shard) {
        return shards.computeIfAbsent(shard, unknown -> new OnShard());
    }
}
