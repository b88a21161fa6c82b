package io.shardgate.routing.plan;

import io.shardgate.vschema.key.ColumnType;

/** A step of an exchange plan or write plan, which must finish before the fragments that use its result run. */
public sealed interface Step {
    String name();

    Fragment source();

    Estimate estimate();

    /**
     * Streams a fragment's rows into a temporary table on other shards.
     *
     * @param destination the shards that may receive rows
     * @param arrival the shards that then read the table, which may be only those that did receive rows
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

    /** Fetches the keys for a dynamic filter. With more than {@code most} keys, the filter is dropped. */
    record KeyFetch(String name, Fragment source, ColumnType type, int most, Estimate estimate) implements Step {}

    /** {@code cost} is in units of one narrow row loaded into a temporary table. */
    record Estimate(double rows, double bytes, double cost) {}
}
