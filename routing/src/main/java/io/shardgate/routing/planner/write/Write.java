package io.shardgate.routing.planner.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A bound INSERT, REPLACE, UPDATE or DELETE, with the facts that the write planners need about it. */
final class Write {
    final BoundStatement statement;
    final Bindings bindings;
    final Block block;
    final List<BaseTable> tables;
    private final Map<BaseTable, WriteTarget> targets = new HashMap<>();

    Write(BoundStatement statement) {
        this.statement = statement;
        this.bindings = statement.bindings();
        this.block = bindings.root().arms().getFirst();
        this.tables = statement.writtenTables();
        tables.forEach(table -> targets.put(table, WriteTargets.of(table.stored(), statement.catalog())));
        tables.forEach(table -> UncopiedChanges.refuse(
                new UncopiedChanges.Change(
                        table.stored(),
                        action() == WritePlan.Action.INSERT,
                        action() == WritePlan.Action.DELETE || conflicts() == WritePlan.Conflicts.REPLACE,
                        changed(table, assignments().stream())),
                statement.catalog()));
    }

    WriteTarget target(BaseTable table) {
        return requireNonNull(targets.get(table));
    }

    WritePlan.Action action() {
        return switch (statement.dml()) {
            case Dml.Insert insert -> WritePlan.Action.INSERT;
            case Dml.Update update -> WritePlan.Action.UPDATE;
            default -> WritePlan.Action.DELETE;
        };
    }

    WritePlan.Conflicts conflicts() {
        return switch (statement.dml()) {
            case Dml.Insert insert when insert.replace() -> WritePlan.Conflicts.REPLACE;
            case Dml.Insert insert when !insert.onDuplicate().isEmpty() -> WritePlan.Conflicts.UPDATE;
            default -> ignores() ? WritePlan.Conflicts.IGNORE : WritePlan.Conflicts.FAIL;
        };
    }

    boolean ignores() {
        return switch (statement.dml()) {
            case Dml.Insert insert -> insert.ignore();
            case Dml.Update update -> update.ignore();
            case Dml.Delete delete -> delete.ignore();
            default -> false;
        };
    }

    /** The assignments of an UPDATE's SET, or of ON DUPLICATE KEY UPDATE. */
    List<Dml.Assignment> assignments() {
        return switch (statement.dml()) {
            case Dml.Update update -> update.assignments();
            case Dml.Insert insert -> insert.onDuplicate();
            default -> List.of();
        };
    }

    /** The columns of a table that these assignments may change. */
    Set<ColumnSchema> changed(BaseTable table, Stream<Dml.Assignment> assignments) {
        List<ColumnSchema> assigned = assignments
                .flatMap(assignment -> bindings.column(assignment.column()).stream())
                .filter(column -> column.relation().equals(table))
                .flatMap(column -> column.stored().stream())
                .toList();
        return WriteTargets.affectedBy(assigned, table.schema());
    }

    /** The first of the table's {@link WriteTarget#guardedColumns} that these assignments may change. */
    Optional<ColumnSchema> guardedChange(BaseTable table, Stream<Dml.Assignment> assignments) {
        return Lists.find(target(table).guardedColumns(), changed(table, assignments)::contains);
    }

    /** Why the table's shards can't simply run the statement on their own rows; empty if they can. */
    Optional<String> obstacle(BaseTable table) {
        WriteTarget target = target(table);
        if (target.isReplicated()) {
            return Optional.of("every copy of reference table " + table + " is written");
        }
        return switch (action()) {
            case INSERT ->
                target.id() != null
                        ? Optional.of("the proxy numbers column " + target.id().name())
                        : target.needsUpkeep()
                                ? Optional.of(table + " has keys that span shards")
                                : changeOnDuplicate(table);
            case UPDATE -> mayChange(guardedChange(table, assignments().stream()));
            case DELETE ->
                target.ownedLookups().stream()
                        .findFirst()
                        .map(vindex -> table + " owns lookup vindex " + vindex.name());
        };
    }

    /** Why ON DUPLICATE KEY UPDATE can't be left to the shard of the inserted row. */
    Optional<String> changeOnDuplicate(BaseTable table) {
        return mayChange(
                guardedChange(table, assignments().stream().filter(assignment -> !keepsKey(assignment, table))));
    }

    private static Optional<String> mayChange(Optional<ColumnSchema> guarded) {
        return guarded.map(column -> "it may change column " + column.name());
    }

    /** Whether ON DUPLICATE KEY UPDATE can give a unique key a value that neither the old nor the new row had. */
    boolean computesKeysOnDuplicate() {
        if (action() != WritePlan.Action.INSERT) {
            return false;
        }
        BaseTable table = tables.getFirst();
        Set<ColumnSchema> changed = changed(table, assignments().stream().filter(each -> !keepsKey(each, table)));
        Set<ColumnSchema> computed = changed(
                table, assignments().stream().filter(each -> !keepsKey(each, table) && !takesInsertedValue(each)));
        return target(table).uniqueKeys().stream()
                .map(WriteTarget.UniqueKey::columns)
                .anyMatch(key -> key.stream().anyMatch(computed::contains)
                        || (key.stream().anyMatch(changed::contains)
                                && !key.stream()
                                        .allMatch(column -> changed.contains(column) && column.generated() == null)));
    }

    /** Whether the assignment is {@code k = VALUES(k)} or {@code k = new.k}. */
    private boolean takesInsertedValue(Dml.Assignment assignment) {
        Expr value = assignment.expr();
        boolean call = Functions.is(value, "VALUES") && value.children().size() == 1;
        Dml.RowAlias alias = ((Dml.Insert) statement.dml()).rowAlias();
        return (call ? value.children().getFirst() : value) instanceof Expr.Column source
                && source.name().equalsIgnoreCase(assignment.column().name())
                && (call
                        || (alias != null
                                && alias.columns().isEmpty()
                                && alias.name().equals(source.table())));
    }

    /** True for {@code k = k}, {@code k = LAST_INSERT_ID(k)}, and some {@code k = VALUES(k)}: no change to k. */
    private boolean keepsKey(Dml.Assignment assignment, BaseTable table) {
        Expr value = assignment.expr();
        boolean call = Functions.isOneOf(value, Set.of("VALUES", "LAST_INSERT_ID"))
                && value.children().size() == 1;
        if (!((call ? value.children().getFirst() : value) instanceof Expr.Column source)
                || !source.name().equalsIgnoreCase(assignment.column().name())) {
            return false;
        }
        if (!takesInsertedValue(assignment)) {
            return bindings.column(source).isPresent()
                    && bindings.insertedQuery().isEmpty();
        }
        // If every unique key contains this sharding column, two rows that collide have the same value in it.
        WriteTarget target = target(table);
        ColumnSchema column = table.schema().column(source.name());
        return column != null
                && target.shardingColumns().contains(column)
                && target.uniqueKeys().stream().allMatch(key -> key.holdsWhole(column));
    }

    /** Whether the statement carries state from row to row or into the session, so one server must run it all. */
    boolean isSequential() {
        return statement.effects().leavesState() || bindings.nodes().anyMatch(Functions::isSequential);
    }

    /** A written table that a subquery reads with no derived table in between, for which MySQL gives error 1093. */
    Optional<BaseTable> readBySubquery() {
        if (bindings.insertedQuery().isPresent()) {
            return Optional.empty();
        }
        // MySQL lets an INSERT read its table under an alias.
        return Lists.find(
                tables,
                table -> tablesOfSubqueries(block)
                        .anyMatch(read -> isSameTable(read, table)
                                && (action() != WritePlan.Action.INSERT
                                        || read.name().equals(table.name()))));
    }

    /** Whether an INSERT may first evaluate a subquery on its own table after it has written a row. */
    boolean readsItsNewRows() {
        if (!(statement.dml() instanceof Dml.Insert insert) || insert.rows() instanceof Dml.AssignedRow) {
            return false;
        }
        int afterFirstRow = insert.rows() instanceof Dml.ValueRows rows
                ? afterFirstRow(rows.span())
                : insert.table().span().to();
        return block.subqueries().stream()
                .filter(subquery -> subquery.span().from() >= afterFirstRow)
                .flatMap(subquery -> subquery.query().baseTables().stream())
                .anyMatch(read -> isSameTable(read, tables.getFirst()));
    }

    /** The token after the first row, or the statement's end if it has one row. Folded rows count as several. */
    private int afterFirstRow(Span rows) {
        TokenCursor cursor = new TokenCursor(statement.tokens(), rows);
        if (!cursor.at("(")) {
            return rows.to();
        }
        cursor.skipParentheses();
        return cursor.at(",") ? cursor.position() : statement.tokens().count();
    }

    private static boolean isSameTable(BaseTable one, BaseTable other) {
        return one.stored().name().equals(other.stored().name());
    }

    private static Stream<BaseTable> tablesOfSubqueries(Block outer) {
        return outer.subqueries().stream()
                .flatMap(subquery -> subquery.query().blocks())
                .flatMap(inner -> Stream.concat(inner.baseTables(), tablesOfSubqueries(inner)));
    }

    boolean isSingleTable() {
        return tables.size() == 1
                && bindings.tables().size() == 1
                && block.relations().size() == 1
                && block.subqueries().isEmpty();
    }
}
