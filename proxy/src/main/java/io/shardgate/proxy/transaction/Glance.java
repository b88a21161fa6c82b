package io.shardgate.proxy.transaction;

import io.shardgate.vschema.Shard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A read of several shards outside any transaction, for which each shard opens its own snapshot. These agree unless a
 * cross-shard commit was on its way meanwhile, which is checked before any row goes to the client.
 */
public final class Glance {
    private final Coordinator coordinator;
    private final List<Shard> shards;
    private final long since = System.nanoTime();
    private @Nullable Boolean agreed;

    private Glance(Coordinator coordinator, List<Shard> shards) {
        this.coordinator = coordinator;
        this.shards = shards;
    }

    /** Null where commits are frequent enough that it would often have to be repeated. */
    static @Nullable Glance at(List<Shard> shards, Coordinator coordinator) {
        Glance glance = new Glance(coordinator, shards);
        return coordinator.forecast().favoursGlances(shards) && glance.isUndisturbed() ? glance : null;
    }

    /** To be asked once each shard that is read has given a row or ended. The first answer stands. */
    public boolean agreed() {
        if (agreed == null) {
            agreed = isUndisturbed();
            if (!agreed) {
                coordinator.forecast().glanceWasted(System.nanoTime() - since);
            }
        }
        return agreed;
    }

    private boolean isUndisturbed() {
        int moved = 0;
        for (Shard shard : shards) {
            if (!coordinator.recovery().doubts().isSettledSince(shard, since)) {
                return false;
            }
            moved += coordinator.gate().hasMovedSince(shard, since) ? 1 : 0;
        }
        return moved < 2;
    }
}
