package io.shardgate.proxy.execution.statistics;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.cluster.schema.TableSample;
import io.shardgate.proxy.cluster.schema.TableSample.Cell;
import io.shardgate.proxy.cluster.schema.TableSample.Run;
import io.shardgate.routing.planner.statistics.ColumnStatistics;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.support.Lists;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Works out one column's statistics from a sample. */
final class ColumnSummary {
    private static final int MAX_COMMON_VALUES = 10;
    private static final double COMMON_SHARE = 0.01;
    private static final Set<String> OTHER_NUMBERS = Set.of("decimal", "double", "year");
    private static final Set<String> TIMES = Set.of("date", "time", "datetime", "timestamp");
    private static final Set<String> BYTES = Set.of("binary", "varbinary");

    private final Map<Cell, Tally> tallies = new LinkedHashMap<>();
    private double rows;
    private double nulls;
    private double bytes;

    private static final class Tally {
        double represented;
        int sampled;
        int runs;
    }

    private ColumnSummary() {}

    static ColumnStatistics of(ColumnSchema column, int position, List<Run> runs) {
        ColumnSummary summary = new ColumnSummary();
        runs.forEach(run -> summary.add(run, position));
        double rows = Math.max(1, summary.rows);
        return new ColumnStatistics(
                summary.distinct(), summary.nulls / rows, summary.bytes / rows, summary.common(column));
    }

    /** Empty for NULL, and for a value that a literal can't match. */
    static Optional<String> literal(ColumnSchema column, Cell cell) {
        String text = cell.bytes();
        String type = column.type().dataType();
        if (text == null || cell.length() > TableSample.LONGEST_VALUE) {
            return Optional.empty();
        } else if (column.type().isInteger() || OTHER_NUMBERS.contains(type)) {
            return Optional.of(text);
        } else if (TIMES.contains(type) || column.type().charset() != null) {
            return Optional.of(Literals.string(text.getBytes(ISO_8859_1), "utf8mb4"));
        }
        return BYTES.contains(type)
                ? Optional.of(Literals.string(text.getBytes(ISO_8859_1), "binary"))
                : Optional.empty();
    }

    private void add(Run run, int position) {
        rows += run.represented();
        Set<Cell> seen = new HashSet<>();
        for (List<Cell> row : run.rows()) {
            Cell cell = row.get(position);
            bytes += run.weight() * (double) cell.length();
            if (cell.bytes() == null) {
                nulls += run.weight();
                continue;
            }
            Tally tally = tallies.computeIfAbsent(cell, unused -> new Tally());
            tally.represented += run.weight();
            tally.sampled++;
            tally.runs += seen.add(cell) ? 1 : 0;
        }
    }

    /**
     * Estimates the number of distinct values by Haas and Stokes's first-order jackknife. Common values are left out,
     * as they would mask the many rare ones. A value counts once in each run of adjacent rows, as repeats among
     * neighbours say nothing about the rest of the table.
     */
    private double distinct() {
        List<Tally> rare = Lists.filter(tallies.values(), tally -> !isCommon(tally));
        if (rare.isEmpty()) {
            return tallies.size();
        }
        double sightings = rare.stream().mapToInt(tally -> tally.runs).sum();
        double seenOnce =
                (double) rare.stream().filter(tally -> tally.runs == 1).count();
        double fraction = rare.stream().mapToInt(tally -> tally.sampled).sum()
                / rare.stream().mapToDouble(tally -> tally.represented).sum();
        return tallies.size() - rare.size() + rare.size() / (1 - (1 - fraction) * seenOnce / sightings);
    }

    private List<ColumnStatistics.Common> common(ColumnSchema column) {
        return tallies.entrySet().stream()
                .filter(entry -> isCommon(entry.getValue()))
                .flatMap(entry -> literal(column, entry.getKey()).stream()
                        .map(literal -> new ColumnStatistics.Common(literal, entry.getValue().represented / rows)))
                .sorted(Comparator.comparingDouble(ColumnStatistics.Common::share)
                        .reversed()
                        .thenComparing(ColumnStatistics.Common::literal))
                .limit(MAX_COMMON_VALUES)
                .toList();
    }

    private boolean isCommon(Tally tally) {
        return tally.sampled > 1 && tally.represented >= COMMON_SHARE * rows;
    }
}
