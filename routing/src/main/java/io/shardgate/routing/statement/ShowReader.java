package io.shardgate.routing.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.TokenCursor;
import io.shardgate.routing.lexer.TokenKind;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.syntax.Span;
import java.math.BigInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what follows SHOW. */
final class ShowReader {
    private ShowReader() {}

    static Show read(TokenCursor cursor) {
        if (cursor.acceptAny("DATABASES", "SCHEMAS", "KEYSPACES", "VITESS_KEYSPACES")) {
            return new Show.Databases(filter(cursor));
        }
        if (cursor.at("TABLES") || cursor.at("FULL", "TABLES")) {
            boolean full = cursor.accept("FULL");
            cursor.expect("TABLES");
            return new Show.Tables(full, keyspace(cursor), filter(cursor));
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
        cursor.acceptAny("SESSION", "LOCAL", "GLOBAL", "STORAGE");
        if (cursor.acceptAny("VARIABLES", "COLLATION", "CHARSET", "ENGINES") || cursor.accept("CHARACTER", "SET")) {
            Span filter = filter(cursor);
            if (IntStream.range(filter.from(), filter.to()).anyMatch(index -> readsData(cursor.tokens(), index))) {
                throw ErrorCode.UNSUPPORTED.error("a subquery in SHOW");
            }
            return new Show.OfServer();
        }
        throw ErrorCode.UNSUPPORTED.error(("SHOW " + cursor.tokens().word(cursor.position())).strip());
    }

    private static boolean readsData(Tokens tokens, int index) {
        return Stream.of("SELECT", "TABLE", "LOAD_FILE", ".").anyMatch(word -> tokens.is(index, word));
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
