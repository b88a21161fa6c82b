package io.shardgate.routing.planner.statistics;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A table over all its shards; a reference table counts once. {@code columns} is keyed by lower-case name. */
public record TableStatistics(double rows, Map<String, ColumnStatistics> columns) {
    public static final TableStatistics UNKNOWN = new TableStatistics(0, Map.of());

    public Optional<ColumnStatistics> column(String name) {
        return Optional.ofNullable(columns.get(name.toLowerCase(Locale.ROOT)));
    }
}
