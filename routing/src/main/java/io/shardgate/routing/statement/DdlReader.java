package io.shardgate.routing.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.TokenCursor;
import io.shardgate.routing.lexer.TokenKind;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.routing.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the table names in CREATE, ALTER, DROP, RENAME and TRUNCATE. */
final class DdlReader {
    private final TokenCursor cursor;
    private final Tokens tokens;
    private final List<QualifiedName> targets = new ArrayList<>();
    private final List<Ddl.Rename> renames = new ArrayList<>();
    private final List<QualifiedName> references = new ArrayList<>();
    private @Nullable Span query;

    private DdlReader(TokenCursor cursor) {
        this.cursor = cursor;
        this.tokens = cursor.tokens();
    }

    static Ddl read(TokenCursor cursor) {
        DdlReader reader = new DdlReader(cursor);
        Ddl.Kind kind = reader.statement();
        return new Ddl(
                kind,
                List.copyOf(reader.targets),
                List.copyOf(reader.renames),
                List.copyOf(reader.references),
                reader.query);
    }

    private Ddl.Kind statement() {
        String verb = tokens.word(cursor.next());
        if (verb.equals("TRUNCATE")) {
            cursor.accept("TABLE");
            targets.add(cursor.qualifiedName());
            return Ddl.Kind.TRUNCATE_TABLE;
        }
        skipOptions();
        String object = tokens.word(cursor.next());
        return switch (verb + " " + object) {
            case "CREATE TABLE" -> createTable();
            case "ALTER TABLE" -> alterTable();
            case "CREATE INDEX", "DROP INDEX" -> index();
            case "RENAME TABLE", "RENAME TABLES" -> rename();
            case "DROP TABLE", "DROP TABLES" -> drop(Ddl.Kind.DROP_TABLE);
            case "CREATE VIEW", "ALTER VIEW" -> view();
            case "DROP VIEW" -> drop(Ddl.Kind.DROP_VIEW);
            default ->
                throw switch (object) {
                    case "TEMPORARY" -> ErrorCode.UNSUPPORTED.error("a client's temporary tables");
                    case "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT", "DATABASE", "SCHEMA", "PREPARE" ->
                        ErrorCode.UNSUPPORTED.error(verb + " " + object);
                    case "USER",
                            "ROLE",
                            "SERVER",
                            "TABLESPACE",
                            "UNDO",
                            "LOGFILE",
                            "INSTANCE",
                            "RESOURCE",
                            "REFERENCE" -> ErrorCode.SERVER_ADMINISTRATION.error(verb + " " + object);
                    default -> tokens.syntaxError("expected TABLE, INDEX or VIEW", cursor.position() - 1);
                };
        };
    }

    private void skipOptions() {
        cursor.accept("OR", "REPLACE");
        cursor.acceptAny("UNIQUE", "FULLTEXT", "SPATIAL");
        if (cursor.accept("ALGORITHM", "=")) {
            cursor.next();
        }
        if (cursor.accept("DEFINER", "=")) {
            cursor.next();
            if (!cursor.accept("(", ")") && cursor.kind() == TokenKind.USER_VARIABLE) {
                cursor.next();
            }
        }
        if (cursor.accept("SQL", "SECURITY")) {
            cursor.next();
        }
    }

    private Ddl.Kind createTable() {
        cursor.accept("IF", "NOT", "EXISTS");
        targets.add(cursor.qualifiedName());
        if (cursor.accept("LIKE") || cursor.accept("(", "LIKE")) {
            references.add(cursor.qualifiedName());
        }
        while (!cursor.atEnd()) {
            if (atQuery()) {
                query = cursor.rest();
                break;
            }
            definitionToken();
        }
        return Ddl.Kind.CREATE_TABLE;
    }

    private boolean atQuery() {
        int index = cursor.position();
        while (tokens.is(index, "(")) {
            index++;
        }
        return tokens.is(index, "SELECT")
                || tokens.is(index, "TABLE")
                || (tokens.is(index, "VALUES") && tokens.is(index + 1, "ROW"))
                || (tokens.is(index, "WITH") && !tokens.is(index + 1, "PARSER"));
    }

    private Ddl.Kind alterTable() {
        QualifiedName table = cursor.qualifiedName();
        targets.add(table);
        while (!cursor.atEnd()) {
            if (cursor.accept("RENAME")) {
                if (!cursor.acceptAny("COLUMN", "INDEX", "KEY")) {
                    cursor.acceptAny("TO", "AS", "=");
                    renames.add(new Ddl.Rename(table, cursor.qualifiedName()));
                }
            } else if (cursor.accept("WITH", "TABLE")) {
                renames.add(new Ddl.Rename(table, cursor.qualifiedName()));
            } else {
                definitionToken();
            }
        }
        return Ddl.Kind.ALTER_TABLE;
    }

    private void definitionToken() {
        if (cursor.at("DATA", "DIRECTORY") || cursor.at("INDEX", "DIRECTORY", "=")) {
            throw ErrorCode.SERVER_FILES.error("DATA DIRECTORY");
        }
        if (cursor.at("UNION")) {
            throw ErrorCode.UNSUPPORTED.error("MERGE tables");
        }
        if (cursor.accept("REFERENCES")) {
            references.add(cursor.qualifiedName());
        } else {
            cursor.next();
        }
    }

    private Ddl.Kind index() {
        while (!cursor.accept("ON")) {
            cursor.next();
        }
        targets.add(cursor.qualifiedName());
        return Ddl.Kind.ALTER_TABLE;
    }

    private Ddl.Kind rename() {
        do {
            QualifiedName from = cursor.qualifiedName();
            cursor.expect("TO");
            targets.add(from);
            renames.add(new Ddl.Rename(from, cursor.qualifiedName()));
        } while (cursor.accept(","));
        return Ddl.Kind.RENAME_TABLE;
    }

    private Ddl.Kind drop(Ddl.Kind kind) {
        cursor.accept("IF", "EXISTS");
        do {
            targets.add(cursor.qualifiedName());
        } while (cursor.accept(","));
        return kind;
    }

    private Ddl.Kind view() {
        targets.add(cursor.qualifiedName());
        if (cursor.at("(")) {
            cursor.skipParentheses();
        }
        cursor.expect("AS");
        int end = tokens.count();
        if (tokens.is(end - 1, "OPTION") && tokens.is(end - 2, "CHECK")) {
            end -= tokens.is(end - 3, "WITH") ? 3 : 4;
        }
        query = new Span(cursor.position(), end);
        return Ddl.Kind.CREATE_VIEW;
    }
}
