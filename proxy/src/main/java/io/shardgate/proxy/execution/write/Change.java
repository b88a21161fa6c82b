package io.shardgate.proxy.execution.write;

import io.shardgate.routing.semantics.catalog.ColumnSchema;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One row's key values before and after a statement. An INSERT has no {@code before}, a DELETE no {@code after}. */
record Change(@Nullable KeyValues before, @Nullable KeyValues after) {
    /** Whether the row is inserted, deleted, given another keyspace id, or updated in these columns. */
    boolean touches(List<ColumnSchema> columns) {
        return before == null
                || after == null
                || !Objects.equals(before.keyspaceId(), after.keyspaceId())
                || alters(columns);
    }

    /** Whether the row is updated in these columns. */
    boolean alters(List<ColumnSchema> columns) {
        return before != null && after != null && !before.of(columns).equals(after.of(columns));
    }
}
