package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Converts one column's values to vindex keys. Stored values that are equal in MySQL get the same keyspace id, unless
 * there is a {@link #problem}. A null key means that the proxy can't predict what MySQL would do.
 */
interface KeyColumn {
    /** The key of every row that matches {@code column = value}. */
    @Nullable
    Key compared(Value value);

    /** The key of the value that an INSERT would store, if that is the same in every sql_mode in which it succeeds. */
    default @Nullable Key inserted(Value value) {
        return compared(value);
    }

    /** The key of a value read from the column; null if there is none. */
    @Nullable
    Key stored(Value.Text value);

    /** Columns of the same family give equal values the same key, so their tables can be co-located. */
    String family();

    /** Why equal values may get different ids, and what to do about it. */
    default Optional<String> problem() {
        return Optional.empty();
    }

    /** Why no read can be routed by the column, and what to do about it. */
    default Optional<String> advice() {
        return problem();
    }

    /** Whether MySQL compares {@code column IN (values)} as it does {@code column = value} for each value. */
    default boolean comparesAlike(List<Value> values) {
        return values.stream().allMatch(value -> value instanceof Value.Null || compared(value) != null);
    }

    /** Whether MySQL orders the column's values as the function orders their keys. */
    default boolean ordered() {
        return false;
    }

    /** A key at or below the value for {@code FLOOR}, and at or above it for {@code CEILING}. */
    default @Nullable Key bound(Value value, RoundingMode direction) {
        return null;
    }

    /** An upper bound for the keys of rows that match {@code column < value}. */
    default @Nullable Key below(Value value) {
        return bound(value, RoundingMode.CEILING);
    }

    /** The key of the value that replaces NULL in a NOT NULL column outside strict mode. */
    default @Nullable Key implicitDefault() {
        return null;
    }

    /** Whether IS NULL also matches the zero date, as it does in a NOT NULL date column. */
    default boolean zeroIsNull() {
        return false;
    }
}
