package io.shardgate.integration.soak;

import io.shardgate.integration.rig.Resources;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code ./soak}. Progress goes to standard error, the report to standard output. */
@Command(
        name = "soak",
        description = "Runs mixed work through Shardgate amid reloads and kills, and checks its data and its memory.",
        subcommands = History.class,
        showDefaultValues = true,
        sortOptions = false)
public final class Soak implements Callable<Integer> {
    private static final int SERVERS = 2;
    private static final int PROXIES = 2;
    private static final int CLIENTS = 8;
    private static final int SAMPLES = 40;

    @Option(names = "--minutes", description = "How long the work goes on.")
    int minutes = 20;

    @Option(names = "--rate", description = "Tasks started each second, at most.")
    int rate = 80;

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Soak())
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    System.err.println("soak: " + failure.getMessage());
                    return 1;
                })
                .execute(arguments));
    }

    @Override
    public Integer call() throws SQLException {
        if (minutes < 1 || rate < 1) {
            throw new IllegalArgumentException("--minutes and --rate must be at least 1");
        }
        try (Resources resources = new Resources()) {
            // The JVM's own count of native memory is the only one that includes all of Netty's.
            Stage stage = new Stage(resources, SERVERS, PROXIES, "-XX:NativeMemoryTracking=summary");
            Tally tally = new Tally();
            Bank bank = new Bank(stage.proxies().getFirst().endpoint());
            Members members = new Members(stage.proxies().getFirst().endpoint(), CLIENTS);
            List<Worker> workers = IntStream.range(0, CLIENTS)
                    .mapToObj(number -> new Worker(
                            number, stage.proxyOf(number), Task.ofSoak(bank, members), tally, number, Faults::explain))
                    .toList();
            List<Usage> usages = stage.proxies().stream()
                    .map(proxy -> new Usage(proxy.process()))
                    .toList();

            Duration length = Duration.ofMinutes(minutes);
            Instant end = Instant.now().plus(length);
            try (Schedule schedule =
                    new Schedule(() -> tally.isClean() && Instant.now().isBefore(end), tally)) {
                workers.forEach(
                        worker -> schedule.every(Duration.ofSeconds(CLIENTS).dividedBy(rate), worker::step));
                new Faults(stage, workers, tally).addTo(schedule, length);
                usages.forEach(
                        usage -> schedule.every(length.dividedBy(SAMPLES), () -> System.err.println(usage.sample())));
            }

            // The sessions are still open, as closing them would hide what their statements left.
            stage.awaitRest().forEach(tally::violated);
            if (tally.isClean()) {
                workers.forEach(Worker::requireEveryTaskToWork);
                bank.audit(stage.shards()).forEach(tally::violated);
                members.audit(stage.shards()).forEach(tally::violated);
                usages.forEach(usage -> usage.growth().forEach(tally::violated));
            }
            stage.reportLoggedErrors(tally);
            System.out.printf("%d minutes, %d proxies, %d clients%n%n", minutes, PROXIES, CLIENTS);
            usages.forEach(usage -> System.out.println(usage.table()));
            System.out.print(tally.report());
            return tally.isClean() ? 0 : 1;
        }
    }
}
