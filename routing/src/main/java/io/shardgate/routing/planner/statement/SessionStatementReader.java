package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads statements about sessions, after their first word. */
final class SessionStatementReader {
    private SessionStatementReader() {}

    static SessionStatement read(String firstWord, TokenCursor cursor) {
        SessionStatement statement = switch (firstWord) {
            case "PREPARE" -> prepare(cursor);
            case "EXECUTE" -> execute(cursor);
            case "DEALLOCATE", "DROP" -> {
                cursor.expect("PREPARE");
                yield new SessionStatement.Deallocate(statementName(cursor));
            }
            case "KILL" -> kill(cursor);
            case "LOCK" -> lock(cursor);
            case "UNLOCK" -> {
                expectTables("UNLOCK", cursor);
                yield new SessionStatement.UnlockTables();
            }
            case "FLUSH" -> flush(cursor);
            default -> diagnostics(cursor);
        };
        cursor.expectEnd();
        return statement;
    }

    private static SessionStatement prepare(TokenCursor cursor) {
        String name = statementName(cursor);
        cursor.expect("FROM");
        if (cursor.kind() != TokenKind.STRING && cursor.kind() != TokenKind.USER_VARIABLE) {
            throw cursor.error("expected a string or a user variable");
        }
        return new SessionStatement.Prepare(name, Span.token(cursor.next()));
    }

    private static SessionStatement execute(TokenCursor cursor) {
        String name = statementName(cursor);
        List<String> variables = cursor.accept("USING") ? cursor.list(() -> userVariable(cursor)) : List.of();
        return new SessionStatement.Execute(name, variables);
    }

    private static SessionStatement kill(TokenCursor cursor) {
        boolean queryOnly = !cursor.accept("CONNECTION") && cursor.accept("QUERY");
        if (cursor.atEnd()) {
            throw cursor.error("expected a connection id");
        }
        Span id = cursor.rest();
        cursor.moveTo(id.to());
        return new SessionStatement.Kill(queryOnly, id);
    }

    private static SessionStatement lock(TokenCursor cursor) {
        expectTables("LOCK", cursor);
        List<SessionStatement.TableLock> locks = new ArrayList<>();
        do {
            QualifiedName table = cursor.qualifiedName();
            if (cursor.accept("AS") || cursor.atName()) {
                cursor.name();
            }
            boolean write = cursor.accept("WRITE");
            if (!write) {
                cursor.expect("READ");
                cursor.accept("LOCAL");
            }
            locks.add(new SessionStatement.TableLock(table, write));
        } while (cursor.accept(","));
        return new SessionStatement.LockTables(locks);
    }

    private static SessionStatement flush(TokenCursor cursor) {
        cursor.acceptAny("LOCAL", "NO_WRITE_TO_BINLOG");
        expectTables("FLUSH", cursor);
        for (boolean more = cursor.atName(); more; more = cursor.accept(",")) {
            cursor.qualifiedName();
        }
        if (cursor.at("WITH") || cursor.at("FOR")) {
            throw ErrorCode.SERVER_ADMINISTRATION.error("FLUSH TABLES with a lock");
        }
        return new SessionStatement.FlushTables();
    }

    private static SessionStatement diagnostics(TokenCursor cursor) {
        cursor.accept("CURRENT");
        cursor.expect("DIAGNOSTICS");
        Span condition = cursor.accept("CONDITION") ? Span.token(cursor.next()) : Span.before(cursor.position());
        Map<String, String> items = new LinkedHashMap<>();
        do {
            String variable = userVariable(cursor);
            cursor.expect("=");
            items.put(variable, cursor.tokens().word(cursor.next()));
        } while (cursor.accept(","));
        return new SessionStatement.GetDiagnostics(condition, items);
    }

    private static void expectTables(String verb, TokenCursor cursor) {
        if (!cursor.acceptAny("TABLES", "TABLE")) {
            throw ErrorCode.SERVER_ADMINISTRATION.error(
                    verb + " " + cursor.tokens().word(cursor.next()));
        }
    }

    private static String statementName(TokenCursor cursor) {
        return cursor.name().toLowerCase(Locale.ROOT);
    }

    private static String userVariable(TokenCursor cursor) {
        if (cursor.kind() != TokenKind.USER_VARIABLE) {
            throw cursor.error("expected a user variable");
        }
        return Variables.userName(cursor.tokens(), cursor.next());
    }
}
