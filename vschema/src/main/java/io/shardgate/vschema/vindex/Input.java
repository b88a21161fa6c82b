package io.shardgate.vschema.vindex;

/** What a function reads of a column. It decides which column types the function can route. */
public enum Input {
    /** The integer that the key spells, whatever spaces or leading zeros it has. */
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
    /** Nothing at all. */
    NOTHING
}
