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
 * What a row has in its vindexes and unique keys, as stored, and where it is.
 *
 * @param cells by column name, or by the expression of a functional key's part
 * @param keyspaceId absent where nothing asks for it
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

    /** A key with a NULL in it equals no other. */
    boolean hasNullIn(IndexSchema index) {
        return index.parts().stream().anyMatch(part -> of(part).equals(KeyLiteral.NULL));
    }

    KeyValues at(Shard place, @Nullable KeyspaceId id) {
        return new KeyValues(cells, place, id);
    }
}
