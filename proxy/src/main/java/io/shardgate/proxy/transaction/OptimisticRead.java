package io.shardgate.proxy.transaction;

import io.shardgate.vschema.Shard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A read of several shards outside any transaction, for which each shard opens its own snapshot. These agree unless a
 * cross-shard commit was on its way meanwhile, which is checked before any row goes to the client.
 */
public final class OptimisticRead {
    private final TransactionServices services;
    private final List<Shard> shards;
    private final long since = System.nanoTime();
    private @Nullable Boolean agreed;

    private OptimisticRead(TransactionServices services, List<Shard> shards) {
        this.services = services;
        this.shards = shards;
    }

    /** Null where commits are frequent enough that it would often have to be repeated. */
    static @Nullable OptimisticRead at(List<Shard> shards, TransactionServices services) {
        OptimisticRead optimistic = new OptimisticRead(services, shards);
        return services.eagerSnapshots().favoursOptimisticReads(shards) && optimistic.isUndisturbed()
                ? optimistic
                : null;
    }

    /** To be asked once each shard that is read has given a row or ended. The first answer stands. */
    public boolean agreed() {
        if (agreed == null) {
            agreed = isUndisturbed();
            if (!agreed) {
                services.eagerSnapshots().optimisticReadFailed(System.nanoTime() - since);
            }
        }
        return agreed;
    }

    private boolean isUndisturbed() {
        return services.gate().agreeSince(shards, shards, since);
    }
}
