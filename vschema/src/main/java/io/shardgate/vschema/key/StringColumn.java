package io.shardgate.vschema.key;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A column of characters or bytes, which LIKE can search by prefix. */
interface StringColumn extends KeyColumn {
    /** The bytes that begin the key of every value matching the pattern; null if not known. */
    byte @Nullable [] prefixOf(Value pattern);

    /** The pattern up to its first wildcard or backslash. A backslash's meaning depends on NO_BACKSLASH_ESCAPES. */
    static byte[] beforeWildcards(byte[] pattern) {
        int end = 0;
        while (end < pattern.length && "%_\\".indexOf(pattern[end]) < 0) {
            end++;
        }
        return Arrays.copyOf(pattern, end);
    }
}
