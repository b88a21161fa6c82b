package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.Value;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Builds SQL that finds the rows equal to any of several tuples, and tells which tuple each row matched. */
record TupleMatcher(List<String> columns, List<List<KeyLiteral>> tuples) {
    String condition() {
        return tuples.stream().map(this::equality).collect(Collectors.joining(" OR ", "(", ")"));
    }

    /** A select item for the index of the first tuple that a row equals. MySQL compares, as it knows the collations. */
    String position() {
        return IntStream.range(0, tuples.size())
                .mapToObj(index -> " WHEN " + equality(tuples.get(index)) + " THEN " + index)
                .collect(Collectors.joining("", "CAST(CASE", " END AS BINARY)"));
    }

    static int position(byte @Nullable [] cell) {
        return Integer.parseInt(Row.ascii(cell));
    }

    private String equality(List<KeyLiteral> tuple) {
        return IntStream.range(0, columns.size())
                .mapToObj(index -> SqlTemplate.quote(columns.get(index))
                        + (tuple.get(index).value() instanceof Value.Null
                                ? " IS NULL"
                                : " = " + tuple.get(index).sql()))
                .collect(Collectors.joining(" AND "));
    }
}
