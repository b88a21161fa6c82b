package io.shardgate.vschema.vindex;

/** How a vindex function interprets a column's key, which decides the column types that it can route. */
public enum Input {
    /** The key as an integer, ignoring surrounding spaces and leading zeros. */
    INTEGER,
    /** The key's exact bytes. */
    BYTES,
    /** The key's {@link LooseKey}. */
    LOOSE_TEXT,
    /** One of a fixed set of ASCII words that differ in more than case. */
    CODE,
    /** The key as a decimal number. */
    NUMBER,
    /** The key as {@code YYYY-MM-DD[ hh:mm:ss[.ffffff]]}. */
    DATE_TIME,
    /** The function ignores the column, as the {@code null} vindex does. */
    NOTHING
}
