package io.shardgate.proxy.execution.write;

import io.shardgate.routing.semantics.catalog.ColumnSchema;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a statement does to one row's keys: it has no {@code before} if it is new, and no {@code after} if deleted. */
record Change(@Nullable KeyValues before, @Nullable KeyValues after) {
    /** Whether the row comes, goes, changes its keyspace id, or has other values in these columns. */
    boolean touches(List<ColumnSchema> columns) {
        return before == null
                || after == null
                || !Objects.equals(before.keyspaceId(), after.keyspaceId())
                || alters(columns);
    }

    /** Whether the row remains, with other values in these columns. */
    boolean alters(List<ColumnSchema> columns) {
        return before != null && after != null && !before.of(columns).equals(after.of(columns));
    }
}
