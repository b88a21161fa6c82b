package io.shardgate.integration.soak;

import io.shardgate.integration.rig.Resources;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code ./soak history}. Faults go to standard error, the report to standard output. */
@Command(
        name = "history",
        description = "Drives three proxies amid kills, freezes and partitions, and checks what every read saw.",
        showDefaultValues = true,
        sortOptions = false)
final class History implements Callable<Integer> {
    private static final int SERVERS = 3;
    private static final int PROXIES = 3;
    private static final int CLIENTS = 12;
    private static final Duration TASK_INTERVAL = Duration.ofMillis(20);
    private static final Duration PROXY_FAULT_GAP = Duration.ofSeconds(2);
    private static final Duration SERVER_FAULT_GAP = Duration.ofSeconds(7);

    /** A slow machine gets this much longer to cause every fault and to finish enough of every task. */
    private static final Duration OVERTIME = Duration.ofMinutes(5);

    private static final int SECONDS_PER_SUCCESS = 6;

    /** A lost connection, a shard in trouble, an unknown outcome, a lock wait, a deadlock, a shutdown, a kill. */
    private static final Set<Integer> EXPECTED_ERRORS = Set.of(0, 1105, 1180, 1205, 1213, 1053, 1317);

    @Option(names = "--seconds", description = "How long the work goes on, at least.")
    int seconds = 1200;

    @Option(names = "--seed", description = "Chooses the faults and the clients' tasks.")
    long seed = 1;

    @Option(names = "--logs", description = "Also prints the proxies' logs.")
    boolean logs;

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    @Override
    public Integer call() {
        if (seconds < 1) {
            throw new IllegalArgumentException("--seconds must be at least 1");
        }
        Tally tally = run();
        System.out.printf("%d proxies, %d clients, seed %d%n%n%s", PROXIES, CLIENTS, seed, tally.report());
        return tally.isClean() ? 0 : 1;
    }

    Tally run() {
        try (Resources resources = new Resources()) {
            // The proxies are too short-lived to repay the optimizing compiler.
            Stage stage = new Stage(resources, SERVERS, PROXIES, "-XX:TieredStopAtLevel=1");
            Tally tally = new Tally();
            Bank bank = new Bank(stage.proxies().getFirst().endpoint());
            Lists lists = new Lists(stage.proxies().getFirst().endpoint(), CLIENTS, Duration.ofSeconds(seconds));
            List<Task> tasks = Stream.of(lists.appendTasks(), ListReader.tasks(lists), Task.ofHistory(bank))
                    .flatMap(List::stream)
                    .toList();
            Random seeds = new Random(seed);
            List<Worker> workers = IntStream.range(0, CLIENTS)
                    .mapToObj(number -> new Worker(
                            number, stage.proxyOf(number), tasks, tally, seeds.nextLong(), History::isExpected))
                    .toList();
            Nemesis ofProxies = Nemesis.ofProxies(stage, seeds.nextLong(), tally);
            Nemesis ofServers = Nemesis.ofServers(stage, seeds.nextLong(), tally);
            Instant end = Instant.now().plusSeconds(seconds);
            BooleanSupplier enough = () -> ofProxies.hasCausedEveryKind()
                    && ofServers.hasCausedEveryKind()
                    && (!tally.isClean() || starved(tasks, tally).isEmpty());
            try (Schedule schedule = new Schedule(
                    () -> Instant.now().isBefore(enough.getAsBoolean() ? end : end.plus(OVERTIME)), tally)) {
                workers.forEach(worker -> schedule.every(TASK_INTERVAL, worker::step));
                schedule.after(PROXY_FAULT_GAP, ofProxies::strike);
                schedule.after(SERVER_FAULT_GAP, () -> {
                    // On a slow machine, endless outages would keep restarted proxies from ever finishing their first
                    // round.
                    if (!ofServers.hasCausedEveryKind() || ofProxies.hasCausedEveryKind()) {
                        ofServers.strike();
                    }
                });
            }
            starved(tasks, tally).forEach(task -> tally.violated("too little progress amid the faults", task.name()));
            stage.awaitRest().forEach(tally::violated);
            if (tally.isClean()) {
                workers.subList(0, PROXIES).forEach(Worker::requireEveryTaskToWork);
            }
            bank.audit(stage.shards()).forEach(wrong -> tally.violated("the stored accounts are wrong", wrong));
            lists.audit(stage.shards())
                    .forEach(found -> tally.violated(found.anomaly() + " in " + found.where(), found.detail()));
            stage.reportLoggedErrors(tally);
            if (logs) {
                stage.proxies().forEach(proxy -> proxy.logged("").forEach(System.err::println));
            }
            return tally;
        }
    }

    /** A proxy that refused every read would break no guarantee. */
    private List<Task> starved(List<Task> tasks, Tally tally) {
        return tasks.stream()
                .filter(task -> tally.successes(task) <= seconds / SECONDS_PER_SUCCESS)
                .toList();
    }

    private static boolean isExpected(SQLException error, boolean killedByClient) {
        return EXPECTED_ERRORS.contains(error.getErrorCode());
    }
}
