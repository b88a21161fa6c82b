package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row's stored values in the columns of its vindexes and unique keys, and its shard.
 *
 * @param cells by column name, or by the expression of a functional key part
 * @param keyspaceId null unless a lookup, a secondary vindex or a move to another shard needs it
 */
record KeyValues(
        Map<String, KeyLiteral> cells,
        Shard shard,
        @Nullable KeyspaceId keyspaceId) {
    KeyLiteral of(ColumnSchema column) {
        return requireNonNull(cells.get(column.name()));
    }

    List<KeyLiteral> of(List<ColumnSchema> columns) {
        return columns.stream().map(this::of).toList();
    }

    KeyLiteral of(IndexSchema.Part part) {
        return requireNonNull(cells.get(part.column() != null ? part.column() : part.expression()));
    }

    List<Value> values(List<ColumnSchema> columns) {
        return columns.stream().map(column -> of(column).value()).toList();
    }

    /** A unique key with a NULL in it never conflicts. */
    boolean hasNullIn(IndexSchema index) {
        return index.parts().stream().anyMatch(part -> of(part).equals(KeyLiteral.NULL));
    }

    KeyValues at(Shard place, @Nullable KeyspaceId id) {
        return new KeyValues(cells, place, id);
    }
}
