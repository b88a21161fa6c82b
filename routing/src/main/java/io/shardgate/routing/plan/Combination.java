package io.shardgate.routing.plan;

import java.util.List;

/** How the shards' rows become one result. */
public sealed interface Combination {
    /** How many columns at the end of the shards' rows are not the client's. */
    default int hiddenColumns() {
        return 0;
    }

    record Concatenate() implements Combination {}

    /**
     * Each shard's rows are its own groups, sorted by their keys. Those with equal keys become one row.
     *
     * @param parts one for each visible column; their hidden columns follow those of the keys
     */
    record Fold(List<SortKey> keys, List<Part> parts) implements Combination {
        @Override
        public int hiddenColumns() {
            return new Merge(keys).hiddenColumns()
                    + parts.stream().mapToInt(Part::hiddenColumns).sum();
        }
    }

    /** How a column's values from two shards become one. */
    sealed interface Part {
        default int hiddenColumns() {
            return 0;
        }

        /** Either will do. */
        record Same() implements Part {}

        record Sum() implements Part {}

        /** Hidden columns hold the sum and the count. */
        record Average() implements Part {
            @Override
            public int hiddenColumns() {
                return 2;
            }
        }

        /** The value that sorts first, other than NULL. */
        record First(SortKey key) implements Part {
            @Override
            public int hiddenColumns() {
                return key.form().columns();
            }
        }
    }

    /** Each shard's rows are sorted, and end in hidden columns: those of each key in turn. */
    record Merge(List<SortKey> keys) implements Combination {
        @Override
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
