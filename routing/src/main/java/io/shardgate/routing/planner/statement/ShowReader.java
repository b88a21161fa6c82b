package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.math.BigInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what follows SHOW. */
final class ShowReader {
    private ShowReader() {}

    static Show read(TokenCursor cursor) {
        if (cursor.acceptAny("DATABASES", "SCHEMAS", "KEYSPACES", "VITESS_KEYSPACES")) {
            return new Show.Listing(Show.Subject.DATABASES, false, null, filter(cursor));
        }
        if (cursor.accept("CREATE")) {
            return ended(definition(cursor), cursor);
        }
        if (cursor.accept("GRANTS")) {
            if (cursor.accept("FOR", "CURRENT_USER")) {
                cursor.accept("(", ")");
            }
            if (!cursor.atEnd()) {
                throw ErrorCode.UNSUPPORTED.error("SHOW GRANTS FOR another user");
            }
            return new Show.Grants();
        }
        if (cursor.at("WARNINGS") || cursor.at("ERRORS") || cursor.at("COUNT")) {
            return conditions(cursor);
        }
        if (cursor.accept("VITESS_SHARDS")) {
            return new Show.Shards(filter(cursor));
        }
        if (cursor.accept("VSCHEMA")) {
            return ended(vschema(cursor), cursor);
        }
        if (cursor.accept("UNRESOLVED", "TRANSACTIONS")) {
            return ended(new Show.UnresolvedTransactions(), cursor);
        }
        cursor.accept("EXTENDED");
        boolean full = cursor.accept("FULL");
        if (cursor.acceptAny("COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS")) {
            return ofTable(cursor);
        }
        if (!cursor.accept("GLOBAL")) {
            cursor.acceptAny("SESSION", "LOCAL", "STORAGE");
        }
        if (cursor.acceptAny("COLLATION", "ENGINES", "PLUGINS", "PRIVILEGES") || cursor.acceptCharacterSet()) {
            PlainExpressions.require(cursor.tokens(), filter(cursor), "SHOW");
            return new Show.OfServer();
        }
        return new Show.Listing(subject(cursor), full, keyspace(cursor), filter(cursor));
    }

    private static Show.Subject subject(TokenCursor cursor) {
        boolean global = cursor.tokens().is(cursor.position() - 1, "GLOBAL");
        if (cursor.accept("VARIABLES")) {
            return global ? Show.Subject.GLOBAL_VARIABLES : Show.Subject.SESSION_VARIABLES;
        }
        if (cursor.accept("STATUS")) {
            return global ? Show.Subject.GLOBAL_STATUS : Show.Subject.SESSION_STATUS;
        }
        return Stream.of(Show.Subject.values())
                .filter(subject -> cursor.accept(subject.name().split("_", -1)))
                .findFirst()
                .orElseThrow(() ->
                        ErrorCode.UNSUPPORTED.error(("SHOW " + cursor.tokens().word(cursor.position())).strip()));
    }

    private static Show ofTable(TokenCursor cursor) {
        if (!cursor.accept("IN")) {
            cursor.expect("FROM");
        }
        Span head = cursor.since(0);
        QualifiedName table = cursor.qualifiedName();
        String keyspace = keyspace(cursor);
        Span filter = filter(cursor);
        PlainExpressions.require(cursor.tokens(), filter, "SHOW");
        return new Show.OfObject(
                head, keyspace == null ? table : new QualifiedName(table.span(), keyspace, table.name()), true, filter);
    }

    private static Show definition(TokenCursor cursor) {
        if (cursor.acceptAny("DATABASE", "SCHEMA")) {
            return new Show.CreateDatabase(cursor.accept("IF", "NOT", "EXISTS"), cursor.name());
        }
        boolean isTable = cursor.acceptAny("TABLE", "VIEW");
        if (!isTable && !cursor.acceptAny("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT")) {
            throw ErrorCode.UNSUPPORTED.error("SHOW CREATE " + cursor.tokens().word(cursor.position()));
        }
        return new Show.OfObject(cursor.since(0), cursor.qualifiedName(), isTable, cursor.rest());
    }

    private static Show vschema(TokenCursor cursor) {
        if (cursor.accept("TABLES")) {
            return new Show.VschemaTables(keyspace(cursor));
        }
        if (cursor.accept("VINDEXES")) {
            return new Show.VschemaVindexes(cursor.acceptAny("ON", "FROM") ? cursor.qualifiedName() : null);
        }
        cursor.expect("KEYSPACES");
        return new Show.VschemaKeyspaces();
    }

    private static Show conditions(TokenCursor cursor) {
        boolean count = cursor.accept("COUNT", "(", "*", ")");
        boolean errorsOnly = cursor.accept("ERRORS");
        if (!errorsOnly) {
            cursor.expect("WARNINGS");
        }
        long offset = 0;
        long limit = Long.MAX_VALUE;
        if (!count && cursor.accept("LIMIT")) {
            limit = number(cursor);
            if (cursor.accept(",")) {
                offset = limit;
                limit = number(cursor);
            } else if (cursor.accept("OFFSET")) {
                offset = number(cursor);
            }
        }
        return ended(new Show.Conditions(errorsOnly, count, offset, limit), cursor);
    }

    private static long number(TokenCursor cursor) {
        if (cursor.kind() != TokenKind.INTEGER) {
            throw cursor.error("expected a number");
        }
        return new BigInteger(cursor.tokens().word(cursor.next()))
                .min(BigInteger.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    private static @Nullable String keyspace(TokenCursor cursor) {
        return cursor.acceptAny("FROM", "IN") ? cursor.name() : null;
    }

    private static Span filter(TokenCursor cursor) {
        Span filter = cursor.rest();
        if (cursor.accept("LIKE")) {
            cursor.nameOrString();
            cursor.expectEnd();
        } else if (!cursor.accept("WHERE")) {
            cursor.expectEnd();
        }
        return filter;
    }

    private static Show ended(Show show, TokenCursor cursor) {
        cursor.expectEnd();
        return show;
    }
}
