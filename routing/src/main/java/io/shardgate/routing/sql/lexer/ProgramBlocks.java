package io.shardgate.routing.sql.lexer;

import java.util.Set;

/** Follows the blocks of a stored program's definition, inside which a semicolon ends no statement. */
final class ProgramBlocks {
    private static final Set<String> PROGRAMS = Set.of("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT");
    private static final Set<String> OTHER_OBJECTS = Set.of("TABLE", "VIEW", "INDEX", "DATABASE", "SCHEMA", "USER");

    private boolean inHeading = true;
    private boolean isProgram;
    private String previous = "";
    private int depth;
    /** The WHENs and ELSEIFs that wait for their THEN. Any other THEN opens an IF. */
    private int branches;

    boolean isOpen() {
        return depth > 0;
    }

    /** Takes each token after CREATE: a word in upper case, a symbol, or an empty text for the rest. */
    void add(String token) {
        if (inHeading) {
            isProgram = PROGRAMS.contains(token);
            inHeading = !isProgram && !OTHER_OBJECTS.contains(token);
        } else if (isProgram) {
            follow(token);
            previous = token;
        }
    }

    private void follow(String token) {
        boolean afterEnd = previous.equals("END");
        switch (token) {
            case "BEGIN" -> depth++;
            case "LOOP", "WHILE", "REPEAT" -> depth += afterEnd ? 0 : 1;
            // REPEAT is also a function.
            case "(" -> depth -= previous.equals("REPEAT") ? 1 : 0;
            case "WHEN", "ELSEIF" -> branches++;
            case "THEN" -> {
                depth += branches == 0 ? 1 : 0;
                branches = Math.max(0, branches - 1);
            }
            // These can be names too, and END ends a CASE expression, but neither then starts a statement.
            case "END", "UNTIL" -> depth -= previous.equals(";") || previous.equals("BEGIN") ? 1 : 0;
            // A CASE statement starts just like the expression, so it isn't counted, and neither is its END.
            case "CASE" -> depth += afterEnd ? 1 : 0;
            default -> {}
        }
    }
}
