package io.shardgate.routing.planner.statement;

import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.BitSet;
import java.util.Set;

/** Finds the tokens of a stored program at which the name of a table or procedure starts. */
final class TablePositions {
    private static final Set<String> BEFORE_TABLE_LIST = Keywords.setOf("FROM JOIN STRAIGHT_JOIN UPDATE USING");
    private static final Set<String> BEFORE_ONE_NAME = Keywords.setOf("CALL INSERT REPLACE TABLE");
    private static final Set<String> MODIFIERS = Keywords.setOf("DELAYED HIGH_PRIORITY IGNORE INTO LOW_PRIORITY OJ {");
    private static final Set<String> AFTER_TABLE_LIST =
            Keywords.setOf("; EACH GROUP HAVING LIMIT ORDER SELECT SET WHERE");
    private static final Set<String> FUNCTIONS_WITH_FROM = Keywords.setOf("EXTRACT SUBSTR SUBSTRING MID TRIM");

    private final Tokens tokens;
    private final BitSet tables = new BitSet();

    TablePositions(Tokens tokens) {
        this.tokens = tokens;
        scan(0, tokens.count(), false, false);
    }

    boolean isTable(int index) {
        return tables.get(index);
    }

    private void scan(int from, int to, boolean startsWithTable, boolean ignoresFrom) {
        boolean inList = startsWithTable;
        boolean tableDue = startsWithTable;
        for (int index = from; index < to; index++) {
            String word = tokens.kind(index) == TokenKind.IDENTIFIER ? "" : tokens.word(index);
            if (word.equals("(")) {
                int closing = tokens.closing(index);
                scan(index + 1, closing, tableDue && inList, FUNCTIONS_WITH_FROM.contains(tokens.word(index - 1)));
                index = closing;
                tableDue = false;
            } else if (!MODIFIERS.contains(word) && tokens.kind(index) != TokenKind.HINT) {
                tables.set(index, tableDue);
                boolean opensList = BEFORE_TABLE_LIST.contains(word)
                        && !(ignoresFrom && word.equals("FROM"))
                        && !(word.equals("UPDATE") && tokens.is(index - 1, "KEY"));
                // FOR ORDER BY and FOR GROUP BY belong to an index hint, and don't end the table list.
                boolean endsList = AFTER_TABLE_LIST.contains(word) && !tokens.is(index - 1, "FOR");
                inList = opensList || (inList && !endsList);
                tableDue = opensList
                        || BEFORE_ONE_NAME.contains(word)
                        || (inList && word.equals(","))
                        || (word.equals("ON") && isTriggerEvent(index - 1));
            }
        }
    }

    private boolean isTriggerEvent(int index) {
        return tokens.is(index - 1, "BEFORE") || tokens.is(index - 1, "AFTER");
    }
}
