package io.shardgate.routing.plan;

import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.vschema.Resolution;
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

    /** The table that a name means for the session, which may be one of its temporary tables. */
    public Resolution.Found locate(QualifiedName name) {
        return StoredTable.locate(name, catalog, keyspace);
    }
}
