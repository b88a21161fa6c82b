package io.shardgate.routing.sql.lexer;

import java.util.Arrays;

/** The kinds and byte ranges of tokens, in arrays that only grow. */
final class TokenTable {
    private static final TokenKind[] KINDS = TokenKind.values();

    private byte[] kinds = new byte[32];
    private int[] bounds = new int[64];
    private int size;

    @SuppressWarnings("EnumOrdinal") // Ordinals never leave this class; a byte a token keeps bulk statements small.
    void add(TokenKind kind, int start, int end) {
        if (size == kinds.length) {
            kinds = Arrays.copyOf(kinds, size * 2);
            bounds = Arrays.copyOf(bounds, size * 4);
        }
        kinds[size] = (byte) kind.ordinal();
        bounds[2 * size] = start;
        bounds[2 * size + 1] = end;
        size++;
    }

    int size() {
        return size;
    }

    TokenKind kind(int index) {
        return KINDS[kinds[index]];
    }

    int start(int index) {
        return bounds[2 * index];
    }

    int end(int index) {
        return bounds[2 * index + 1];
    }

    /** The number of tokens that start before a byte offset. */
    int countBefore(int offset) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (start(middle) < offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
