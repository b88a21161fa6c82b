package io.shardgate.integration.soak;

import io.shardgate.integration.rig.Resources;
import java.sql.SQLException;
import java.time.Duration;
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
        showDefaultValues = true,
        sortOptions = false)
public final class Soak implements Callable<Integer> {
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
            Stage stage = new Stage(resources);
            Tally tally = new Tally();
            Bank bank = new Bank(stage.proxy());
            Members members = new Members(stage.proxy(), CLIENTS);
            List<Worker> workers = IntStream.range(0, CLIENTS)
                    .mapToObj(number -> new Worker(number, stage.proxy(), Task.all(bank, members), tally))
                    .toList();
            Usage usage = new Usage(stage.process());

            Duration length = Duration.ofMinutes(minutes);
            try (Schedule schedule = new Schedule(length, tally)) {
                workers.forEach(
                        worker -> schedule.every(Duration.ofSeconds(CLIENTS).dividedBy(rate), worker::step));
                new Faults(stage, workers, tally).addTo(schedule, length);
                schedule.every(length.dividedBy(SAMPLES), () -> System.err.println(usage.sample()));
            }

            // The sessions are still open, as closing them would hide what their statements left.
            stage.awaitRest().forEach(tally::violated);
            if (tally.isClean()) {
                workers.forEach(Worker::requireEveryTaskToWork);
                bank.audit(stage.shards()).forEach(tally::violated);
                members.audit(stage.shards()).forEach(tally::violated);
                usage.growth().forEach(tally::violated);
            }
            stage.loggedErrors().forEach(tally::violated);
            System.out.printf("%d minutes, %d clients%n%n%s%n%s", minutes, CLIENTS, usage.table(), tally.report());
            return tally.isClean() ? 0 : 1;
        }
    }
}
