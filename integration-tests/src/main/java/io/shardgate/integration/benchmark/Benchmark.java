package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.rig.Sysbench;
import io.shardgate.integration.tpch.TpchBenchmark;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command behind {@code ./benchmark}. Progress goes to standard error, results to standard output. */
@Command(
        name = "benchmark",
        description = "Runs a workload straight at MySQL, through HAProxy and through Shardgate, in turns.",
        subcommands = {FeatureBenchmark.class, IdleBenchmark.class, TpchBenchmark.class},
        showDefaultValues = true,
        sortOptions = false)
public final class Benchmark implements Runnable {
    @Option(
            names = "--workload",
            split = ",",
            description =
                    "Scripts of sysbench, such as oltp_read_write, or orm, single_shard, single_shard_beside_orm.")
    List<String> workloadNames = List.of("oltp_point_select");

    @Option(names = "--clients", split = ",", description = "Client counts to measure.")
    List<Integer> clientCounts = List.of(1, 16, 64);

    @Option(names = "--prepared", description = "Use server-side prepared statements, not text queries.")
    boolean prepared;

    @Option(names = "--rows", description = "Rows in the table.")
    int rows = 100_000;

    @Mixin
    Rounds rounds = new Rounds(5, 15);

    @Mixin
    StageOptions stageOptions = new StageOptions();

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
        clientCounts.forEach(clients -> Ranges.require("--clients", clients, 1024));
        Ranges.require("--rows", rows, 10_000_000);
        rounds.check();
        List<Workload> workloads = workloadNames.stream()
                .map(name -> TransactionWorkload.named(name, rows, prepared)
                        .orElseGet(() -> new SysbenchWorkload(new Sysbench(name, rows, prepared))))
                .toList();
        try (Resources resources = new Resources()) {
            Stage stage = stageOptions.start(resources, Sysbench.VSCHEMA);
            for (Target target : stage.targets()) {
                System.err.println("Loading " + target.name());
                new Sysbench("oltp_point_select", rows, prepared).load(target.endpoint(), target.database());
            }
            System.out.printf("%s; %s%n", stage, rounds);
            for (Workload workload : workloads) {
                stage.targets().forEach(target -> rounds.warmUp(workload, target, Collections.max(clientCounts)));
                System.out.printf("%n%s%n", workload.description());
                for (int clients : clientCounts) {
                    Table table = new Table(rounds.measure(workload, stage.targets(), clients));
                    System.out.print("\n" + table.render("clients: " + clients));
                }
            }
            System.out.print("\n" + stage.peakMemory());
        }
    }
}
