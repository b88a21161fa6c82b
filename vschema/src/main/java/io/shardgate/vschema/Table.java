package io.shardgate.vschema;

import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one table is distributed over its keyspace.
 *
 * @param columnVindexes the primary vindex first; empty unless the kind is {@code SHARDED}
 * @param pinned the keyspace id at which a pinned table, or a sequence in a sharded keyspace, lives
 * @param source the table that takes a reference table's writes
 * @param guaranteedUnique names of unique keys that the application keeps unique across shards
 */
public record Table(
        TableName name,
        Kind kind,
        List<ColumnVindex> columnVindexes,
        @Nullable AutoIncrement autoIncrement,
        @Nullable KeyspaceId pinned,
        @Nullable TableName source,
        List<String> guaranteedUnique) {

    public enum Kind {
        SHARDED,
        REFERENCE,
        PINNED,
        SEQUENCE,
        UNSHARDED
    }

    /** A column filled from a sequence table. */
    public record AutoIncrement(String column, TableName sequence) {}

    public Table {
        columnVindexes = List.copyOf(columnVindexes);
        guaranteedUnique = List.copyOf(guaranteedUnique);
    }

    /** A table that its keyspace does not list. */
    public static Table unlisted(TableName name) {
        return new Table(name, Kind.UNSHARDED, List.of(), null, null, null, List.of());
    }

    /** The vindex that places the rows of a sharded table. */
    public ColumnVindex primaryVindex() {
        return columnVindexes.getFirst();
    }

    /** The table's {@code column_vindexes} entry for this vindex, which must exist. */
    public ColumnVindex use(Vindex vindex) {
        return columnVindexes.stream()
                .filter(use -> use.name().equals(vindex.name()))
                .findFirst()
                .orElseThrow();
    }
}
