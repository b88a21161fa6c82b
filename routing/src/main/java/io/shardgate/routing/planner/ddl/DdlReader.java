package io.shardgate.routing.planner.ddl;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the table names in CREATE, ALTER, DROP, RENAME and TRUNCATE. */
public final class DdlReader {
    private static final Set<String> DROPPED_BUT_NO_COLUMN =
            Set.of("INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "CONSTRAINT", "DEFAULT");
    private static final Set<String> SESSION_FUNCTIONS =
            Set.of("DATABASE", "SCHEMA", "USER", "SESSION_USER", "SYSTEM_USER", "CONNECTION_ID");
    private final TokenCursor cursor;
    private final Tokens tokens;
    private final List<QualifiedName> targets = new ArrayList<>();
    private final List<Ddl.Rename> renames = new ArrayList<>();
    private final List<QualifiedName> references = new ArrayList<>();
    private final List<QualifiedName> qualifiers = new ArrayList<>();
    private final List<Ddl.ColumnMove> columnMoves = new ArrayList<>();
    private @Nullable Span query;
    private @Nullable Span definer;
    private boolean mentionsAutoIncrement;
    private boolean conditional;
    private boolean dropsRows;

    private DdlReader(TokenCursor cursor) {
        this.cursor = cursor;
        this.tokens = cursor.tokens();
    }

    public static Ddl read(TokenCursor cursor) {
        DdlReader reader = new DdlReader(cursor);
        Ddl.Kind kind = reader.statement();
        return new Ddl(
                kind,
                List.copyOf(reader.targets),
                List.copyOf(reader.renames),
                List.copyOf(reader.references),
                List.copyOf(reader.qualifiers),
                reader.query,
                reader.definer,
                List.copyOf(reader.columnMoves),
                reader.conditional,
                reader.mentionsAutoIncrement,
                reader.dropsRows);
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
        int start = cursor.position();
        if (cursor.acceptDefiner()) {
            definer = cursor.since(start);
        }
        if (cursor.accept("SQL", "SECURITY")) {
            cursor.next();
        }
    }

    private Ddl.Kind createTable() {
        conditional = cursor.accept("IF", "NOT", "EXISTS");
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
        return tokens.isAny(index, "SELECT", "TABLE")
                || (tokens.is(index, "VALUES") && tokens.is(index + 1, "ROW"))
                || (tokens.is(index, "WITH") && !tokens.is(index + 1, "PARSER"));
    }

    private Ddl.Kind alterTable() {
        QualifiedName table = cursor.qualifiedName();
        targets.add(table);
        while (!cursor.atEnd()) {
            if (cursor.accept("DROP", "PARTITION")
                    || cursor.accept("TRUNCATE", "PARTITION")
                    || cursor.accept("EXCHANGE", "PARTITION")) {
                dropsRows = true;
            } else if (cursor.at("DISCARD", "TABLESPACE")
                    || cursor.at("IMPORT", "TABLESPACE")
                    || cursor.at("DISCARD", "PARTITION")
                    || cursor.at("IMPORT", "PARTITION")) {
                throw ErrorCode.SERVER_FILES.error(tokens.word(cursor.position()) + " TABLESPACE");
            } else if (cursor.accept("DROP")) {
                if (cursor.accept("COLUMN") || !DROPPED_BUT_NO_COLUMN.contains(tokens.word(cursor.position()))) {
                    columnMoves.add(new Ddl.ColumnMove(cursor.name(), null));
                }
            } else if (cursor.accept("CHANGE") || cursor.accept("RENAME", "COLUMN")) {
                cursor.accept("COLUMN");
                String from = cursor.name();
                cursor.accept("TO");
                columnMoves.add(new Ddl.ColumnMove(from, cursor.name()));
            } else if (cursor.accept("RENAME")) {
                if (!cursor.acceptAny("INDEX", "KEY")) {
                    cursor.acceptAny("TO", "AS", "=");
                    renames.add(new Ddl.Rename(table, cursor.qualifiedName()));
                }
            } else if (cursor.accept("WITH", "TABLE")) {
                references.add(cursor.qualifiedName());
            } else {
                definitionToken();
            }
        }
        return Ddl.Kind.ALTER_TABLE;
    }

    private void definitionToken() {
        if (cursor.at("DATA", "DIRECTORY")
                || cursor.at("INDEX", "DIRECTORY", "=")
                || (cursor.at("INDEX", "DIRECTORY") && tokens.kind(cursor.position() + 2) == TokenKind.STRING)) {
            throw ErrorCode.SERVER_FILES.error(tokens.word(cursor.position()) + " DIRECTORY");
        }

        String word = tokens.word(cursor.position());
        if (word.equals("CURRENT_USER") || (SESSION_FUNCTIONS.contains(word) && cursor.at(word, "(", ")"))) {
            throw ErrorCode.UNSUPPORTED.error(word + "() in a table, where each shard would store its own default");
        }
        if (cursor.at("UNION")) {
            throw ErrorCode.UNSUPPORTED.error("MERGE tables");
        }
        if (cursor.at("START", "TRANSACTION")) {
            throw ErrorCode.UNSUPPORTED.error("CREATE TABLE .. START TRANSACTION");
        }
        noteQualifier(cursor.position());
        mentionsAutoIncrement |= cursor.at("AUTO_INCREMENT");
        if (cursor.accept("REFERENCES")) {
            references.add(cursor.qualifiedName());
        } else {
            cursor.next();
        }
    }

    private void noteQualifier(int index) {
        String table = targets.getFirst().name();
        if (tokens.is(index + 1, ".")
                && !tokens.is(index + 3, ".")
                && tokens.isName(index)
                && tokens.name(index).equals(table)) {
            qualifiers.add(
                    tokens.is(index - 1, ".")
                            ? new QualifiedName(new Span(index - 2, index + 1), tokens.name(index - 2), table)
                            : new QualifiedName(Span.token(index), null, table));
        }
    }

    private Ddl.Kind index() {
        while (!cursor.accept("ON")) {
            cursor.next();
        }
        targets.add(cursor.qualifiedName());
        while (!cursor.atEnd()) {
            noteQualifier(cursor.next());
        }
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
        conditional = cursor.accept("IF", "EXISTS");
        targets.addAll(cursor.list(cursor::qualifiedName));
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
