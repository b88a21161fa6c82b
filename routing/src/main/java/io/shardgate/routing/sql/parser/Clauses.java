package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the clauses that end a statement or query, which JSqlParser lacks or gives to the wrong block. */
final class Clauses {
    private static final Set<String> FILE_OPTIONS =
            Set.of("BY", "COLUMNS", "ENCLOSED", "ESCAPED", "FIELDS", "LINES", "OPTIONALLY", "STARTING", "TERMINATED");

    private final ParseContext context;
    private final TokenCursor cursor;
    private Dml.@Nullable Into into;

    Clauses(ParseContext context, TokenCursor cursor) {
        this.context = context;
        this.cursor = cursor;
    }

    Query.@Nullable Clause where() {
        return cursor.accept("WHERE") ? context.conditions.expression().clause() : null;
    }

    /** ORDER BY or PARTITION BY. */
    List<Query.Order> sortedBy(String keyword) {
        return cursor.accept(keyword, "BY") ? cursor.list(this::order) : List.of();
    }

    private Query.Order order() {
        Operand key = context.conditions.expression();
        boolean descending = !cursor.accept("ASC") && cursor.accept("DESC");
        return new Query.Order(cursor.since(key.outer().from()), key.expr(), descending);
    }

    Query.@Nullable Limit limit(boolean withOffset) {
        int from = cursor.position();
        if (!cursor.accept("LIMIT")) {
            return null;
        }
        int first = rowCount();
        if (!withOffset || !cursor.acceptAny(",", "OFFSET")) {
            return new Query.Limit(cursor.since(from), first, null);
        }
        int second = rowCount();
        return context.tokens.is(first + 1, ",")
                ? new Query.Limit(cursor.since(from), second, first)
                : new Query.Limit(cursor.since(from), first, second);
    }

    private int rowCount() {
        return cursor.kind() == TokenKind.PARAMETER
                ? cursor.next()
                : context.expect(TokenKind.INTEGER, "a number of rows");
    }

    List<Query.Lock> locks() {
        List<Query.Lock> locks = new ArrayList<>();
        while (cursor.at("FOR") || cursor.at("LOCK")) {
            locks.add(lock());
        }
        return List.copyOf(locks);
    }

    private Query.Lock lock() {
        if (!cursor.accept("FOR")) {
            cursor.expect("LOCK", "IN", "SHARE", "MODE");
            return new Query.Lock(Locking.FOR_SHARE, List.of());
        }
        boolean exclusive = context.acceptHinted("UPDATE");
        if (!exclusive) {
            cursor.expect("SHARE");
        }
        List<String> of = cursor.accept("OF") ? cursor.list(() -> target().name()) : List.of();
        Locking.Wait waiting = Locking.Wait.WAIT;
        if (cursor.accept("NOWAIT")) {
            waiting = Locking.Wait.NOWAIT;
        } else if (cursor.accept("SKIP", "LOCKED")) {
            waiting = Locking.Wait.SKIP_LOCKED;
        }
        return new Query.Lock(new Locking(exclusive, waiting), of);
    }

    /** A table to lock or delete from, which may end in {@code .*}; the span leaves that out. */
    QualifiedName target() {
        int from = cursor.position();
        QualifiedName name = context.tokens.is(from + 2, "*")
                ? new QualifiedName(Span.token(from), null, cursor.name())
                : cursor.qualifiedName();
        cursor.accept(".", "*");
        return name;
    }

    /** The statement's INTO clause, if one has been read so far. */
    Dml.@Nullable Into into() {
        return into;
    }

    /** Fails if an INTO was read at or after a token. */
    void refuseIntoSince(int from) {
        if (into != null && into.span().from() >= from) {
            throw context.tokens.syntaxError("misplaced INTO", into.span().from());
        }
    }

    void readInto() {
        int from = cursor.position();
        if (!cursor.accept("INTO")) {
            return;
        }
        refuseIntoSince(0);
        List<Expr.Variable> variables = List.of();
        if (cursor.acceptAny("OUTFILE", "DUMPFILE")) {
            skipFile();
        } else {
            variables = cursor.list(
                    () -> new Expr.Variable(Span.token(context.expect(TokenKind.USER_VARIABLE, "a variable"))));
        }
        into = new Dml.Into(cursor.since(from), variables);
    }

    private void skipFile() {
        context.expect(TokenKind.STRING, "a file name");
        if (cursor.acceptCharacterSet()) {
            cursor.next();
        }
        while (FILE_OPTIONS.contains(context.peek()) || cursor.kind().isLiteral()) {
            cursor.next();
        }
    }
}
