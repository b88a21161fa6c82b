package io.shardgate.routing.planner.statement;

import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Whether a stored procedure may commit its caller's transaction, as far as its text shows.
 *
 * @param mayCommit whether it has a statement that can commit, or calls a procedure of another database
 * @param callees the procedures of its own database that it calls
 */
public record ProcedureText(boolean mayCommit, List<String> callees) {
    private static final Set<String> NEVER_COMMIT =
            Keywords.setOf("DESC DESCRIBE DUMPFILE EXPLAIN OUTFILE PREPARE RELEASE SAVEPOINT SHOW");

    /** {@code tokens} are the procedure's CREATE statement. */
    public static ProcedureText read(Tokens tokens, String database) {
        boolean mayCommit = tokens.nextStatement() >= 0;
        List<String> callees = new ArrayList<>();
        for (int index = 1; index < tokens.count(); index++) {
            mayCommit |= commits(tokens, index);
            if (tokens.is(index, "CALL")) {
                boolean qualified = tokens.is(index + 2, ".");
                mayCommit |= qualified && !tokens.name(index + 1).equals(database);
                callees.add(tokens.name(index + (qualified ? 3 : 1)));
            }
        }
        return new ProcedureText(mayCommit, List.copyOf(callees));
    }

    private static boolean commits(Tokens tokens, int index) {
        if (!ProgramBody.isCommand(tokens, index)) {
            return tokens.name(index).matches("(?i)(\\w+\\.)?`?autocommit`?")
                    && (tokens.is(index + 1, "=") || tokens.is(index + 1, ":="));
        }
        return switch (tokens.word(index)) {
            case "ROLLBACK" -> tokens.is(index + 2, "CHAIN") || tokens.is(index + 3, "CHAIN");
            case "CREATE", "DROP" ->
                !tokens.is(index + 1, "TEMPORARY") && !tokens.is(index + 1, "PREPARE") && !tokens.is(index - 1, "SHOW");
            default -> !NEVER_COMMIT.contains(tokens.word(index));
        };
    }
}
