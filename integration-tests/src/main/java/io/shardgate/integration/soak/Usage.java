package io.shardgate.integration.soak;

import static java.util.Objects.requireNonNull;

import io.shardgate.integration.rig.Medians;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.TemporaryFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Samples what the proxy's process uses, with jcmd and from /proc, and judges whether that stays flat. */
final class Usage {
    private static final double MEGABYTE = 1 << 20;
    private static final double TOLERATED_SHARE = 0.1;
    private static final int QUARTERS = 4;

    private final long pid;
    private final Path commands = TemporaryFiles.write(".jcmd", "GC.class_histogram\nVM.native_memory scale=KB\n");
    private final List<Map<Gauge, Double>> samples = new ArrayList<>();

    /** Each may rise by a tenth, or by its {@code noise} if that is more. */
    private enum Gauge {
        HEAP("Heap after GC, MB", 2),
        DIRECT("Direct memory, MB", 2),
        RESIDENT("Resident, MB", 10),
        THREADS("Threads", 5),
        VIRTUAL_THREADS("Virtual threads", 15),
        FILES("File descriptors", 15);

        final String title;
        final double noise;

        Gauge(String title, double noise) {
            this.title = title;
            this.noise = noise;
        }
    }

    Usage(Program proxy) {
        pid = proxy.handle().pid();
    }

    /** Takes a sample, and returns it as a line. Counting the live objects makes the JVM collect all garbage. */
    String sample() {
        Path process = Path.of("/proc", Long.toString(pid));
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Map<Gauge, Double> sample = new EnumMap<>(Gauge.class);
        try (Stream<Path> files = Files.list(process.resolve("fd"))) {
            String status = Files.readString(process.resolve("status"));
            sample.put(Gauge.RESIDENT, number(status, "VmRSS:\\s+(\\d+)") / 1024);
            sample.put(Gauge.THREADS, number(status, "Threads:\\s+(\\d+)"));
            sample.put(Gauge.FILES, (double) files.count());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String report = Program.run(List.of(jcmd, Long.toString(pid), "-f", commands.toString()), Duration.ofMinutes(1))
                .successText();
        sample.put(Gauge.HEAP, number(report, "(?m)^Total +\\d+ +(\\d+)$") / MEGABYTE);
        sample.put(Gauge.DIRECT, number(report, "Other \\(reserved=\\d+KB, committed=(\\d+)KB") / 1024);
        sample.put(Gauge.VIRTUAL_THREADS, number(report, "(\\d+) +\\d+ +java\\.lang\\.VirtualThread "));
        samples.add(sample);
        return sample.entrySet().stream()
                .map(entry -> "%s: %.1f".formatted(entry.getKey().title, entry.getValue()))
                .collect(Collectors.joining("; "));
    }

    /** The first quarter of a run is for warming up, so the last is compared with the second. */
    List<String> growth() {
        return Arrays.stream(Gauge.values())
                .filter(gauge ->
                        median(gauge, 3) - median(gauge, 1) > Math.max(gauge.noise, median(gauge, 1) * TOLERATED_SHARE))
                .map(gauge -> "%s grew from %.1f to %.1f".formatted(gauge.title, median(gauge, 1), median(gauge, 3)))
                .toList();
    }

    String table() {
        if (samples.size() < QUARTERS) {
            return "";
        }
        StringBuilder table =
                new StringBuilder("| Median in quarter | 1 | 2 | 3 | 4 | Highest |\n|---|---|---|---|---|---|\n");
        for (Gauge gauge : Gauge.values()) {
            table.append("| ").append(gauge.title);
            IntStream.range(0, QUARTERS).forEach(quarter -> table.append(" | %.1f".formatted(median(gauge, quarter))));
            table.append(" | %.1f |\n".formatted(values(gauge, samples).max().orElseThrow()));
        }
        return table.toString();
    }

    private double median(Gauge gauge, int quarter) {
        int size = samples.size();
        return Medians.of(values(gauge, samples.subList(size * quarter / QUARTERS, size * (quarter + 1) / QUARTERS)));
    }

    private static DoubleStream values(Gauge gauge, List<Map<Gauge, Double>> samples) {
        return samples.stream().mapToDouble(sample -> requireNonNull(sample.get(gauge)));
    }

    private static double number(String text, String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        if (!matcher.find()) {
            throw new IllegalStateException("the proxy's figures have nothing like " + pattern);
        }
        return Double.parseDouble(matcher.group(1));
    }
}
