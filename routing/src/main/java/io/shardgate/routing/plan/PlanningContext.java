package io.shardgate.routing.plan;

import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.vschema.Shard;
import org.jspecify.annotations.Nullable;

/**
 * All that a plan depends on besides the statement.
 *
 * @param target the shard that the session has targeted explicitly, if any
 */
public record PlanningContext(
        Catalog catalog,
        @Nullable String keyspace,
        @Nullable Shard target) {
    public PlanningContext(Catalog catalog, @Nullable String keyspace) {
        this(catalog, keyspace, null);
    }
}
