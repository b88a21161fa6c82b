package io.shardgate.vschema;

import java.util.List;

/**
 * A vindex applied to columns of a table. Column names are case-insensitive.
 *
 * @param primary whether it places the table's rows
 * @param owned whether it is a lookup vindex that this table's writes maintain
 */
public record ColumnVindex(Vindex vindex, List<String> columns, boolean primary, boolean owned) {
    public ColumnVindex {
        columns = List.copyOf(columns);
    }

    public String name() {
        return vindex.name();
    }
}
