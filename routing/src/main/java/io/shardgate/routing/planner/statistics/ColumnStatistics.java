package io.shardgate.routing.planner.statistics;

import java.util.List;

/**
 * One column over all shards.
 *
 * @param distinct the number of different values, NULL aside
 * @param width the mean bytes of a value as text
 * @param common the most common values, most common first
 */
public record ColumnStatistics(double distinct, double nullShare, double width, List<Common> common) {
    /** {@code literal} is ASCII SQL that reads the same in every character set and sql_mode. */
    public record Common(String literal, double share) {}
}
