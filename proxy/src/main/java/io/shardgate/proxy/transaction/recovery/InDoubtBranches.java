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

    /** Forgets a shard's state until the next scan, because its primary has changed. */
    synchronized void startOver(Shard shard) {
        OnShard known = on(shard);
        known.everScanned = false;
        known.settled = false;
    }

    /** Recovery leaves the transaction alone until {@link #commitEnded}. */
    public void commitStarted(TransactionId id) {
        committing.add(id);
    }

    public void commitEnded(TransactionId id) {
        committing.remove(id);
    }

    /** Hands recovery a branch that may still be prepared, and whose transaction may have committed on other shards. */
    public synchronized void abandon(Shard shard, BranchId branch) {
        OnShard known = on(shard);
        known.settled = false;
        known.awaited.put(branch, clock.nanos());
    }

    /** As {@link #abandon}, for a transaction that has committed. The future completes when the branch has committed too. */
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

    /**
     * Records a listing of prepared branches. Snapshots wait for all branches of the first listing, as a dead proxy may
     * have left them.
     */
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
