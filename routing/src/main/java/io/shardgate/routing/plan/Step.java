package io.shardgate.routing.plan;

import io.shardgate.vschema.key.ColumnType;

/** Something that must be done before the fragments that depend on it can run. */
public sealed interface Step {
    String name();

    Fragment source();

    Estimate estimate();

    /**
     * Streams a fragment's rows into a temporary table on other shards.
     *
     * @param destination the shards that may get rows
     * @param arrival those that read the table, which may be just the ones that did get some
     */
    record Exchange(
            Fragment source,
            CopyLayout copy,
            Movement movement,
            Site destination,
            Site arrival,
            Estimate estimate,
            String reason)
            implements Step {
        @Override
        public String name() {
            return copy.table();
        }
    }

    /**
     * Fetches the values of one column, to filter and route another table by. Past {@code most} of them it gives up.
     */
    record KeyProbe(String name, Fragment source, ColumnType type, int most, Estimate estimate) implements Step {}

    /** {@code cost} is in units of one narrow row loaded into a temporary table. */
    record Estimate(double rows, double bytes, double cost) {}
}
