package io.shardgate.proxy.execution.rows;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.vschema.key.ColumnType;
import java.util.List;

/** A join's columns can exceed MySQL's row size limit. Its temporary table then stores long strings off the page. */
final class WideRows {
    /** MySQL allows 65,535 bytes in a row, and InnoDB 8,126 of them in its page. */
    private static final long MAX_ROW_BYTES = 60_000;

    private static final long MAX_PAGE_BYTES = 7_500;
    /** InnoDB moves only columns that can be longer than this out of the page. */
    private static final long LONGEST_INLINE = 255;
    /** The most that an off-page column leaves in the page. No number or date takes more. */
    private static final long SMALL_BYTES = 41;

    private static final int MAX_BYTES_PER_CHARACTER = 4;

    private WideRows() {}

    /** The layout's columns, with TEXT and BLOB for the unindexed VARCHAR and VARBINARY if a row wouldn't fit. */
    static List<CopyLayout.Column> fitted(CopyLayout layout) {
        long row = layout.columns().stream().mapToLong(WideRows::bytes).sum();
        long page = layout.columns().stream()
                .mapToLong(WideRows::bytes)
                .map(bytes -> bytes > LONGEST_INLINE ? SMALL_BYTES : bytes)
                .sum();
        if (row <= MAX_ROW_BYTES && page <= MAX_PAGE_BYTES) {
            return layout.columns();
        }
        return layout.columns().stream()
                .map(column -> requireNonNull(column.type()).dataType().startsWith("var")
                                && bytes(column) > SMALL_BYTES
                                && column.defaultValue() == null
                                && !isIndexed(column, layout)
                        ? outsideTheRow(column)
                        : column)
                .toList();
    }

    private static long bytes(CopyLayout.Column column) {
        ColumnType type = requireNonNull(column.type());
        return switch (type.dataType()) {
            case "char", "varchar" -> type.length() * MAX_BYTES_PER_CHARACTER;
            case "binary", "varbinary" -> type.length();
            default -> SMALL_BYTES;
        };
    }

    private static boolean isIndexed(CopyLayout.Column column, CopyLayout layout) {
        return layout.indexes().stream().flatMap(IndexSchema::columnNames).anyMatch(column.name()::equalsIgnoreCase);
    }

    private static CopyLayout.Column outsideTheRow(CopyLayout.Column column) {
        ColumnType type = requireNonNull(column.type());
        String name = type.collation() == null ? "blob" : "text";
        ColumnType large = new ColumnType(name, name, false, type.length(), 0, 0, type.charset(), type.collation());
        return new CopyLayout.Column(column.name(), large, column.nullable(), column.invisible());
    }
}
