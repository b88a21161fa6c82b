package io.shardgate.integration.benchmark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.shardgate.integration.rig.Medians;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The medians of all rounds at one client count, with a column for each target. */
final class Table {
    private final Map<String, List<Sample>> columns;

    Table(List<Sample> samples) {
        columns = samples.stream().collect(groupingBy(Sample::target, LinkedHashMap::new, toList()));
    }

    String render(String title) {
        return row(title, column -> column.getFirst().target())
                + row("queries/s", column -> format("%,.0f", rate(column)))
                + row(
                        "  slowest round",
                        column -> format("%,.0f", rates(column).min().orElseThrow()))
                + row(
                        "  fastest round",
                        column -> format("%,.0f", rates(column).max().orElseThrow()))
                + ratioRow(Target.DIRECT)
                + ratioRow(Target.HAPROXY)
                + row(
                        "p99 latency, ms",
                        column -> format("%.2f", Medians.of(runs(column).mapToDouble(Workload.Run::p99Millis))))
                + row("proxy CPU, us/query", Table::cpu)
                + row(
                        "retried errors",
                        column -> format(
                                "%,.0f",
                                runs(column).mapToDouble(Workload.Run::retries).sum()));
    }

    private String ratioRow(String baseline) {
        double baselineRate = rate(Objects.requireNonNull(columns.get(baseline)));
        return row("x " + baseline, column -> format("%.2f", rate(column) / baselineRate));
    }

    private String row(String label, Function<List<Sample>, String> cell) {
        return columns.values().stream()
                .map(cell.andThen("%12s"::formatted))
                .collect(joining("", "%-20s".formatted(label), "\n"));
    }

    private static String cpu(List<Sample> column) {
        double[] micros = column.stream()
                .flatMap(sample -> sample.cpuMicrosPerQuery().stream())
                .mapToDouble(Double::doubleValue)
                .toArray();
        return micros.length == 0 ? "-" : format("%.1f", Medians.of(DoubleStream.of(micros)));
    }

    private static double rate(List<Sample> column) {
        return Medians.of(rates(column));
    }

    private static DoubleStream rates(List<Sample> column) {
        return runs(column).mapToDouble(Workload.Run::queriesPerSecond);
    }

    private static Stream<Workload.Run> runs(List<Sample> column) {
        return column.stream().map(Sample::run);
    }

    private static String format(String pattern, double value) {
        return String.format(Locale.ROOT, pattern, value);
    }
}
