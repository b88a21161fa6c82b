package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the {@link KeyValues} of a table's rows. */
record KeyReader(List<ColumnSchema> columns, List<String> expressions) {

    /** Reads the columns of vindexes and of unique keys that span shards, and the parts of these keys. */
    static KeyReader of(WriteTarget target, List<WriteTarget.UniqueKey> keys) {
        return new KeyReader(
                Stream.concat(target.guardedColumns().stream(), keys.stream().flatMap(key -> key.columns().stream()))
                        .distinct()
                        .toList(),
                keys.stream().flatMap(key -> key.index().expressions()).toList());
    }

    Stream<String> items() {
        return Stream.concat(
                columns.stream().map(ExactValues::selectKey),
                expressions.stream().map(KeyReader::literalOf));
    }

    String selectList() {
        return items().collect(Collectors.joining(", "));
    }

    /** {@code first} is the position of the first of {@link #items} among the cells. */
    KeyValues read(byte[] @Nullable [] cells, int first, Shard shard) {
        Map<String, KeyLiteral> values = new HashMap<>();
        int position = first;
        for (ColumnSchema column : columns) {
            values.put(column.name(), ExactValues.key(cells[position++], column.type()));
        }
        for (String expression : expressions) {
            byte[] literal = cells[position++];
            values.put(
                    expression,
                    literal == null
                            ? KeyLiteral.NULL
                            : new KeyLiteral(new String(literal, US_ASCII), new Value.Opaque()));
        }
        return new KeyValues(values, shard, null);
    }

    /** The proxy doesn't know a functional key part's type, so MySQL itself builds the literal for its value. */
    private static String literalOf(String expression) {
        return """
            CAST(CAST(IF(COERCIBILITY(%1$s) = 5, IF(JSON_VALID(CONCAT(%1$s)), CONCAT(%1$s), CONCAT('''', %1$s, '''')), \
            CONCAT('_', CHARSET(%1$s), ' x''', HEX(%1$s), '''')) AS CHAR CHARSET ascii) AS BINARY)""".formatted("(" + expression + ")");
    }
}
