package io.shardgate.proxy.execution.lookup;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a table a page at a time, in the order of its primary key. */
record PrimaryKeyPages(StoredTable table, List<ColumnSchema> key) {
    private static final int PAGE = 200;

    /** The kinds that {@link Cells#read} spells exactly, and that compare as they sort. */
    private static final Set<ValueKind> ORDERED = EnumSet.of(
            ValueKind.INTEGER,
            ValueKind.DECIMAL,
            ValueKind.TEXT,
            ValueKind.BINARY,
            ValueKind.TEMPORAL,
            ValueKind.TIMESTAMP);

    static Optional<PrimaryKeyPages> of(StoredTable table) {
        return table.schema()
                .primaryKey()
                .map(index -> index.parts().stream()
                        .map(part -> requireNonNull(table.schema().column(requireNonNull(part.column()))))
                        .toList())
                .filter(key -> key.stream().allMatch(column -> ORDERED.contains(ValueKind.of(column.type()))))
                .map(key -> new PrimaryKeyPages(table, key));
    }

    /** Each row ends with its key. */
    String query(String items, String condition) {
        return "SELECT %s, %s FROM %s WHERE %s ORDER BY %s LIMIT %d"
                .formatted(
                        items,
                        key.stream().map(Cells::item).collect(Collectors.joining(", ")),
                        SqlTemplate.quote(table.name().name()),
                        condition,
                        key.stream()
                                .map(column -> SqlTemplate.quote(column.name()))
                                .collect(Collectors.joining(", ")),
                        PAGE);
    }

    /** The condition for the next page; empty after the last. MySQL wouldn't use the index for a row comparison. */
    Optional<String> after(List<byte[] @Nullable []> page) {
        if (page.size() < PAGE) {
            return Optional.empty();
        }
        List<LookupEntry.Cell> last = Cells.read(key, page.getLast(), page.getLast().length - key.size());
        String condition = "FALSE";
        for (int index = key.size() - 1; index >= 0; index--) {
            condition = "(%1$s > %2$s OR %1$s = %2$s AND %3$s)"
                    .formatted(
                            SqlTemplate.quote(key.get(index).name()),
                            last.get(index).sql(),
                            condition);
        }
        return Optional.of(condition);
    }
}
