package io.shardgate.proxy.transaction;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.range.KeyRange;
import java.util.List;

/** Four shards, and ids of transactions on them. */
public final class Shards {
    public static final Shard A = shard("-40");
    public static final Shard B = shard("40-80");
    public static final Shard C = shard("80-c0");
    public static final Shard D = shard("c0-");

    private Shards() {}

    public static BranchId newBranch() {
        return new BranchId(TransactionId.next(0, 1, 1), 2, 2);
    }

    /** As after recovery's first listing, which found nothing. */
    public static InDoubtBranches noneInDoubt(Clock clock) {
        InDoubtBranches inDoubt = new InDoubtBranches(clock);
        List.of(A, B, C, D).forEach(shard -> inDoubt.scanned(shard, clock.nanos(), List.of()));
        return inDoubt;
    }

    private static Shard shard(String name) {
        return new Shard("bank", name, KeyRange.parse(name));
    }
}
