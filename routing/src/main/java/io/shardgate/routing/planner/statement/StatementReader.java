package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.ddl.DdlReader;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.QualifiedName;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Tells statements apart by their first words. */
public final class StatementReader {
    private static final List<String> DATA_WORDS =
            List.of("SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH", "(", "TABLE", "VALUES", "DO");

    private StatementReader() {}

    public static Statement read(Tokens tokens) {
        if (tokens.is(1, "NEXT") && tokens.is(0, "SELECT")) {
            return nextValues(tokens);
        }
        if (startsData(tokens, 0)) {
            return data(tokens);
        }
        if (tokens.count() == 0) {
            return new Statement.Empty();
        }
        TokenCursor cursor = new TokenCursor(tokens, 1, tokens.count());
        String word = tokens.word(0);
        return switch (word) {
            case "BEGIN", "START", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE" -> TransactionReader.read(word, cursor);
            case "SET" ->
                tokens.word(1).equals("@@GLOBAL.GTID_PURGED") || cursor.at("GLOBAL", "GTID_PURGED")
                        ? new SessionStatement.PurgeGtids()
                        : TransactionReader.characteristics(cursor).orElseGet(() -> SetVariables.read(cursor));
            case "USE" -> {
                String target = cursor.name();
                cursor.expectEnd();
                yield new Statement.Use(target);
            }
            case "SHOW" -> ShowReader.read(cursor);
            case "VEXPLAIN" -> vexplain(cursor);
            case "CREATE", "ALTER", "DROP" ->
                ObjectStatementReader.definition(word, cursor)
                        .orElseGet(() -> new Statement.Definition(DdlReader.read(new TokenCursor(tokens))));
            case "RENAME", "TRUNCATE" -> new Statement.Definition(DdlReader.read(new TokenCursor(tokens)));
            case "EXPLAIN", "DESCRIBE", "DESC" -> ExplainReader.read(cursor);
            case "PREPARE", "EXECUTE", "DEALLOCATE", "KILL", "LOCK", "UNLOCK", "FLUSH", "GET" ->
                SessionStatementReader.read(word, cursor);
            case "CALL" -> ObjectStatementReader.call(cursor);
            case "ANALYZE", "OPTIMIZE", "CHECK", "CHECKSUM", "REPAIR" ->
                ObjectStatementReader.maintenance(word, cursor);
            case "HANDLER", "XA", "SIGNAL", "RESIGNAL", "HELP" -> throw ErrorCode.UNSUPPORTED.error(word);
            case "LOAD" -> Load.read(cursor);
            case "GRANT",
                    "REVOKE",
                    "RESET",
                    "PURGE",
                    "CHANGE",
                    "STOP",
                    "INSTALL",
                    "UNINSTALL",
                    "SHUTDOWN",
                    "RESTART",
                    "CLONE",
                    "BINLOG",
                    "CACHE",
                    "IMPORT" -> throw ErrorCode.SERVER_ADMINISTRATION.error(word);
            default -> throw tokens.syntaxError("unknown statement", 0);
        };
    }

    /** A SELECT without a parenthesis calls no function, which might write, or be what brought its shard down. */
    private static Statement data(Tokens tokens) {
        return new Statement.Data(
                tokens.is(0, "SELECT") && IntStream.range(0, tokens.count()).noneMatch(index -> tokens.is(index, "(")));
    }

    static boolean startsData(Tokens tokens, int index) {
        for (String word : DATA_WORDS) {
            if (tokens.is(index, word)) {
                return true;
            }
        }
        return false;
    }

    private static Statement vexplain(TokenCursor cursor) {
        Tokens tokens = cursor.tokens();
        Statement.Vexplain.Mode mode = Statement.Vexplain.Mode.PLAN;
        for (Statement.Vexplain.Mode candidate : Statement.Vexplain.Mode.values()) {
            if (tokens.is(1, candidate.name())) {
                mode = candidate;
                cursor.next();
            }
        }
        if (cursor.atEnd()) {
            throw cursor.error("expected a statement");
        }
        String head = tokens.text(0, cursor.position() + 1).toUpperCase(Locale.ROOT);
        return new Statement.Vexplain(mode, head.contains("EXECUTE_DML_QUERIES"), cursor.position());
    }

    private static Statement nextValues(Tokens tokens) {
        boolean counted = tokens.is(3, "VALUES");
        TokenCursor cursor = new TokenCursor(tokens, counted ? 3 : 2, tokens.count());
        if (!cursor.accept(counted ? "VALUES" : "VALUE") || !cursor.acceptAny("FROM", "FOR") || !cursor.atName()) {
            return data(tokens);
        }
        QualifiedName table = cursor.qualifiedName();
        return cursor.atEnd() ? new Statement.NextValues(counted ? 2 : null, table) : data(tokens);
    }
}
