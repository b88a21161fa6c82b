package io.shardgate.routing.plan;

import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The definition of a copy: the temporary table in which a shard receives an exchange's rows. */
public record CopyLayout(String table, List<Column> columns, List<IndexSchema> indexes) {
    /**
     * A column of the copy.
     *
     * @param type null for a computed column, whose type the executor must ask MySQL for
     * @param defaultValue set only if the statement reads it with DEFAULT(column)
     */
    public record Column(
            String name,
            @Nullable ColumnType type,
            boolean nullable,
            boolean invisible,
            @Nullable Default defaultValue) {
        public Column(String name, @Nullable ColumnType type, boolean nullable, boolean invisible) {
            this(name, type, nullable, invisible, null);
        }

        public static Column of(ColumnSchema stored) {
            return new Column(stored.name(), stored.type(), stored.nullable(), stored.invisible());
        }

        public Column withDefault(@Nullable Default other) {
            return new Column(name, type, nullable, invisible, other);
        }
    }

    public sealed interface Default {
        /** {@code sql} follows DEFAULT in the column's definition. */
        record Known(String sql) implements Default {}

        /** {@code query} returns the default as one cell, when run on a shard that has the source table. */
        record Asked(SqlTemplate query) implements Default {}
    }

    public CopyLayout withColumns(List<Column> others) {
        return new CopyLayout(table, others, indexes);
    }

    /** A copy of some of a table's columns, with the index prefixes that they cover, so MySQL plans both alike. */
    public static CopyLayout like(TableSchema original, String table, List<ColumnSchema> columns) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        columns.forEach(column -> names.add(column.name()));
        List<IndexSchema> indexes = new ArrayList<>();
        for (IndexSchema index : original.indexes()) {
            List<IndexSchema.Part> parts = index.parts().stream()
                    .takeWhile(part -> part.column() != null && names.contains(part.column()))
                    .toList();
            if (!parts.isEmpty() && index.isTree()) {
                indexes.add(
                        parts.equals(index.parts())
                                ? index
                                : new IndexSchema(index.name(), IndexSchema.Kind.PLAIN, parts));
            }
        }
        return new CopyLayout(table, columns.stream().map(Column::of).toList(), indexes);
    }
}
