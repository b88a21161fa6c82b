package io.shardgate.routing.semantics.catalog;

import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table or view.
 *
 * @param engine as MySQL spells it ({@code InnoDB}); empty for a view
 * @param columns in table order, invisible ones included
 * @param triggerBodies the statements of its triggers, as MySQL keeps them
 */
public record TableSchema(
        TableName name,
        String engine,
        List<ColumnSchema> columns,
        List<IndexSchema> indexes,
        List<ForeignKey> foreignKeys,
        List<String> triggerBodies,
        @Nullable ViewDefinition view) {
    public TableSchema {
        columns = List.copyOf(columns);
        indexes = List.copyOf(indexes);
        foreignKeys = List.copyOf(foreignKeys);
    }

    /** An InnoDB table without foreign keys or triggers. */
    public TableSchema(TableName name, List<ColumnSchema> columns, List<IndexSchema> indexes) {
        this(name, "InnoDB", columns, indexes, List.of(), List.of(), null);
    }

    /** Finds a column in any letter case, as MySQL does. */
    public @Nullable ColumnSchema column(String columnName) {
        for (ColumnSchema column : columns) {
            if (column.name().equalsIgnoreCase(columnName)) {
                return column;
            }
        }
        return null;
    }

    /** The columns that {@code *} and an INSERT without a column list stand for. */
    public List<ColumnSchema> visibleColumns() {
        return columns.stream().filter(column -> !column.invisible()).toList();
    }

    public Optional<IndexSchema> primaryKey() {
        return indexes.stream().filter(IndexSchema::primary).findFirst();
    }

    /** The first column of the primary key, by which InnoDB orders rows; empty if only a prefix is indexed. */
    public Optional<ColumnSchema> leadingKeyColumn() {
        return primaryKey()
                .map(key -> key.parts().getFirst())
                .filter(part -> part.prefixLength() == 0)
                .map(IndexSchema.Part::column)
                .map(this::column);
    }

    public boolean hasTriggers() {
        return !triggerBodies.isEmpty();
    }

    public boolean isView() {
        return view != null;
    }

    public @Nullable String viewDefinition() {
        return view == null ? null : view.query();
    }
}
