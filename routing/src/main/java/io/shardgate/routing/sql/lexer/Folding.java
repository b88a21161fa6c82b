package io.shardgate.routing.sql.lexer;

/** Folds a constant IN list, or an INSERT's constant rows, into one token, so that one plan serves any length. */
final class Folding {
    private static final int NO_MATCH = -1;

    private final Tokens tokens;

    private Folding(Tokens tokens) {
        this.tokens = tokens;
    }

    static Tokens fold(Tokens plain) {
        return new Folding(plain).fold();
    }

    private Tokens fold() {
        int rows = firstRow();
        TokenTable folded = null;
        int index = 0;
        while (index < tokens.count()) {
            int end = index == rows ? rowsEnd(index) : tokens.is(index - 1, "IN") ? listEnd(index) : NO_MATCH;
            if (end != NO_MATCH) {
                folded = folded == null ? copyUpTo(index) : folded;
                TokenKind kind = index == rows ? TokenKind.CONSTANT_ROWS : TokenKind.CONSTANT_LIST;
                folded.add(kind, tokens.start(index), tokens.end(end - 1));
            } else if (folded != null) {
                folded.add(tokens.kind(index), tokens.start(index), tokens.end(index));
            }
            index = Math.max(end, index + 1);
        }
        return folded == null ? tokens : new Tokens(tokens, folded, 0, folded.size());
    }

    private TokenTable copyUpTo(int end) {
        TokenTable copy = new TokenTable();
        for (int index = 0; index < end; index++) {
            copy.add(tokens.kind(index), tokens.start(index), tokens.end(index));
        }
        return copy;
    }

    /** The index of the first row after VALUES in an INSERT or REPLACE, which may follow EXPLAIN. */
    private int firstRow() {
        boolean explained =
                tokens.is(0, "EXPLAIN") || tokens.is(0, "VEXPLAIN") || tokens.is(0, "DESCRIBE") || tokens.is(0, "DESC");
        int table = NO_MATCH;
        for (int index = 0;
                index < tokens.count() && !tokens.is(index, "SELECT") && !tokens.is(index, "SET");
                index++) {
            if (table == NO_MATCH) {
                if (tokens.is(index, "INSERT") || tokens.is(index, "REPLACE")) {
                    table = tableAfter(index);
                } else if (!explained) {
                    return NO_MATCH;
                }
            } else if (tokens.is(index, "(")) {
                index = tokens.closing(index);
            } else if (tokens.is(index, "UPDATE")) {
                return NO_MATCH;
            } else if (index > table && (tokens.is(index, "VALUES") || tokens.is(index, "VALUE"))) {
                return index + 1;
            }
        }
        return NO_MATCH;
    }

    /** The index of the table's name. It must be skipped, as VALUE is not reserved and could be that name. */
    private int tableAfter(int verb) {
        int index = verb + 1;
        while (index < tokens.count() && !tokens.isName(index)) {
            index++;
        }
        return index;
    }

    private int rowsEnd(int first) {
        int end = rowEnd(first);
        // Leave a single row unfolded if a subquery follows: the planner must see that it can't read earlier rows.
        if (end != NO_MATCH && !tokens.is(end, ",") && hasQueryFrom(end)) {
            return NO_MATCH;
        }
        while (end != NO_MATCH && tokens.is(end, ",")) {
            end = rowEnd(end + 1);
        }
        return end;
    }

    private boolean hasQueryFrom(int first) {
        for (int index = first; index < tokens.count(); index++) {
            if (tokens.is(index, "SELECT") || tokens.is(index, "TABLE")) {
                return true;
            }
        }
        return false;
    }

    private int rowEnd(int opening) {
        return tokens.is(opening, "(") && tokens.is(opening + 1, ")") ? opening + 2 : constantsEnd(opening, true);
    }

    private int listEnd(int opening) {
        if (!tokens.is(opening, "(") || !tokens.is(opening + 1, "(")) {
            return constantsEnd(opening, false);
        }
        int width = 0;
        int separator = opening;
        do {
            int end = constantsEnd(separator + 1, false);
            int tupleWidth = 1;
            for (int index = separator + 1; index < end; index++) {
                tupleWidth += tokens.is(index, ",") ? 1 : 0;
            }
            if (tupleWidth == 1 || (width != 0 && tupleWidth != width)) {
                return NO_MATCH;
            }
            width = tupleWidth;
            separator = end;
        } while (tokens.is(separator, ","));
        return tokens.is(separator, ")") ? separator + 1 : NO_MATCH;
    }

    /** The end of a parenthesised list of constants. */
    private int constantsEnd(int opening, boolean orDefault) {
        if (!tokens.is(opening, "(")) {
            return NO_MATCH;
        }
        int separator = opening;
        do {
            int item = separator + 1;
            separator = orDefault && tokens.is(item, "DEFAULT") ? item + 1 : Constants.end(tokens, item);
            if (separator == item) {
                return NO_MATCH;
            }
        } while (tokens.is(separator, ","));
        return tokens.is(separator, ")") ? separator + 1 : NO_MATCH;
    }
}
