package io.shardgate.proxy.cluster.placement;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one shard's database knows of its deployment. Each keeps the holders of all shards, so the others vouch for it.
 *
 * @param own the database's entry about itself
 */
record Roster(@Nullable Holder own, List<Holder> holders) {
    static final Roster EMPTY = new Roster(null, List.of());
}
