package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;
import java.util.function.Supplier;

/** Combines query blocks into query expressions, binding set operators and trailing clauses as MySQL does. */
record QueryParser(ParseContext context, TokenCursor cursor) {

    /** Whether a parenthesis at this index holds a query, rather than an expression or join that starts with one. */
    boolean opensAt(int index) {
        Tokens tokens = context.tokens;
        int first = index + 1;
        if (!tokens.is(index, "(")) {
            return false;
        }
        if (!tokens.is(first, "(")) {
            return tokens.isAny(first, "SELECT", "WITH", "TABLE")
                    || (tokens.is(first, "VALUES") && tokens.is(first + 1, "ROW"));
        }
        if (!opensAt(first)) {
            return false;
        }
        int after = tokens.closing(first) + 1;
        return tokens.isAny(after, ")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "FOR", "LOCK", "INTO");
    }

    Expr.Subquery subquery(Expr.Use use) {
        int from = cursor.position();
        Query query = context.parenthesised(this::queryWithoutInto);
        return new Expr.Subquery(cursor.since(from), use, query);
    }

    Query queryWithoutInto() {
        Query query = query();
        context.clauses.refuseIntoSince(query.span().from());
        return query;
    }

    private Query query() {
        int from = cursor.position();
        return query(from, with());
    }

    /** The rest of a query that starts at {@code from}, after its WITH clause. */
    Query query(int from, List<Query.CommonTable> with) {
        Query.Body body = union();
        List<Query.Order> orderBy = context.clauses.sortedBy("ORDER");
        Query.Limit limit = context.clauses.limit(true);
        int end = cursor.position();
        context.clauses.readInto();
        List<Query.Lock> locks = context.clauses.locks();
        Span span = new Span(from, locks.isEmpty() ? end : cursor.position());
        context.clauses.readInto();
        return new Query(span, with, body, orderBy, limit, locks);
    }

    List<Query.CommonTable> with() {
        if (!cursor.accept("WITH")) {
            return List.of();
        }
        boolean recursive = cursor.accept("RECURSIVE");
        return cursor.list(() -> commonTable(recursive));
    }

    private Query.CommonTable commonTable(boolean recursive) {
        int from = cursor.position();
        String name = cursor.name();
        List<String> columns = context.columnNames();
        cursor.expect("AS");
        Query query = context.parenthesised(this::queryWithoutInto);
        return new Query.CommonTable(cursor.since(from), name, recursive, columns, query);
    }

    private Query.Body union() {
        Query.Body body = intersection();
        while (cursor.at("UNION") || cursor.at("EXCEPT")) {
            body = combine(body, this::intersection);
        }
        return body;
    }

    private Query.Body intersection() {
        Query.Body body = primary();
        while (cursor.at("INTERSECT")) {
            body = combine(body, this::primary);
        }
        return body;
    }

    private Query.Body combine(Query.Body left, Supplier<Query.Body> operand) {
        context.clauses.refuseIntoSince(left.span().from());
        Query.SetOperator operator = Query.SetOperator.valueOf(context.tokens.word(cursor.next()));
        boolean all = !cursor.acceptAny("DISTINCT", "DISTINCTROW") && cursor.accept("ALL");
        Query.Body right = operand.get();
        return new Query.SetOperation(cursor.since(left.span().from()), operator, all, left, right);
    }

    private Query.Body primary() {
        int from = cursor.position();
        if (cursor.at("(")) {
            Query query = context.parenthesised(this::query);
            return new Query.Nested(cursor.since(from), query);
        }
        if (cursor.accept("VALUES")) {
            List<Expr.Row> rows = cursor.list(context.operands::row);
            return new Query.Values(cursor.since(from), rows);
        }
        if (cursor.accept("TABLE")) {
            Span nothing = Span.before(cursor.position());
            List<Query.Item> star = List.of(new Query.Item(nothing, new Expr.Star(nothing, null, null), null));
            Source table = context.tables.plainTable();
            return new Query.Select(
                    cursor.since(from), List.of(), star, table, null, List.of(), false, null, List.of());
        }
        return context.blocks.select();
    }
}
