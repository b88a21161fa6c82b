package io.shardgate.routing.plan;

import java.util.List;

/** How the proxy combines the rows of several shards into one result. */
public sealed interface Combination {
    /** The number of trailing columns in the shards' rows that only the proxy uses. */
    default int hiddenColumns() {
        return 0;
    }

    record Concatenate() implements Combination {}

    /**
     * Final aggregation: each shard sends its groups sorted by key, and rows with equal keys are merged into one.
     *
     * @param parts how each visible column is merged; their hidden columns follow those of the keys
     */
    record Fold(List<SortKey> keys, List<Part> parts) implements Combination {
        @Override
        public int hiddenColumns() {
            return new Merge(keys).hiddenColumns()
                    + parts.stream().mapToInt(Part::hiddenColumns).sum();
        }
    }

    /** How one column's values from two shards are merged. */
    sealed interface Part {
        default int hiddenColumns() {
            return 0;
        }

        /** A group key, or a column that is not aggregated: either shard's value will do. */
        record Same() implements Part {}

        record Sum() implements Part {}

        /** AVG, computed from two hidden columns: the sum and the count. */
        record Average() implements Part {
            @Override
            public int hiddenColumns() {
                return 2;
            }
        }

        /** MIN or MAX: the non-NULL value that sorts first. */
        record First(SortKey key) implements Part {
            @Override
            public int hiddenColumns() {
                return key.form().columns();
            }
        }
    }

    /** Merge sort. Each shard's rows are sorted, and end in the hidden columns of each key in turn. */
    record Merge(List<SortKey> keys) implements Combination {
        @Override
        public int hiddenColumns() {
            return keys.stream().mapToInt(key -> key.form().columns()).sum();
        }
    }

    record SortKey(Form form, boolean descending) {}

    /** The form in which MySQL returns a sort key. Each is a binary string, in the text and binary protocols. */
    enum Form {
        /** The digits of an integer or a decimal. */
        EXACT,
        /** The digits of a double. */
        APPROXIMATE,
        /** Raw bytes, or the result of WEIGHT_STRING. */
        WEIGHTS,
        /** Weights, then a second column with the weight of a space for PAD SPACE comparison; empty for NO PAD. */
        PADDED_WEIGHTS;

        public int columns() {
            return this == PADDED_WEIGHTS ? 2 : 1;
        }
    }
}
