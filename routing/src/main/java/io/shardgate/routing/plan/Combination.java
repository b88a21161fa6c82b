package io.shardgate.routing.plan;

import java.util.List;

/** How the shards' rows become one result. */
public sealed interface Combination {
    record Concatenate() implements Combination {}

    /** Each shard's one row holds counts and exact sums. */
    record AddUp() implements Combination {}

    /** Each shard's rows are sorted, and end in hidden columns: those of each key in turn. */
    record Merge(List<SortKey> keys) implements Combination {
        public int hiddenColumns() {
            return keys.stream().mapToInt(key -> key.form().columns()).sum();
        }
    }

    record SortKey(Form form, boolean descending) {}

    /** How MySQL was asked to spell a sort key. All are binary strings, in either protocol. */
    enum Form {
        /** The digits of an integer or a decimal. */
        EXACT,
        /** The digits of a double. */
        APPROXIMATE,
        /** Bytes or collation weights. */
        WEIGHTS,
        /** Weights, then a column with the weight that pads the shorter of two strings, empty for NO PAD. */
        PADDED_WEIGHTS;

        public int columns() {
            return this == PADDED_WEIGHTS ? 2 : 1;
        }
    }
}
