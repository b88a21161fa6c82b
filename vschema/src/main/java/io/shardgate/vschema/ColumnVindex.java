package io.shardgate.vschema;

import java.util.List;

/**
 * A vindex applied to columns of a table. Column names are case-insensitive.
 *
 * @param primary whether this is the primary vindex, which decides each row's shard
 * @param owned whether this is a lookup vindex that the table's writes maintain
 */
public record ColumnVindex(Vindex vindex, List<String> columns, boolean primary, boolean owned) {
    public ColumnVindex {
        columns = List.copyOf(columns);
    }

    public String name() {
        return vindex.name();
    }
}
