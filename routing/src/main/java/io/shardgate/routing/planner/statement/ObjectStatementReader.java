package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;
import java.util.Optional;

/** Reads statements about stored programs, databases, temporary tables and table maintenance. */
final class ObjectStatementReader {
    private ObjectStatementReader() {}

    /** Reads what follows CREATE, ALTER or DROP. Empty for a stored table, index or view. */
    static Optional<Statement> definition(String verb, TokenCursor cursor) {
        if (cursor.at("TEMPORARY") && !verb.equals("ALTER")) {
            if (!cursor.at("TEMPORARY", "TABLE") && !cursor.at("TEMPORARY", "TABLES")) {
                throw cursor.tokens().syntaxError("expected TABLE", 2);
            }
            return Optional.of(new ObjectStatement.Temporary());
        }
        if (cursor.at("PREPARE") && verb.equals("DROP")) {
            return Optional.of(SessionStatementReader.read(verb, cursor));
        }
        if (cursor.acceptAny("DATABASE", "SCHEMA")) {
            return Optional.of(database(verb, cursor));
        }
        cursor.acceptDefiner();
        if (cursor.at("EVENT")) {
            throw ErrorCode.UNSUPPORTED.error("events, which a shard would run without the proxy");
        }
        int kindToken = cursor.position();
        if (!cursor.acceptAny("PROCEDURE", "FUNCTION", "TRIGGER")) {
            return Optional.empty();
        }
        if (!cursor.accept("IF", "EXISTS")) {
            cursor.accept("IF", "NOT", "EXISTS");
        }
        return Optional.of(new ObjectStatement.Program(kindToken, cursor.qualifiedName()));
    }

    static Statement call(TokenCursor cursor) {
        QualifiedName procedure = cursor.qualifiedName();
        if (!cursor.atEnd()) {
            PlainExpressions.require(cursor.tokens(), cursor.skipParentheses(), "the arguments of CALL");
        }
        cursor.expectEnd();
        return new ObjectStatement.Call(procedure);
    }

    static Statement maintenance(String verb, TokenCursor cursor) {
        cursor.acceptAny("NO_WRITE_TO_BINLOG", "LOCAL");
        if (!cursor.accept("TABLES")) {
            cursor.expect("TABLE");
        }
        Span head = cursor.since(0);
        List<QualifiedName> tables = cursor.list(cursor::qualifiedName);
        return new ObjectStatement.Maintenance(ObjectStatement.Upkeep.valueOf(verb), head, tables, cursor.rest());
    }

    private static Statement database(String verb, TokenCursor cursor) {
        if (verb.equals("CREATE")) {
            boolean ifNotExists = cursor.accept("IF", "NOT", "EXISTS");
            return new ObjectStatement.CreateDatabase(cursor.name(), ifNotExists);
        }
        if (verb.equals("DROP")) {
            throw ErrorCode.KEYSPACES_ARE_CONFIGURED.error("DROP DATABASE");
        }
        String name = cursor.atName() && !cursor.at("CHARSET") ? cursor.name() : null;
        Span options = cursor.rest();
        do {
            cursor.accept("DEFAULT");
            if (!cursor.acceptCharacterSet() && !cursor.accept("COLLATE")) {
                throw ErrorCode.UNSUPPORTED.error("ALTER DATABASE of anything but its character set and collation");
            }
            cursor.accept("=");
            cursor.next();
        } while (!cursor.atEnd());
        return new ObjectStatement.AlterDatabase(name, options);
    }
}
