package io.shardgate.proxy.execution.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;

/** Asks a shard for the defaults that a copy needs. */
final class AskedDefaults {
    private static final ColumnType BYTES = new ColumnType("longblob", "longblob", false, 0, 0, 0, null, null);

    private AskedDefaults() {}

    /** The layout with every default known. */
    static CopyLayout complete(CopyLayout layout, FragmentReader source) {
        return layout.withColumns(layout.columns().stream()
                .map(column -> column.defaultValue() instanceof CopyLayout.Default.Asked(SqlTemplate query)
                        ? column.withDefault(ask(query, requireNonNull(column.type()), source))
                        : column)
                .toList());
    }

    private static CopyLayout.Default ask(SqlTemplate query, ColumnType declared, FragmentReader source) {
        // A definition takes a member's text, and not its number.
        ColumnType type = ValueKind.of(declared) == ValueKind.ENUMERATED ? BYTES : declared;
        List<String> literals = new ArrayList<>();
        source.read(
                FragmentReader.cellOf(query, type),
                (cells, bytes) -> literals.add(ExactValues.literal(cells[0], type)));
        return new CopyLayout.Default.Known(literals.getFirst());
    }
}
