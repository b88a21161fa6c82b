package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How one column's values become vindex keys. Stored values that MySQL finds equal get keys with
 * the same id, unless there is a {@link #problem}. A null key means that only MySQL can tell.
 */
interface KeyColumn {
    /** The key of every row where the column equals the value. */
    @Nullable
    Key compared(Value value);

    /** The key of what an INSERT of the value stores in every sql_mode in which it succeeds. */
    @Nullable
    Key inserted(Value value);

    /** The key of a value read from the column; null if there is none. */
    @Nullable
    Key stored(Value.Text value);

    /** Columns of one family give the same key to values that are equal between them. */
    String family();

    /** Why equal values may get different ids, and what to do about it. */
    default Optional<String> problem() {
        return Optional.empty();
    }

    /** Why no read can be routed by the column, and what to do about it. */
    default Optional<String> advice() {
        return problem();
    }

    /** Whether MySQL compares the column with these values together as it does with each alone. */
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

    /** A key at or above every value of the column that is less than this one. */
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
