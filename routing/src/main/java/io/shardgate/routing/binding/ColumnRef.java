package io.shardgate.routing.binding;

import io.shardgate.routing.catalog.ColumnSchema;
import io.shardgate.vschema.key.ColumnType;
import java.util.Optional;

/** A column of one relation. */
public record ColumnRef(Relation relation, int index) {
    public String name() {
        return relation.columnName(index);
    }

    /** The stored column whose values these are, unchanged, seen through any derived tables. */
    public Optional<ColumnSchema> stored() {
        return switch (relation) {
            case BaseTable table -> Optional.of(table.schema().columns().get(index));
            case QueryTable table ->
                table.query()
                        .onlyBlock()
                        .filter(block -> !block.select().rollup())
                        .map(block -> block.outputs().get(index).column())
                        .flatMap(ColumnRef::stored);
            case OpaqueTable opaque -> Optional.empty();
        };
    }

    public Optional<ColumnType> type() {
        return stored().map(ColumnSchema::type);
    }

    boolean visible() {
        return !(relation instanceof BaseTable) || !stored().orElseThrow().invisible();
    }

    @Override
    public String toString() {
        return relation.name() + "." + name();
    }
}
