package io.shardgate.routing.sql.lexer;

import java.util.Set;

/** Tracks the nesting of blocks in CREATE PROCEDURE and the like, inside which a semicolon doesn't end the CREATE. */
final class ProgramBlocks {
    private static final Set<String> PROGRAMS = Set.of("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT");
    private static final Set<String> OTHER_OBJECTS = Set.of("TABLE", "VIEW", "INDEX", "DATABASE", "SCHEMA", "USER");

    private boolean inHeading = true;
    private boolean isProgram;
    private String previous = "";
    private int depth;
    /** The number of WHEN and ELSEIF still waiting for their THEN. Any other THEN opens an IF block. */
    private int branches;

    boolean isOpen() {
        return depth > 0;
    }

    /** Takes each token after CREATE: a word in upper case, a symbol, or "" for any other token. */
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
            // These close a block only at the start of a statement. Elsewhere they are names, or end a CASE.
            case "END", "UNTIL" -> depth -= previous.equals(";") || previous.equals("BEGIN") ? 1 : 0;
            // A CASE statement can't be told from the expression, so it isn't counted: undo the END of END CASE.
            case "CASE" -> depth += afterEnd ? 1 : 0;
            default -> {}
        }
    }
}
