package io.shardgate.routing.planner.statistics;

import java.util.List;

/**
 * The statistics of one column over all shards.
 *
 * @param distinct the number of distinct values other than NULL
 * @param width the mean length of a value as text, in bytes
 * @param common the most common values, most common first
 */
public record ColumnStatistics(double distinct, double nullShare, double width, List<Common> common) {
    /** {@code literal} is ASCII SQL that reads the same in every character set and sql_mode. */
    public record Common(String literal, double share) {}
}
