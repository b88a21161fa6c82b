package io.shardgate.routing.planner.write;

import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.plan.route.ByInsertedRows;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.planner.analysis.Colocation;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Plans an INSERT with VALUES or SET, whose rows can often be routed from the statement's text alone. */
final class Inserts {
    private Inserts() {}

    static Route route(Write write, Dml.Insert insert) {
        BaseTable table = write.tables.getFirst();
        if (!table.isSharded()) {
            return write.statement.colocation().route(table).orElseGet(() -> new Route.Everywhere(table.keyspace()));
        }
        WriteTarget target = write.target(table);
        List<Integer> positions = Lists.map(target.shardingColumns(), columns(insert, table)::indexOf);
        if (target.placement() == null
                || positions.contains(-1)
                || whyNotReadable(write, insert).isPresent()) {
            return new Route.Everywhere(table.keyspace());
        }
        VindexKey key =
                new VindexKey(table.keyspace(), table.name(), table.table().primaryVindex(), target.placement());
        return new ByInsertedRows(
                key, insert.rows() instanceof Dml.ValueRows rows ? rows.span() : null, assigned(insert), positions);
    }

    static Optional<String> whyNotSplit(Write write, Dml.Insert insert) {
        BaseTable table = write.tables.getFirst();
        WriteTarget target = write.target(table);
        if (write.bindings.tables().stream()
                .skip(1)
                .anyMatch(other -> !Colocation.isReplicated(other, table.keyspace()))) {
            return Optional.of("it reads other shards");
        }
        if (!(insert.rows() instanceof Dml.QueryRows) && needsRespelling(write, rows(insert))) {
            return Optional.of("its rows have names that a shard doesn't know");
        }
        if (target.isSharded() && target.placement() == null) {
            return Optional.of("a lookup vindex places its rows");
        }
        if (write.conflicts() != WritePlan.Conflicts.FAIL && target.needsUpkeep()) {
            return Optional.of("its rows may collide with those of other shards");
        }
        if (target.checkedKeys().stream().anyMatch(WriteTarget.UniqueKey::isFunctional)) {
            return Optional.of("a unique key is an expression");
        }
        if (write.isSequential()) {
            return Optional.of("it carries values from row to row");
        }
        return whyNotReadable(write, insert).or(() -> write.changeOnDuplicate(table));
    }

    static WritePlan.SplitInsert split(Write write, Dml.Insert insert, WritePlan.OnWorkingCopies otherwise) {
        BaseTable table = write.tables.getFirst();
        WriteTarget target = write.target(table);
        List<ColumnSchema> columns = columns(insert, table);
        Splice splice = write.statement.shardText();
        Span rows = rows(insert);
        splice.replace(rows, new Placeholders.ShardRows());
        if (target.id() != null && !columns.contains(target.id()) && insert.rows() instanceof Dml.ValueRows) {
            String names = Stream.concat(columns.stream(), Stream.of(target.id()))
                    .map(column -> SqlTemplate.quote(column.name()))
                    .collect(Collectors.joining(", ", "(", ") VALUES"));
            splice.replace(new Span(insert.columnList().from(), rows.from()), names);
        }
        return new WritePlan.SplitInsert(
                target, write.conflicts(), splice.statement(), rows, assigned(insert), columns, otherwise);
    }

    private static Span rows(Dml.Insert insert) {
        return insert.rows() instanceof Dml.AssignedRow(List<Dml.Assignment> assignments)
                ? new Span(
                        assignments.getFirst().column().span().from(),
                        assignments.getLast().value().to())
                : ((Dml.ValueRows) insert.rows()).span();
    }

    /** Whether the rows need edits for a shard, which rules out a split: it sends them as the client wrote them. */
    private static boolean needsRespelling(Write write, Span rows) {
        Splice untouched = new Splice(write.statement.tokens().count());
        return !write.statement.shardText().text(rows).equals(untouched.text(rows));
    }

    private static Optional<String> whyNotReadable(Write write, Dml.Insert insert) {
        BaseTable table = write.tables.getFirst();
        List<Expr> cells = switch (insert.rows()) {
            case Dml.ValueRows rows -> rows.expressions();
            case Dml.AssignedRow row -> Lists.map(row.assignments(), Dml.Assignment::expr);
            case Dml.QueryRows rows -> List.of();
        };
        if (insert.rows() instanceof Dml.QueryRows) {
            return Optional.of("a query gives its rows");
        }
        boolean unknownName =
                names(insert, table).anyMatch(name -> table.schema().column(name) == null);
        boolean mayReadId = write.target(table).id() != null
                && ((insert.rowAlias() != null && !insert.rowAlias().columns().isEmpty())
                        || cells.stream().flatMap(Expr::walk).anyMatch(Expr.Column.class::isInstance));
        boolean computed = unknownName
                || mayReadId
                || !write.statement.effects().assignedVariables().isEmpty()
                || write.target(table).shardingColumns().stream().anyMatch(column -> column.generated() != null);
        return computed ? Optional.of("only MySQL can tell what some key's value is") : Optional.empty();
    }

    private static List<Span> assigned(Dml.Insert insert) {
        return insert.rows() instanceof Dml.AssignedRow row
                ? Lists.map(row.assignments(), Dml.Assignment::value)
                : List.of();
    }

    private static List<ColumnSchema> columns(Dml.Insert insert, BaseTable table) {
        return names(insert, table)
                .flatMap(name -> Stream.ofNullable(table.schema().column(name)))
                .toList();
    }

    private static Stream<String> names(Dml.Insert insert, BaseTable table) {
        if (insert.rows() instanceof Dml.AssignedRow row) {
            return row.assignments().stream()
                    .map(assignment -> assignment.column().name());
        }
        return insert.columns().isEmpty()
                ? table.schema().visibleColumns().stream().map(ColumnSchema::name)
                : insert.columns().stream().map(Expr.Column::name);
    }
}
