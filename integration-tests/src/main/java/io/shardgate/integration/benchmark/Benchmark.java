package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.rig.Sysbench;
import io.shardgate.integration.tpch.TpchBenchmark;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code ./benchmark}. Progress goes to standard error, results to standard output. */
@Command(
        name = "benchmark",
        description = "Runs a workload straight at MySQL, through HAProxy and through Shardgate, in turns.",
        subcommands = TpchBenchmark.class,
        showDefaultValues = true,
        sortOptions = false)
public final class Benchmark implements Runnable {
    private static final Pattern ADDRESS = Pattern.compile("(.+):(\\d{1,5})");

    @Option(names = "--workload", description = "A sysbench script, such as oltp_read_write.")
    String workloadName = "oltp_point_select";

    @Option(names = "--clients", split = ",", description = "Client counts to measure.")
    List<Integer> clientCounts = List.of(1, 16, 64);

    @Option(names = "--prepared", description = "Use server-side prepared statements, not text queries.")
    boolean prepared;

    @Option(names = "--seconds", description = "Length of one run.")
    int seconds = 5;

    @Option(names = "--rounds", description = "Runs for each path and client count.")
    int rounds = 3;

    @Option(names = "--warm-up", description = "Seconds of unmeasured load on each path.")
    int warmUpSeconds = 15;

    @Option(names = "--rows", description = "Rows in the table.")
    int rows = 100_000;

    @Option(names = "--shards", description = "Shards, all on the one server.")
    int shards = 2;

    @Option(names = "--durable", description = "Write a binary log, and sync at every commit.")
    boolean durable;

    @Option(names = "--other", paramLabel = "HOST:PORT", description = "A further proxy, which you start yourself.")
    @Nullable
    String otherAddress;

    @Option(names = "--other-pid", description = "Its process, to measure its CPU.")
    @Nullable
    Long otherPid;

    @Option(names = "--mysql-port", description = "A fixed port for MySQL, to configure that proxy with.")
    @Nullable
    Integer mysqlPort;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Benchmark())
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    System.err.println("benchmark: " + failure.getMessage());
                    return 1;
                })
                .execute(arguments));
    }

    @Override
    public void run() {
        checkOptions();
        Workload workload = new SysbenchWorkload(new Sysbench(workloadName, rows, prepared));
        try (Resources resources = new Resources()) {
            Stage stage = new Stage(resources, mysqlPort == null ? Endpoint.freePort() : mysqlPort, durable);
            List<Target> targets = new ArrayList<>(
                    List.of(stage.direct(), stage.haproxy(), stage.shardgate(workload.vschema(), shards)));
            other().map(address -> stage.other(address.group(1), Integer.parseInt(address.group(2)), otherProcess()))
                    .ifPresent(targets::add);
            prepare(workload, targets);
            System.out.printf(
                    "%s; %d shards on one MySQL %s, %s; %d cores; medians of %d rounds of %d s%n",
                    workload.description(),
                    shards,
                    stage.mysqlVersion(),
                    durable ? "binary log, sync at commit" : "no binary log, no sync at commit",
                    Runtime.getRuntime().availableProcessors(),
                    rounds,
                    seconds);
            for (int clients : clientCounts) {
                Table table = new Table(measure(workload, targets, clients));
                System.out.print("\n" + table.render("clients: " + clients));
            }
        }
    }

    private void checkOptions() {
        clientCounts.forEach(clients -> requireRange("--clients", clients, 1024));
        requireRange("--seconds", seconds, 3600);
        requireRange("--rounds", rounds, 100);
        requireRange("--warm-up", warmUpSeconds, 3600);
        requireRange("--rows", rows, 10_000_000);
        requireRange("--shards", shards, 256);
        if (otherAddress != null && other().isEmpty()) {
            throw new IllegalArgumentException("--other must be HOST:PORT, not " + otherAddress);
        }
        if (otherPid != null && otherProcess().isEmpty()) {
            throw new IllegalArgumentException("--other-pid names no running process: " + otherPid);
        }
    }

    private Optional<Matcher> other() {
        return Optional.ofNullable(otherAddress).map(ADDRESS::matcher).filter(Matcher::matches);
    }

    private Optional<ProcessHandle> otherProcess() {
        return Optional.ofNullable(otherPid).flatMap(ProcessHandle::of);
    }

    private void prepare(Workload workload, List<Target> targets) {
        int mostClients = clientCounts.stream().max(Integer::compare).orElseThrow();
        for (Target target : targets) {
            System.err.println("Loading and warming up " + target.name());
            workload.load(target);
            workload.run(target, mostClients, Duration.ofSeconds(warmUpSeconds));
        }
    }

    /** Each round starts one path later, so that none always follows the same other. */
    private List<Sample> measure(Workload workload, List<Target> targets, int clients) {
        List<Sample> samples = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            for (int turn = 0; turn < targets.size(); turn++) {
                Target target = targets.get((round + turn) % targets.size());
                samples.add(Sample.take(workload, target, clients, Duration.ofSeconds(seconds)));
            }
        }
        return samples;
    }

    private static void requireRange(String option, int value, int maximum) {
        if (value < 1 || value > maximum) {
            throw new IllegalArgumentException("%s must be from 1 to %d, not %d".formatted(option, maximum, value));
        }
    }
}
