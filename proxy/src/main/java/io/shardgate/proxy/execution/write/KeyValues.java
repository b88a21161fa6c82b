package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.exchange.ExactValues;
import io.shardgate.proxy.execution.lookup.LookupEntry;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a row has in its vindexes and unique keys, as stored, and where it is.
 *
 * @param cells by column name, or by the expression of a functional key's part
 * @param keyspaceId absent where nothing asks for it
 */
record KeyValues(
        Map<String, LookupEntry.Cell> cells,
        Shard shard,
        @Nullable KeyspaceId keyspaceId) {
    static final LookupEntry.Cell NULL = new LookupEntry.Cell("NULL", new Value.Null());

    /** A cell as {@link #select} reads it, with a literal that equals it in its column. */
    static LookupEntry.Cell cell(byte @Nullable [] bytes, ColumnType type) {
        if (bytes == null) {
            return NULL;
        }
        String text = new String(bytes, ISO_8859_1);
        String sql = switch (ValueKind.of(type)) {
            case FLOATING -> text.contains("e") ? text : text + "e0";
            case BIT -> new BigInteger(1, bytes).toString();
            case TIMESTAMP -> ExactValues.literal(bytes, type);
            default -> ExactValues.key(bytes, type).sql();
        };
        return new LookupEntry.Cell(sql, ExactValues.stored(bytes, type));
    }

    /** Vindexes and lookups know an ENUM by its label. */
    static String select(ColumnSchema column) {
        String name = SqlTemplate.quote(column.name());
        return ValueKind.of(column.type()) == ValueKind.ENUMERATED
                ? "CAST(" + name + " AS BINARY)"
                : ExactValues.select(name, column.type());
    }

    LookupEntry.Cell of(ColumnSchema column) {
        return requireNonNull(cells.get(column.name()));
    }

    List<LookupEntry.Cell> of(List<ColumnSchema> columns) {
        return columns.stream().map(this::of).toList();
    }

    LookupEntry.Cell of(IndexSchema.Part part) {
        return requireNonNull(cells.get(part.column() != null ? part.column() : part.expression()));
    }

    List<Value> values(List<ColumnSchema> columns) {
        return columns.stream().map(column -> of(column).value()).toList();
    }

    /** A key with a NULL in it equals no other. */
    boolean hasNullIn(IndexSchema index) {
        return index.parts().stream().anyMatch(part -> of(part).equals(NULL));
    }

    KeyValues at(Shard place, @Nullable KeyspaceId id) {
        return new KeyValues(cells, place, id);
    }
}
