package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;

/** Reads INSERT, REPLACE, UPDATE and DELETE from after their first word. */
record WriteParser(ParseContext context, TokenCursor cursor) {

    Dml.Insert insert(boolean replace) {
        cursor.acceptAny("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY");
        boolean ignore = !replace && cursor.accept("IGNORE");
        cursor.accept("INTO");
        Source.Table table = context.tables.plainTable();
        int from = cursor.position();
        boolean listed = cursor.at("(") && !context.queries.opensAt(from);
        List<Expr.Column> columns = listed ? context.possiblyEmptyList(context.operands::column) : List.of();
        Span columnList = cursor.since(from);
        Dml.Rows rows = !listed && cursor.accept("SET") ? new Dml.AssignedRow(assignments()) : rows();
        Dml.RowAlias rowAlias = !replace && cursor.at("AS") ? rowAlias() : null;
        boolean updates = !replace && cursor.accept("ON", "DUPLICATE", "KEY");
        if (updates && !context.acceptHinted("UPDATE")) {
            throw cursor.error("expected UPDATE");
        }
        return new Dml.Insert(
                replace, ignore, table, columns, columnList, rows, rowAlias, updates ? assignments() : List.of());
    }

    private Dml.Rows rows() {
        if (cursor.at("VALUES", "ROW") || !cursor.acceptAny("VALUES", "VALUE")) {
            return new Dml.QueryRows(context.queries.queryWithoutInto());
        }
        if (cursor.kind() == TokenKind.CONSTANT_ROWS) {
            return new Dml.ValueRows(Span.token(cursor.next()), List.of());
        }
        int from = cursor.position();
        List<List<Operand>> rows = cursor.list(() -> context.possiblyEmptyList(context.conditions::value));
        return new Dml.ValueRows(
                cursor.since(from),
                rows.stream().flatMap(List::stream).map(Operand::expr).toList());
    }

    private Dml.RowAlias rowAlias() {
        int from = cursor.next();
        String name = cursor.name();
        List<String> columns = context.columnNames();
        return new Dml.RowAlias(cursor.since(from), name, columns);
    }

    private List<Dml.Assignment> assignments() {
        return cursor.list(() -> {
            Expr.Column column = context.operands.column();
            if (!cursor.accept(":=")) {
                cursor.expect("=");
            }
            Operand value = context.conditions.value();
            return new Dml.Assignment(column, value.outer(), value.expr());
        });
    }

    Dml.Update update(List<Query.CommonTable> with) {
        cursor.accept("LOW_PRIORITY");
        boolean ignore = cursor.accept("IGNORE");
        Source from = context.tables.references();
        cursor.expect("SET");
        Clauses clauses = context.clauses;
        return new Dml.Update(
                with, ignore, from, assignments(), clauses.where(), clauses.sortedBy("ORDER"), clauses.limit(false));
    }

    Dml.Delete delete(List<Query.CommonTable> with) {
        boolean ignore = false;
        while (cursor.acceptAny("LOW_PRIORITY", "QUICK", "IGNORE")) {
            ignore |= context.tokens.is(cursor.position() - 1, "IGNORE");
        }
        Clauses clauses = context.clauses;
        boolean targetsAfterFrom = cursor.accept("FROM");
        if (targetsAfterFrom && !atTargets()) {
            Source table = context.tables.table();
            return new Dml.Delete(
                    with, ignore, List.of(), table, clauses.where(), clauses.sortedBy("ORDER"), clauses.limit(false));
        }
        List<QualifiedName> targets = cursor.list(clauses::target);
        cursor.expect(targetsAfterFrom ? "USING" : "FROM");
        return new Dml.Delete(with, ignore, targets, context.tables.references(), clauses.where(), List.of(), null);
    }

    private boolean atTargets() {
        if (context.tables.atReservedTable()) {
            return false;
        }
        int from = cursor.position();
        context.clauses.target();
        boolean found = cursor.at(",") || cursor.at("USING");
        cursor.moveTo(from);
        return found;
    }
}
