package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.planner.analysis.Equalities;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.ColumnType;
import java.util.List;

/** Chooses the index that a temporary copy gets for the join that will search it. */
record CopyIndexes(Equalities equalities) {
    private static final int MOST_INDEX_PARTS = 3;
    private static final int LONGEST_INDEXED_STRING = 255;

    static boolean leadsAlike(IndexSchema index, List<IndexSchema> others) {
        return others.stream()
                .anyMatch(other -> other.parts().getFirst().equals(index.parts().getFirst()));
    }

    /**
     * A FORCE INDEX hint, or "". MySQL costs a temporary table as if no page were in memory, so without the hint it
     * scans a copy, and evaluates conditions on every row, where it would use an index of the original table.
     */
    static String forced(List<IndexSchema> indexes, List<ColumnRef> searched) {
        List<String> names = indexes.stream()
                .filter(index -> searched.stream().anyMatch(column -> index.startsWith(column.name())))
                .map(index -> SqlTemplate.quote(index.name()))
                .toList();
        return names.isEmpty() ? "" : " FORCE INDEX FOR JOIN (" + String.join(", ", names) + ")";
    }

    /** At most one index, on the {@code searched} columns. {@code layout} starts with {@code columns}. */
    List<IndexSchema> forSearch(List<ColumnRef> searched, List<ColumnRef> columns, List<CopyLayout.Column> layout) {
        List<IndexSchema.Part> parts = searched.stream()
                .filter(column -> columns.contains(column)
                        && column.type().filter(CopyIndexes::isIndexable).isPresent()
                        && searchFindsEveryMatch(column))
                .distinct()
                .limit(MOST_INDEX_PARTS)
                .map(column ->
                        new IndexSchema.Part(layout.get(columns.indexOf(column)).name()))
                .toList();
        return parts.isEmpty() ? List.of() : List.of(new IndexSchema("_shardgate_join", IndexSchema.Kind.PLAIN, parts));
    }

    /**
     * Whether an index lookup finds every row that a scan would. A lookup converts the other side's value to the
     * column's type, and so misses text that differs in trailing spaces, and dates that the sql_mode rejects.
     */
    private boolean searchFindsEveryMatch(ColumnRef column) {
        return ValueKind.of(column.type().orElseThrow()).isExactNumber() || !equalities.isComparedUnalike(column);
    }

    private static boolean isIndexable(ColumnType type) {
        return switch (ValueKind.of(type)) {
            case TEXT, BINARY ->
                type.length() > 0
                        && type.length() <= LONGEST_INDEXED_STRING
                        && type.dataType().matches("(var)?(char|binary)");
            case JSON, OTHER -> false;
            default -> true;
        };
    }
}
