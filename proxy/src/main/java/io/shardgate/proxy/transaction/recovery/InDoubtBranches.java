package io.shardgate.proxy.transaction.recovery;

import static java.util.stream.Collectors.toSet;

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
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The in-doubt XA branches that this proxy knows of, which snapshots must wait for. */
public final class InDoubtBranches {
    private final Clock clock;
    private final Map<Shard, OnShard> shards = new ConcurrentHashMap<>();
    private final Set<TransactionId> committing = ConcurrentHashMap.newKeySet();

    private final class OnShard {
        /** Branches that snapshots must wait for, and since when. */
        final Map<BranchId, Long> awaited = new HashMap<>();

        final Map<BranchId, CompletableFuture<Boolean>> finished = new HashMap<>();

        /** Another proxy's branches, which snapshots may see by half unless they compare tallies. Null until listed. */
        @Nullable
        Set<BranchId> inherited = Set.of();

        /** A listing that began before this tells too little. */
        long listFrom = clock.nanos() - TimeUnit.DAYS.toNanos(1);

        boolean everScanned;
        boolean alone;
        volatile boolean settled;
        volatile long settledAt;
        volatile @Nullable Long inheritsNothingSince = listFrom;
    }

    public InDoubtBranches(Clock clock) {
        this.clock = clock;
    }

    /** For a shard that is on another server from now on: nothing is known of it until the next scan. */
    synchronized void startOver(Shard shard) {
        OnShard known = on(shard);
        known.listFrom = clock.nanos();
        known.everScanned = known.alone;
        known.settled = known.alone;
    }

    /** After a time in which other proxies may have committed without tallies. */
    public synchronized void startOver() {
        shards.keySet().forEach(this::startOver);
    }

    /** Once all other proxies are gone. Their branches hold up no snapshot, as tallies tell of them. */
    public synchronized void inherit() {
        for (OnShard known : shards.values()) {
            known.listFrom = clock.nanos();
            known.inherited = null;
            known.inheritsNothingSince = null;
        }
    }

    public boolean inheritsNothingSince(Shard shard, long time) {
        Long since = on(shard).inheritsNothingSince;
        return since != null && since - time <= 0;
    }

    /** For the only shard of a deployment. */
    synchronized void hasNoBranches(Shard shard) {
        scanned(shard, clock.nanos(), List.of());
        on(shard).alone = true;
    }

    /** Whether the shard's branches must be listed, whatever recovery's schedule says. */
    synchronized boolean awaitsListing(Shard shard) {
        return !on(shard).everScanned || on(shard).inherited == null;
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
        known.alone = false;
        if (startedAt - known.listFrom < 0) {
            return;
        }
        Set<BranchId> inherited = known.inherited;
        known.inherited = prepared.stream()
                .filter(branch -> inherited == null || inherited.contains(branch))
                .collect(toSet());
        if (known.inherited.isEmpty() && known.inheritsNothingSince == null) {
            known.inheritsNothingSince = clock.nanos();
        }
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
