package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.catalog.ColumnSchema;
import io.shardgate.routing.route.ByInsertedRows;
import io.shardgate.routing.route.Key;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.syntax.Dml;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.vschema.ColumnVindex;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Finds where an INSERT's rows go. */
final class InsertRoutes {
    private InsertRoutes() {}

    /** A route to every shard stands for rows that can't be placed from the statement's text. */
    static Route of(BoundStatement statement, Dml.Insert insert) {
        BaseTable table = statement.writtenTables().getFirst();
        if (!table.isSharded()) {
            return statement.colocation().route(table).orElseGet(() -> new Route.Everywhere(table.keyspace()));
        }
        ColumnVindex primary = table.table().primaryVindex();
        Key key =
                new Key(table.keyspace(), table.name(), primary, table.stored().mapper(primary));
        List<String> columns = columnNames(insert, table)
                .map(name -> name.toLowerCase(Locale.ROOT))
                .toList();
        List<Integer> positions = primary.columns().stream()
                .map(name -> columns.indexOf(name.toLowerCase(Locale.ROOT)))
                .toList();
        boolean given = !positions.contains(-1)
                && statement.effects().assignedVariables().isEmpty()
                && table.stored().vindexColumns(primary).stream().allMatch(column -> column.generated() == null);
        return switch (insert.rows()) {
            case Dml.ValueRows rows when given -> new ByInsertedRows(key, rows.span(), List.of(), positions);
            case Dml.AssignedRow row
            when given ->
                new ByInsertedRows(
                        key,
                        null,
                        row.assignments().stream().map(Dml.Assignment::value).toList(),
                        positions);
            default -> new Route.Everywhere(table.keyspace());
        };
    }

    private static Stream<String> columnNames(Dml.Insert insert, BaseTable table) {
        if (insert.rows() instanceof Dml.AssignedRow row) {
            return row.assignments().stream()
                    .map(assignment -> assignment.column().name());
        }
        return insert.columns().isEmpty()
                ? table.schema().visibleColumns().stream().map(ColumnSchema::name)
                : insert.columns().stream().map(Expr.Column::name);
    }
}
