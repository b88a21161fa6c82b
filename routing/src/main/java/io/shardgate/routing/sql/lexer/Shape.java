package io.shardgate.routing.sql.lexer;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The key of the plan cache: a statement's dialect, and its tokens without their literal values. Literals that name
 * something are kept: a position in ORDER BY or GROUP BY, and a string that may be an alias.
 */
public final class Shape {
    /** After these words a string is a value. */
    private static final List<String> BEFORE_VALUES = List.of(
            "LIKE",
            "AND",
            "BETWEEN",
            "THEN",
            "ELSE",
            "WHEN",
            "OR",
            "SELECT",
            "WHERE",
            "DATE",
            "TIME",
            "TIMESTAMP",
            "INTERVAL",
            "BINARY",
            "REGEXP",
            "RLIKE",
            "NOT",
            "CASE",
            "ON");

    private static final int PLACES_STEP = 10;

    private final byte[] key;
    private final int length;
    private final Dialect dialect;
    private final int hash;

    private Shape(byte[] key, int length, Dialect dialect) {
        this.key = key;
        this.length = length;
        this.dialect = dialect;
        int sum = 0;
        for (int i = 0; i < length; i++) {
            sum = 31 * sum + key[i];
        }
        this.hash = sum;
    }

    @SuppressWarnings("EnumOrdinal") // Keys never leave this process.
    static Shape of(Tokens tokens) {
        byte[] key = new byte[128];
        int length = 0;
        SortLists sortLists = new SortLists(tokens);
        for (int index = 0; index < tokens.count(); index++) {
            TokenKind kind = tokens.kind(index);
            boolean kept = switch (kind) {
                case INTEGER -> sortLists.itemStarts;
                case STRING -> mayBeAlias(tokens, index);
                default -> !kind.isLiteral() && !kind.isFolded();
            };
            int size = kept ? tokens.end(index) - tokens.start(index) : 0;
            if (length + size + 6 > key.length) {
                key = Arrays.copyOf(key, 2 * (length + size + 6));
            }
            key[length++] = (byte) kind.ordinal();
            if (kind == TokenKind.DECIMAL) {
                key[length++] = (byte) mostPlaces(tokens, index);
            }
            length = putSize(key, length, size);
            System.arraycopy(tokens.text(), tokens.start(index), key, length, size);
            length += size;
            sortLists.pass(index);
        }
        return new Shape(key, length, tokens.dialect());
    }

    /** A decimal literal's places, rounded up to a multiple of ten. The shape includes this upper bound. */
    public static int mostPlaces(Tokens tokens, int decimal) {
        int places = 0;
        for (int at = tokens.end(decimal) - 1; at >= tokens.start(decimal) && tokens.text()[at] != '.'; at--) {
            places++;
        }
        return Math.clamp(Math.ceilDiv(places, PLACES_STEP), 1, PLACES_STEP) * PLACES_STEP;
    }

    /** The memory that the key takes, for weighing cache entries. */
    public int bytes() {
        return key.length;
    }

    private static int putSize(byte[] key, int at, int size) {
        int position = at;
        int rest = size;
        for (; rest >= 0x80; rest >>>= 7) {
            key[position++] = (byte) (rest | 0x80);
        }
        key[position] = (byte) rest;
        return position + 1;
    }

    private static boolean mayBeAlias(Tokens tokens, int string) {
        int previous = string - 1;
        return switch (tokens.kind(previous)) {
            case SYMBOL -> tokens.is(previous, ")") || tokens.is(previous, "}");
            // Adjacent strings concatenate, but a JSON path, date or collation is one string: the next is an alias.
            case STRING ->
                tokens.is(previous - 1, "->")
                        || tokens.is(previous - 1, "->>")
                        || tokens.kind(previous - 1) == TokenKind.WORD;
            case INTRODUCER, NATIONAL_STRING, HINT -> false;
            default -> BEFORE_VALUES.stream().noneMatch(word -> tokens.is(previous, word));
        };
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Shape shape
                && Arrays.equals(key, 0, length, shape.key, 0, shape.length)
                && dialect.equals(shape.dialect);
    }

    @Override
    public int hashCode() {
        return hash;
    }

    /** Follows ORDER BY and GROUP BY lists, in which an integer that starts an item may be a column's position. */
    private static final class SortLists {
        private final Tokens tokens;
        private final BitSet depthsInList = new BitSet();
        private int depth;
        private boolean itemStarts;

        SortLists(Tokens tokens) {
            this.tokens = tokens;
        }

        void pass(int index) {
            if (tokens.is(index, "(")) {
                boolean rollup = tokens.is(index - 1, "ROLLUP");
                depthsInList.set(++depth, rollup);
                itemStarts |= rollup;
            } else if (tokens.is(index, ")")) {
                depth--;
                itemStarts = false;
            } else if (tokens.is(index, ",")) {
                itemStarts = depthsInList.get(depth);
            } else if (tokens.is(index, "BY") || tokens.is(index, "LIMIT") || tokens.is(index, "SELECT")) {
                itemStarts = tokens.is(index, "BY");
                depthsInList.set(depth, itemStarts);
            } else if (!tokens.is(index, "+") && !tokens.is(index, "-")) {
                itemStarts = false;
            }
        }
    }
}
