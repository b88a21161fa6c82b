package io.shardgate.proxy.transaction;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.TableSet;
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
    private final TableSet tables;
    private final long since = System.nanoTime();
    private @Nullable Boolean agreed;

    private OptimisticRead(TransactionServices services, List<Shard> shards, TableSet tables) {
        this.tables = tables;
        this.services = services;
        this.shards = shards;
    }

    /** Null if cross-shard commits are so frequent that the read would often have to be repeated. */
    static @Nullable OptimisticRead at(List<Shard> shards, TableSet tables, TransactionServices services) {
        OptimisticRead optimistic = new OptimisticRead(services, shards, tables);
        return services.eagerSnapshots().favoursOptimisticReads(shards, tables) && optimistic.isUndisturbed()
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

    Restart restart() {
        return new Restart(Restart.Reason.SNAPSHOTS_DISAGREE, ErrorCode.NO_CONSISTENT_SNAPSHOT.error(shards));
    }

    private boolean isUndisturbed() {
        return services.gate().agreeSince(shards, tables, since) && !services.needsTallies(shards, since);
    }
}
