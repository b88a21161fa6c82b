package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.TokenCursor;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads transaction statements, after their first word. */
final class TransactionReader {
    private TransactionReader() {}

    static Statement read(String firstWord, TokenCursor cursor) {
        Statement statement = switch (firstWord) {
            case "BEGIN" -> {
                cursor.accept("WORK");
                yield new TransactionStatement.Begin(null, false);
            }
            case "START" -> start(cursor);
            case "SAVEPOINT" -> new TransactionStatement.Savepoint(cursor.name());
            case "RELEASE" -> {
                cursor.expect("SAVEPOINT");
                yield new TransactionStatement.Release(cursor.name());
            }
            default -> end(firstWord.equals("COMMIT"), cursor);
        };
        cursor.expectEnd();
        return statement;
    }

    /** Leaves the cursor where it was unless this is SET TRANSACTION. */
    static Optional<Statement> characteristics(TokenCursor cursor) {
        if (cursor.at("GLOBAL", "TRANSACTION")) {
            throw SetVariables.globalSetting();
        }
        boolean session = cursor.accept("SESSION", "TRANSACTION") || cursor.accept("LOCAL", "TRANSACTION");
        if (!session && !cursor.accept("TRANSACTION")) {
            return Optional.empty();
        }
        String isolation = null;
        Boolean readOnly = null;
        do {
            if (isolation == null && cursor.accept("ISOLATION", "LEVEL")) {
                isolation = Stream.of("READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE")
                        .filter(level -> cursor.accept(level.split("-", -1)))
                        .findFirst()
                        .orElseThrow(() -> cursor.error("expected an isolation level"));
            } else {
                readOnly = accessMode(cursor, readOnly);
            }
        } while (cursor.accept(","));
        cursor.expectEnd();
        return Optional.of(new TransactionStatement.Characteristics(session, isolation, readOnly));
    }

    private static TransactionStatement start(TokenCursor cursor) {
        if (cursor.at("REPLICA") || cursor.at("GROUP_REPLICATION")) {
            throw ErrorCode.SERVER_ADMINISTRATION.error(
                    "START " + cursor.tokens().word(1));
        }
        cursor.expect("TRANSACTION");
        Boolean readOnly = null;
        boolean snapshot = false;
        for (boolean more = !cursor.atEnd(); more; more = cursor.accept(",")) {
            if (cursor.accept("WITH", "CONSISTENT", "SNAPSHOT")) {
                snapshot = true;
            } else {
                readOnly = accessMode(cursor, readOnly);
            }
        }
        return new TransactionStatement.Begin(readOnly, snapshot);
    }

    private static boolean accessMode(TokenCursor cursor, @Nullable Boolean earlier) {
        boolean readOnly = cursor.accept("READ", "ONLY");
        if (!readOnly) {
            cursor.expect("READ", "WRITE");
        }
        if (earlier != null && earlier != readOnly) {
            throw cursor.error("both READ ONLY and READ WRITE");
        }
        return readOnly;
    }

    private static Statement end(boolean commit, TokenCursor cursor) {
        cursor.accept("WORK");
        if (!commit && cursor.accept("TO")) {
            if (cursor.position() + 1 < cursor.tokens().count()) {
                cursor.expect("SAVEPOINT");
            }
            return new TransactionStatement.RollbackTo(cursor.name());
        }
        boolean chain = !cursor.accept("AND", "NO", "CHAIN") && cursor.accept("AND", "CHAIN");
        TransactionStatement.End end = new TransactionStatement.End(commit, chain);
        boolean release = !cursor.accept("NO", "RELEASE") && !chain && cursor.accept("RELEASE");
        return release ? new SessionStatement.EndAndRelease(end) : end;
    }
}
