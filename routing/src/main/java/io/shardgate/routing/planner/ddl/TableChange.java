package io.shardgate.routing.planner.ddl;

import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.vschema.key.ColumnType;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table before and after CREATE or ALTER TABLE.
 *
 * @param before absent for a new table
 */
public record TableChange(@Nullable StoredTable before, StoredTable after, List<Ddl.ColumnMove> moves) {
    /** The column of the old table that this column's values come from; empty for a new column. */
    public Optional<ColumnSchema> origin(ColumnSchema column) {
        Optional<String> renamedFrom = moves.stream()
                .filter(move -> column.name().equalsIgnoreCase(move.to()))
                .map(Ddl.ColumnMove::from)
                .findFirst();
        if (before == null || (renamedFrom.isEmpty() && isMoved(column.name()))) {
            return Optional.empty();
        }
        return Optional.ofNullable(before.schema().column(renamedFrom.orElse(column.name())));
    }

    /** Whether a column is dropped or renamed. */
    public boolean isMoved(String column) {
        return moves.stream()
                .anyMatch(move -> move.from().equalsIgnoreCase(column) && !column.equalsIgnoreCase(move.to()));
    }

    /** Whether a column is still there, with the same values, which compare as they did. */
    public boolean keeps(String column) {
        ColumnSchema now = after.schema().column(column);
        return now != null
                && !isMoved(column)
                && origin(now).filter(old -> keepsValues(old, now)).isPresent();
    }

    static boolean keepsValues(ColumnSchema old, ColumnSchema now) {
        return Objects.equals(old.generated(), now.generated())
                && Objects.equals(old.type().collation(), now.type().collation())
                && holdsAll(old.type(), now.type());
    }

    /** Whether the new type holds every value of the old one unchanged, apart from its character set. */
    static boolean holdsAll(ColumnType old, ColumnType now) {
        int oldSize = old.integerBits();
        int newSize = now.integerBits();
        if (oldSize > 0 && newSize > 0) {
            return old.unsigned() == now.unsigned() ? newSize >= oldSize : old.unsigned() && newSize > oldSize;
        }
        return old.dataType().equals(now.dataType())
                && switch (old.dataType()) {
                    case "char", "varchar", "varbinary" -> now.length() >= old.length();
                    case "decimal" ->
                        now.scale() == old.scale()
                                && now.precision() >= old.precision()
                                && now.unsigned() == old.unsigned();
                    case "enum", "set" ->
                        now.definition().startsWith(old.definition().replaceFirst("\\)$", ","))
                                || old.definition().equals(now.definition());
                    default -> old.definition().equals(now.definition());
                };
    }
}
