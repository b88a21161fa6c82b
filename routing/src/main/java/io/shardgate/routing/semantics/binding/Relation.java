package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;

/** One reference to a source of rows. A table that is named twice is two relations, so equality is identity. */
public abstract sealed class Relation permits BaseTable, QueryTable, OpaqueTable {
    private final String name;
    private final List<String> columnNames;

    Relation(String name, List<String> columnNames) {
        this.name = name;
        this.columnNames = List.copyOf(columnNames);
    }

    /** The alias, or the name as written. */
    public String name() {
        return name;
    }

    public List<ColumnRef> columns() {
        return Lists.generate(columnNames.size(), index -> new ColumnRef(this, index));
    }

    public Optional<ColumnRef> column(String columnName) {
        return Lists.find(columns(), column -> column.name().equalsIgnoreCase(columnName));
    }

    String columnName(int index) {
        return columnNames.get(index);
    }

    @Override
    public String toString() {
        return name;
    }
}
