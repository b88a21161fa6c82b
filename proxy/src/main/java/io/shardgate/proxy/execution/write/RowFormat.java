package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.planner.write.TableDefinition;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The select lists that read a table's rows as {@link RowImage}s, and the SQL that writes those back. */
final class RowFormat {
    private final WriteTarget target;
    private final List<ColumnSchema> columns;
    private final KeyReader keys;

    RowFormat(WriteTarget target, List<ColumnSchema> columns, List<WriteTarget.UniqueKey> searched) {
        this.target = target;
        this.columns = columns;
        this.keys = KeyReader.of(target, searched);
    }

    /** The select list for the real table. It has NULL for the row number, and no key values. */
    String tableItems() {
        return Stream.concat(Stream.of("NULL"), columnItems()).collect(Collectors.joining(", "));
    }

    String copyItems() {
        return Stream.of(Stream.of(TableDefinition.ROW_NUMBER), columnItems(), keys.items())
                .flatMap(Function.identity())
                .collect(Collectors.joining(", "));
    }

    List<String> names() {
        return columns.stream().map(ColumnSchema::name).toList();
    }

    String values(RowImage row) {
        return positions().mapToObj(index -> literal(row, index)).collect(Collectors.joining(","));
    }

    KeyValues keys(RowImage row) {
        int origin = (int) (Math.max(row.number(), 0) >> RowImage.SEQUENCE_BITS);
        return keys.read(
                row.cells(),
                columns.size() + 1,
                target.stored().keyspace().shards().get(origin));
    }

    @Nullable
    BigInteger id(RowImage row) {
        byte[] cell = row.column(columns.indexOf(target.id()));
        return cell == null ? null : new BigDecimal(Row.ascii(cell)).toBigInteger();
    }

    RowImage withId(RowImage row, BigInteger id) {
        byte[] @Nullable [] cells = row.cells().clone();
        byte[] digits = id.toString().getBytes(US_ASCII);
        cells[1 + columns.indexOf(target.id())] = digits;
        cells[1 + columns.size() + keys.columns().indexOf(target.id())] = digits;
        return new RowImage(cells);
    }

    /** The SET list. ON UPDATE CURRENT_TIMESTAMP columns are always assigned, so that they keep the copy's time. */
    String assignments(RowImage before, RowImage after) {
        return positions()
                .filter(index ->
                        columns.get(index).onUpdateNow() || !Arrays.equals(before.column(index), after.column(index)))
                .mapToObj(index -> SqlTemplate.quote(columns.get(index).name()) + " = " + literal(after, index))
                .collect(Collectors.joining(", "));
    }

    /** A condition for the row. In a table without a primary key it also matches identical rows. */
    String condition(RowImage row) {
        Optional<IndexSchema> primary = target.schema().primaryKey();
        if (primary.isPresent()) {
            KeyValues values = keys(row);
            return primary.get().parts().stream()
                    .map(part -> SqlTemplate.quote(requireNonNull(part.column())) + " = "
                            + values.of(part).sql())
                    .collect(Collectors.joining(" AND "));
        }
        return positions()
                .mapToObj(index -> sameValue(columns.get(index), row.column(index)))
                .collect(Collectors.joining(" AND "));
    }

    private static String sameValue(ColumnSchema column, byte @Nullable [] cell) {
        String name = SqlTemplate.quote(column.name());
        if (cell == null) {
            return name + " <=> NULL";
        }
        String identical = ExactValues.select(name, column.type()) + " = " + Literals.hex(cell);
        // The plain comparison lets an index find the row.
        return switch (ValueKind.of(column.type())) {
            case INTEGER, DECIMAL, TEMPORAL, TIMESTAMP, BINARY ->
                name + " = " + ExactValues.key(cell, column.type()).sql();
            case TEXT -> name + " = " + ExactValues.key(cell, column.type()).sql() + " AND " + identical;
            default -> identical;
        };
    }

    private Stream<String> columnItems() {
        return columns.stream().map(column -> ExactValues.select(SqlTemplate.quote(column.name()), column.type()));
    }

    private IntStream positions() {
        return IntStream.range(0, columns.size());
    }

    private String literal(RowImage row, int index) {
        return ExactValues.literal(row.column(index), columns.get(index).type());
    }
}
