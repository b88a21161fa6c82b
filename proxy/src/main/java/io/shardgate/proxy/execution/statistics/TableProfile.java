package io.shardgate.proxy.execution.statistics;

import io.shardgate.proxy.cluster.schema.TableSample;
import io.shardgate.routing.planner.statistics.ColumnStatistics;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.vschema.Shard;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A table's statistics from one sample.
 *
 * @param engineRows the storage engine's row estimate at that time, which is compared later to detect growth
 */
record TableProfile(TableSchema schema, double engineRows, TableStatistics statistics, Map<Shard, OnShard> shards) {
    static final int QUANTILES = 8;

    private static final double SIZE_FACTOR = 1.3;
    private static final double DISTINCT_FACTOR = 2;
    private static final double SHARE_DIFFERENCE = 0.05;
    /** Differences among counts this small change no plan. */
    private static final double NEGLIGIBLE = 50;

    /** {@code quantiles} are values of the primary key's first column that cut the rows into equal parts. */
    record OnShard(double rows, List<String> quantiles) {}

    static TableProfile of(TableSchema schema, double engineRows, TableSample sample) {
        List<TableSample.Run> runs = sample.runs();
        Map<String, ColumnStatistics> columns = new HashMap<>();
        for (int position = 0; position < schema.columns().size(); position++) {
            ColumnSchema column = schema.columns().get(position);
            columns.put(column.name().toLowerCase(Locale.ROOT), ColumnSummary.of(column, position, runs));
        }
        Map<Shard, OnShard> shards = new HashMap<>();
        sample.parts().forEach((shard, part) -> shards.put(shard, new OnShard(part.rows(), quantiles(schema, part))));
        return new TableProfile(schema, engineRows, new TableStatistics(sample.rows(), Map.copyOf(columns)), shards);
    }

    private static List<String> quantiles(TableSchema schema, TableSample.Part part) {
        List<List<TableSample.Cell>> rows =
                part.runs().stream().flatMap(run -> run.rows().stream()).toList();
        return schema.leadingKeyColumn().filter(key -> !rows.isEmpty()).stream()
                .flatMap(key -> IntStream.range(0, QUANTILES)
                        .mapToObj(index -> rows.get(rows.size() * (2 * index + 1) / (2 * QUANTILES)))
                        .flatMap(row -> ColumnSummary.literal(
                                key, row.get(schema.columns().indexOf(key)))
                                .stream()))
                .toList();
    }

    boolean describes(TableSchema current, double currentEngineRows) {
        return schema.equals(current) && near(engineRows, currentEngineRows, SIZE_FACTOR);
    }

    /** Whether the two are close enough that cached plans need not be made again. */
    static boolean alike(TableStatistics first, TableStatistics second) {
        return near(first.rows(), second.rows(), SIZE_FACTOR)
                && first.columns().keySet().equals(second.columns().keySet())
                && first.columns().entrySet().stream()
                        .allMatch(column -> alike(
                                column.getValue(),
                                second.column(column.getKey()).orElseThrow()));
    }

    private static boolean alike(ColumnStatistics first, ColumnStatistics second) {
        Map<String, Double> differences = new HashMap<>(Map.of("NULL", first.nullShare() - second.nullShare()));
        first.common().forEach(value -> differences.merge(value.literal(), value.share(), Double::sum));
        second.common().forEach(value -> differences.merge(value.literal(), -value.share(), Double::sum));
        return near(first.distinct(), second.distinct(), DISTINCT_FACTOR)
                && near(first.width(), second.width(), DISTINCT_FACTOR)
                && differences.values().stream().allMatch(difference -> Math.abs(difference) < SHARE_DIFFERENCE);
    }

    private static boolean near(double first, double second, double factor) {
        return Math.max(first, second) <= Math.min(first, second) * factor + NEGLIGIBLE;
    }
}
