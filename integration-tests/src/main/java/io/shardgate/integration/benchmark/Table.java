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
                + ratioRow(Target.SHARDGATE)
                + row("p99 latency, ms", Table::p99)
                + row("proxy CPU, us/query", Table::cpu)
                + row(
                        "retried errors",
                        column -> format(
                                "%,.0f",
                                runs(column).mapToDouble(Workload.Run::retries).sum()))
                + row(
                        "  per 1,000 commits",
                        column -> format(
                                "%.2f",
                                1000
                                        * runs(column)
                                                .mapToDouble(Workload.Run::retries)
                                                .sum()
                                        / runs(column)
                                                .mapToDouble(Workload.Run::transactions)
                                                .sum()));
    }

    String lineHeading() {
        return lineOf(
                "",
                Stream.concat(
                        columns.keySet().stream().map(name -> name + ", ms"),
                        Stream.of("x " + Target.DIRECT, "x " + Target.HAPROXY, "p99, ms", "CPU, us")));
    }

    /** Each path's time for one run, and then Shardgate's speed against the others, latency and CPU. */
    String line(String label) {
        List<Sample> own = column(Target.SHARDGATE);
        return lineOf(
                label,
                Stream.concat(
                        columns.values().stream().map(column -> format("%,.3f", 1000 / rate(column))),
                        Stream.of(ratio(own, Target.DIRECT), ratio(own, Target.HAPROXY), p99(own), cpu(own))));
    }

    private static String lineOf(String label, Stream<String> cells) {
        return cells.map("%14s"::formatted).collect(joining("", "%-32s".formatted(label), "\n"));
    }

    private List<Sample> column(String target) {
        return Objects.requireNonNull(columns.get(target));
    }

    private String ratio(List<Sample> column, String baseline) {
        return columns.containsKey(baseline) ? format("%.2f", rate(column) / rate(column(baseline))) : "-";
    }

    private static String p99(List<Sample> column) {
        return format("%.2f", Medians.of(runs(column).mapToDouble(Workload.Run::p99Millis)));
    }

    private String ratioRow(String baseline) {
        return columns.containsKey(baseline) ? row("x " + baseline, column -> ratio(column, baseline)) : "";
    }

    private String row(String label, Function<List<Sample>, String> cell) {
        return columns.values().stream()
                .map(cell.andThen("%14s"::formatted))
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
