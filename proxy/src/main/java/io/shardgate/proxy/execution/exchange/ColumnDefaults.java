package io.shardgate.proxy.execution.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;

/** Reads from a shard the column defaults that a copy needs, as when the statement calls DEFAULT(column). */
final class ColumnDefaults {
    private static final ColumnType BYTES = new ColumnType("longblob", "longblob", false, 0, 0, 0, null, null);

    private ColumnDefaults() {}

    static CopyLayout complete(CopyLayout layout, FragmentReader source) {
        return layout.withColumns(layout.columns().stream()
                .map(column -> column.defaultValue() instanceof CopyLayout.Default.Asked(SqlTemplate query)
                        ? column.withDefault(ask(query, requireNonNull(column.type()), source))
                        : column)
                .toList());
    }

    private static CopyLayout.Default ask(SqlTemplate query, ColumnType declared, FragmentReader source) {
        // An ENUM's default in CREATE TABLE must be its label, not its number.
        ColumnType type = ValueKind.of(declared) == ValueKind.ENUMERATED ? BYTES : declared;
        List<String> literals = new ArrayList<>();
        source.read(
                FragmentReader.cellOf(query, type),
                (cells, bytes) -> literals.add(ExactValues.literal(cells[0], type)));
        return new CopyLayout.Default.Known(literals.getFirst());
    }
}
