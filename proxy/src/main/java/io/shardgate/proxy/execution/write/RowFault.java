package io.shardgate.proxy.execution.write;

import io.shardgate.routing.error.SqlError;
import java.util.Optional;
import java.util.Set;

/**
 * The stage at which inserting a row fails, which decides whether the row uses up an id. MySQL evaluates and checks the
 * values, then assigns the AUTO_INCREMENT id, and then inserts the row into the indexes.
 */
enum RowFault {
    BEFORE_NUMBERING,
    AFTER_NUMBERING;

    /** Most errors don't name their row. To find it, at most this many rows are written again one by one. */
    static final int MAX_ROWS_SEARCHED = 100;

    /** Errors of duplicate keys, foreign keys and partitions. */
    private static final Set<Integer> OF_KEYS = Set.of(1062, 1216, 1452, 1526, 1586, 1748);

    /** SQLSTATE classes: truncation, cardinality, data, read-only transaction, names and syntax, and SIGNAL. */
    private static final Set<String> CLASSES_OF_VALUES = Set.of("01", "21", "22", "25", "42", "45");

    /** Errors of NULLs, missing defaults, invalid strings, generated columns and CHECK constraints. */
    private static final Set<Integer> OF_VALUES = Set.of(1048, 1263, 1364, 1366, 1411, 3105, 3819);

    /** Empty for any other error, such as a lost connection, after which rows may even have been written. */
    static Optional<RowFault> of(SqlError error) {
        if (OF_KEYS.contains(error.code())) {
            return Optional.of(AFTER_NUMBERING);
        }
        return Optional.of(BEFORE_NUMBERING)
                .filter(fault -> OF_VALUES.contains(error.code())
                        || CLASSES_OF_VALUES.stream().anyMatch(error.sqlState()::startsWith));
    }
}
