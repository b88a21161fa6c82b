package io.shardgate.proxy.execution.write;

import io.shardgate.routing.error.SqlError;
import java.util.Optional;
import java.util.Set;

/** When a row fails. MySQL evaluates and checks its values, then gives it an id, and then enters it in the keys. */
enum RowFault {
    BEFORE_NUMBERING,
    AFTER_NUMBERING;

    /** Most errors don't name their row. It is found by writing the rows again one by one, but no more than these. */
    static final int MOST_ROWS_SEARCHED = 100;

    /** Duplicates, foreign keys and partitions. */
    private static final Set<Integer> OF_KEYS = Set.of(1062, 1216, 1452, 1526, 1586, 1748);

    /** Truncation, cardinality, data, read-only transactions, names and syntax, and SIGNAL. */
    private static final Set<String> CLASSES_OF_VALUES = Set.of("01", "21", "22", "25", "42", "45");

    /** NULLs, missing defaults, wrong strings, generated columns and checks. */
    private static final Set<Integer> OF_VALUES = Set.of(1048, 1263, 1364, 1366, 1411, 3105, 3819);

    /** Empty for an error that is not about the rows, after which some may even have been written. */
    static Optional<RowFault> of(SqlError error) {
        if (OF_KEYS.contains(error.code())) {
            return Optional.of(AFTER_NUMBERING);
        }
        return Optional.of(BEFORE_NUMBERING)
                .filter(fault -> OF_VALUES.contains(error.code())
                        || CLASSES_OF_VALUES.stream().anyMatch(error.sqlState()::startsWith));
    }
}
