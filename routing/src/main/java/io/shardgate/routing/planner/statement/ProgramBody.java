package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.BuiltInFunctions;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Checks the text of a stored program. It will run with the backend account's rights on a pooled connection, so it may
 * only read and write its own keyspace's tables, and must leave no state on the connection.
 */
public final class ProgramBody {
    private static final Set<String> RESERVED_COMMANDS = Keywords.setOf(
            "ALTER ANALYZE CHANGE CREATE DESCRIBE DROP DUMPFILE EXECUTE EXPLAIN FLUSH GRANT KILL LOAD OPTIMIZE OUTFILE"
                    + " PREPARE PURGE RENAME REVOKE SHOW SONAME UNLOCK");
    /** Words that start a forbidden statement but are also legal names, so their context decides. */
    private static final Set<String> COMMANDS = Keywords.setOf(
            "BINLOG CACHE CHECK CHECKSUM CLONE COMMIT DESC HELP IMPORT INSTALL LOCK RELEASE REPAIR RESET RESTART ROLLBACK"
                    + " SAVEPOINT SHUTDOWN START STOP TRUNCATE UNINSTALL XA");
    /** After these a word is an operand, or a name being declared or assigned. */
    private static final Set<String> BEFORE_OPERAND = Keywords.setOf(
            ", ( . = < > <= >= <> != + - * / AND AS BETWEEN BY DECLARE ELSEIF FROM IF IN INOUT INTO JOIN NOT ON OR OUT"
                    + " RETURN SELECT SET UNTIL UPDATE WHEN WHERE WHILE");

    private static final Set<String> BEFORE_STATEMENT = Keywords.setOf("; BEGIN DO ELSE LOOP REPEAT ROW THEN");
    private static final Set<String> SETTING_WORDS = Keywords.setOf(
            "CHAR CHARACTER CHARSET DEFAULT GLOBAL LOCAL NAMES PASSWORD PERSIST PERSIST_ONLY RESOURCE ROLE SESSION"
                    + " TRANSACTION");
    /** Session functions that a program may use: they describe its own last statement, which ran on the shard. */
    private static final Set<String> ABOUT_THE_LAST_STATEMENT = Keywords.setOf("LAST_INSERT_ID ROW_COUNT FOUND_ROWS");

    private final Tokens tokens;
    private final Surroundings surroundings;
    private final Splice splice;
    private final TablePositions positions;
    private boolean inWrite;
    private boolean inCall;
    private boolean inSet;

    /**
     * The names that a stored program must not use.
     *
     * @param otherDatabases the other databases on the shard's server, and the other keyspaces, in lower case
     * @param systemVariables in lower case
     * @param copiedTables the keyspace's tables that have copies in other keyspaces
     */
    public record Surroundings(
            String keyspace, Set<String> otherDatabases, Set<String> systemVariables, Set<String> copiedTables) {}

    private ProgramBody(Tokens tokens, Surroundings surroundings, Splice splice) {
        this.tokens = tokens;
        this.surroundings = surroundings;
        this.splice = splice;
        this.positions = new TablePositions(tokens);
    }

    /** Checks the tokens from {@code from} on, and removes the keyspace qualifier from names. */
    public static void check(Tokens tokens, int from, Surroundings surroundings, Splice splice) {
        refuseExternalLanguage(tokens);
        ProgramBody body = new ProgramBody(tokens, surroundings, splice);
        for (int index = from; index < tokens.count(); index++) {
            body.check(index);
        }
    }

    /**
     * True only if a trigger's body is certain not to read or change session state. The triggers and views of the
     * tables that it names are not examined.
     */
    public static boolean usesOnlyTables(String body) {
        if (body.isEmpty() || body.contains("\\") || body.contains("\"") || body.contains("/*")) {
            // The body is hidden from the backend user, or how it lexes depends on the sql_mode or server version.
            return false;
        }
        try {
            Tokens tokens = Lexer.lex("CREATE TRIGGER t AFTER INSERT ON t FOR EACH ROW " + body, Dialect.DEFAULT);
            // To be safe, treat every bare name that the body assigns as a system variable.
            Set<String> names = IntStream.range(0, tokens.count())
                    .mapToObj(index -> tokens.name(index).toLowerCase(Locale.ROOT))
                    .collect(Collectors.toSet());
            ProgramBody check = new ProgramBody(
                    tokens, new Surroundings("", Set.of(), names, Set.of()), new Splice(tokens.count()));
            for (int index = 1; index < tokens.count(); index++) {
                check.check(index);
                if (check.callsOut(index)) {
                    return false;
                }
            }
            return tokens.nextStatement() < 0;
        } catch (SqlError refused) {
            return false;
        }
    }

    private void check(int index) {
        checkCommand(index);
        checkAssignment(index);
        checkName(index);
    }

    private boolean callsOut(int index) {
        return tokens.is(index, "CALL")
                || (tokens.is(index + 1, "(")
                        && !positions.isTable(index)
                        && (ABOUT_THE_LAST_STATEMENT.contains(tokens.word(index))
                                || isSpacedName(index)
                                || !BuiltInFunctions.isNamedAt(tokens, index)));
    }

    /** With a space before the parenthesis, as in {@code SUM (x)}, a built-in name can mean a stored function. */
    private boolean isSpacedName(int index) {
        return tokens.isName(index) && tokens.start(index + 1) > tokens.end(index);
    }

    /** Such a program ends in AS and a string. In an SQL body, that could only be an alias in a select list. */
    private static void refuseExternalLanguage(Tokens tokens) {
        int last = tokens.count() - 1;
        if (tokens.is(last - 1, "AS")
                && (tokens.kind(last) == TokenKind.STRING || tokens.kind(last) == TokenKind.DOLLAR_STRING)
                && IntStream.range(0, last).noneMatch(index -> tokens.is(index, "SELECT"))) {
            throw refusal("a LANGUAGE other than SQL", "its body can't be checked");
        }
    }

    private void checkCommand(int index) {
        String word = keyword(index);
        String before = keyword(index - 1);
        if (isCommand(tokens, index)
                || (PlainExpressions.needsTheProxy(tokens, index)
                        && !ABOUT_THE_LAST_STATEMENT.contains(word)
                        && !positions.isTable(index))) {
            throw refusal(tokens.word(index), "only a shard would see it");
        }
        if (BEFORE_STATEMENT.contains(word)) {
            // THEN and ELSE also occur in CASE expressions, so only a semicolon ends a SET or CALL.
            inWrite = false;
            inCall &= !word.equals(";");
            inSet &= !word.equals(";");
        }
        inWrite |= (word.equals("UPDATE") && !before.equals("FOR"))
                || ((word.equals("INSERT") || word.equals("REPLACE")) && !tokens.is(index + 1, "("));
        inCall |= word.equals("CALL");
        inSet |= word.equals("DIAGNOSTICS")
                || (word.equals("SET") && !inWrite && !before.equals("CHARACTER") && !before.equals("CHAR"));
    }

    /** Whether the token is a word of a statement that does more than read and write rows. */
    static boolean isCommand(Tokens tokens, int index) {
        String word = keyword(tokens, index);
        boolean harmless = BEFORE_OPERAND.contains(keyword(tokens, index - 1))
                || (word.equals("TRUNCATE") && tokens.is(index + 1, "("))
                || (word.equals("LOCK") && tokens.is(index + 1, "IN"))
                || (word.equals("DESC") && !tokens.isName(index + 1));
        return RESERVED_COMMANDS.contains(word) || (COMMANDS.contains(word) && !harmless);
    }

    private void checkAssignment(int index) {
        String before = keyword(index - 1);
        boolean assigned = inSet
                && (tokens.is(index + 1, "=") || tokens.is(index + 1, ":="))
                && !BEFORE_OPERAND.contains(before.equals("SET") || before.equals(",") ? "" : before);
        boolean leavesState = switch (tokens.kind(index)) {
            case USER_VARIABLE -> assigned || inCall || tokens.is(index + 1, ":=") || followsInto(tokens, index);
            case SYSTEM_VARIABLE -> assigned;
            default ->
                (assigned && surroundings.systemVariables().contains(lowerCaseName(index)))
                        || (inSet
                                && (before.equals("SET") || before.equals(","))
                                && SETTING_WORDS.contains(tokens.word(index))
                                && !tokens.isAny(index + 1, ",", "(", ")"));
        };
        if (leavesState) {
            throw refusal("assigning " + tokens.text(index, index + 1), "it would stay on a shared connection");
        }
    }

    static boolean followsInto(Tokens tokens, int index) {
        int first = index;
        while (tokens.is(first - 1, ",")) {
            first -= 2;
        }
        return tokens.is(first - 1, "INTO");
    }

    private void checkName(int index) {
        if (!tokens.isName(index)) {
            return;
        }
        String name = tokens.name(index);
        if (surroundings.copiedTables().contains(name)) {
            throw refusal("table " + name, "its copies in other keyspaces would miss the changes");
        }
        if (!tokens.is(index + 1, ".") || tokens.is(index - 1, ".")) {
            return;
        }
        boolean isDatabase = positions.isTable(index) || tokens.is(index + 3, ".") || tokens.is(index + 3, "(");
        if (isDatabase && name.equals(surroundings.keyspace())) {
            // Only a column has three parts. In db.a.b as a table or function, dropping db would leave database a.
            if (tokens.is(index + 3, ".") && (positions.isTable(index) || tokens.is(index + 5, "("))) {
                throw tokens.syntaxError("a name has at most two parts", index + 3);
            }
            refuseOtherDatabase(index + 2);
            splice.replace(
                    new Span(index, index + 3),
                    tokens.is(index + 2, "*") ? "*" : SqlTemplate.quote(tokens.name(index + 2)));
        } else if (isDatabase) {
            throw otherDatabase(index);
        } else {
            refuseOtherDatabase(index);
        }
    }

    private void refuseOtherDatabase(int index) {
        if (tokens.is(index + 1, ".") && surroundings.otherDatabases().contains(lowerCaseName(index))) {
            throw otherDatabase(index);
        }
    }

    private SqlError otherDatabase(int index) {
        return refusal("database " + tokens.name(index), "a program may use its own keyspace only");
    }

    private String lowerCaseName(int index) {
        return tokens.name(index).toLowerCase(Locale.ROOT);
    }

    private String keyword(int index) {
        return keyword(tokens, index);
    }

    private static String keyword(Tokens tokens, int index) {
        return tokens.kind(index) == TokenKind.WORD || tokens.kind(index) == TokenKind.SYMBOL ? tokens.word(index) : "";
    }

    private static SqlError refusal(String what, String reason) {
        return ErrorCode.UNSUPPORTED.error(what + " in a stored program, as " + reason);
    }
}
