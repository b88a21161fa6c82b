package io.shardgate.routing.planner.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the queries that look for duplicates across shards in a unique key that DDL adds or changes. */
public final class UniqueKeyChecks {
    private UniqueKeyChecks() {}

    /**
     * Two queries, each of which returns one duplicate key value, or no row.
     *
     * @param before runs before the DDL; null if the key's values can't be computed from the old columns
     */
    public record Check(
            IndexSchema index, boolean added, @Nullable String before, String after) {}

    public static boolean spansShards(StoredTable table, IndexSchema index) {
        return index.unique()
                && table.table().guaranteedUnique().stream().noneMatch(index.name()::equalsIgnoreCase)
                && !table.shardsEnforce(index);
    }

    public static List<Check> of(TableChange change) {
        StoredTable before = change.before();
        if (before == null) {
            return List.of();
        }
        List<Check> checks = new ArrayList<>();
        for (IndexSchema index : change.after().schema().indexes()) {
            if (!spansShards(change.after(), index)
                    || index.parts().stream().anyMatch(part -> startsNull(change, part))) {
                continue;
            }
            List<Optional<String>> old = Lists.map(index.parts(), part -> valueBefore(change, part));
            List<Optional<String>> settled = Lists.map(old, value -> value.map(sql -> sql.toLowerCase(Locale.ROOT)));
            boolean implied = before.schema().indexes().stream()
                    .anyMatch(known -> known.unique()
                            && known.parts().stream()
                                    .allMatch(part -> settled.contains(
                                            Optional.of(part.sql().toLowerCase(Locale.ROOT)))));
            if (!implied) {
                boolean added = before.schema().indexes().stream()
                        .noneMatch(known -> known.name().equalsIgnoreCase(index.name()));
                List<String> oldValues = Lists.flatMap(old, Optional::stream);
                List<String> newValues = Lists.map(index.parts(), IndexSchema.Part::sql);
                String early = oldValues.size() == old.size() ? query(before, oldValues) : null;
                checks.add(new Check(index, added, early, query(before, newValues)));
            }
        }
        return checks;
    }

    /** Whether the key part is a new column that is NULL in every row, so that no duplicates are possible. */
    private static boolean startsNull(TableChange change, IndexSchema.Part part) {
        ColumnSchema column =
                part.column() == null ? null : change.after().schema().column(part.column());
        return column != null
                && change.origin(column).isEmpty()
                && column.nullable()
                && column.defaultValue() == null
                && column.generated() == null;
    }

    /** SQL over the old columns for the value that a key part will have; empty if that is unknown. */
    private static Optional<String> valueBefore(TableChange change, IndexSchema.Part part) {
        if (part.column() == null) {
            String expression = part.sql();
            return Optional.of(expression)
                    .filter(sql -> change.after().schema().columns().stream()
                            .allMatch(column ->
                                    !sql.contains(SqlTemplate.quote(column.name())) || change.keeps(column.name())));
        }
        ColumnSchema column = requireNonNull(change.after().schema().column(part.column()));
        Optional<ColumnSchema> origin = change.origin(column);
        if (origin.isEmpty()) {
            ColumnSchema.Default initial = column.defaultValue();
            boolean constant = column.generated() == null && (initial == null || !initial.expression());
            String shown = initial != null ? initial.text() : column.type().charset() == null ? "0" : "";
            return Optional.of(Literals.hex(shown.getBytes(UTF_8), "utf8mb4")).filter(sql -> constant);
        }
        ColumnSchema old = origin.get();
        if (!TableChange.holdsAll(old.type(), column.type()) || !Objects.equals(old.generated(), column.generated())) {
            return Optional.empty();
        }
        String name = SqlTemplate.quote(old.name());
        ColumnType type = column.type();
        String converted = "CONVERT(%s USING %s) COLLATE %s".formatted(name, type.charset(), type.collation());
        return Optional.of(part.indexed(TableChange.keepsValues(old, column) ? name : converted));
    }

    private static String query(StoredTable table, List<String> values) {
        List<Integer> positions = IntStream.range(0, values.size()).boxed().toList();
        return "SELECT %s FROM %s WHERE %s GROUP BY %s HAVING COUNT(*) > 1 LIMIT 1"
                .formatted(
                        Lists.join(", ", positions, at -> values.get(at) + " AS part_" + at),
                        table.quoted(),
                        Lists.join(" AND ", values, value -> value + " IS NOT NULL"),
                        Lists.join(", ", positions, at -> Integer.toString(at + 1)));
    }
}
