package io.shardgate.integration.random;

import java.util.List;

/** Values that can stand in for each other in a query. */
enum Family {
    /** Small and signed, so that no arithmetic overflows. */
    INTEGER,
    /** Unsigned or huge. */
    WIDE,
    DECIMAL,
    /** Quarters, whose sums are exact in any order. */
    DOUBLE,
    /** Strings that every collation tells apart. */
    TEXT,
    /** Strings that differ only in case, accents or padding. Which of them stands for a group is up to MySQL. */
    LOOSE_TEXT,
    MOMENT,
    BYTES,
    /** Only ever selected, counted or tested for NULL. */
    OPAQUE;

    static final List<Family> WEIGHTED = List.of(
            INTEGER,
            INTEGER,
            INTEGER,
            INTEGER,
            INTEGER,
            WIDE,
            DECIMAL,
            DECIMAL,
            DOUBLE,
            TEXT,
            TEXT,
            LOOSE_TEXT,
            MOMENT,
            BYTES,
            OPAQUE);

    /** The nearest family whose equal values are identical, and so can be sorted and made distinct. */
    Family exact() {
        return this == LOOSE_TEXT ? TEXT : this == OPAQUE ? INTEGER : this;
    }

    boolean isNumber() {
        return this == INTEGER || this == WIDE || this == DECIMAL || this == DOUBLE;
    }

    boolean isText() {
        return this == TEXT || this == LOOSE_TEXT;
    }
}
