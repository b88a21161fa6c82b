package io.shardgate.proxy.transaction;

import io.shardgate.vschema.Shard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A read of several shards outside any transaction, for which each shard opens its own snapshot. These agree unless a
 * cross-shard commit was on its way meanwhile, which is checked before any row goes to the client.
 */
public final class OptimisticRead {
    private final TransactionServices transactionServices;
    private final List<Shard> shards;
    private final long since = System.nanoTime();
    private @Nullable Boolean agreed;

    private OptimisticRead(TransactionServices transactionServices, List<Shard> shards) {
        this.transactionServices = transactionServices;
        this.shards = shards;
    }

    /** Null where commits are frequent enough that it would often have to be repeated. */
    static @Nullable OptimisticRead at(List<Shard> shards, TransactionServices transactionServices) {
        OptimisticRead optimistic = new OptimisticRead(transactionServices, shards);
        return transactionServices.eagerSnapshots().favoursOptimisticReads(shards) && optimistic.isUndisturbed()
                ? optimistic
                : null;
    }

    /** To be asked once each shard that is read has given a row or ended. The first answer stands. */
    public boolean agreed() {
        if (agreed == null) {
            agreed = isUndisturbed();
            if (!agreed) {
                transactionServices.eagerSnapshots().optimisticReadFailed(System.nanoTime() - since);
            }
        }
        return agreed;
    }

    private boolean isUndisturbed() {
        int moved = 0;
        for (Shard shard : shards) {
            if (!transactionServices.recovery().inDoubtBranches().isSettledSince(shard, since)) {
                return false;
            }
            moved += transactionServices.gate().hasMovedSince(shard, since) ? 1 : 0;
        }
        return moved < 2;
    }
}
