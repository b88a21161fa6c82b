package io.shardgate.integration.random;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.random.Totals.Outcome;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.SharedServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A quick run by default; docs/testing.md tells how to ask for a long one. */
class RandomWriteTest {
    private static final long FIRST_SEED = Long.getLong("random.seed", 1);
    private static final int STATEMENTS = Integer.getInteger("random.statements", 1000);
    private static final int MOST_SHRUNK_OF_A_KIND = Integer.getInteger("random.shrink", 4);
    private static final int WORLDS_AT_ONCE = 2;
    private static final int STATEMENTS_IN_A_WORLD = 1000;
    private static final int STATEMENTS_IN_A_SESSION = 50;
    private static final Path REPORTS = Path.of("target", "random");
    private static final Path REPORT = REPORTS.resolve("writes.txt");

    private static ExtensionContext context;

    @RegisterExtension
    static final BeforeAllCallback KEEP_CONTEXT = given -> context = given;

    private final Totals totals = new Totals();

    @Test
    @Timeout(value = 2, unit = TimeUnit.DAYS)
    void writesAsMysqlDoes() throws Exception {
        Files.createDirectories(REPORTS);
        Instant start = Instant.now();
        int inASeed = WORLDS_AT_ONCE * STATEMENTS_IN_A_WORLD;
        for (int done = 0; done < STATEMENTS; done += inASeed) {
            long seed = FIRST_SEED + done / inASeed;
            try {
                visit(seed, Math.min(inASeed, STATEMENTS - done) / WORLDS_AT_ONCE);
            } finally {
                totals.writeTo(REPORT);
            }
            System.out.printf(
                    "Seed %d done after %d s, with %d faults so far%n",
                    seed, Duration.between(start, Instant.now()).toSeconds(), totals.count(Outcome.FAULT));
        }
        System.out.print(totals.summary());
        assertThat(totals.count(Outcome.FAULT)).withFailMessage(totals::report).isZero();
        assertThat(totals.count(Outcome.ROWS)).isGreaterThan(STATEMENTS / 3);
        assertThat(totals.count(Outcome.REFUSED)).isLessThan(STATEMENTS / 50);
    }

    private void visit(long seed, int statements)
            throws IOException, SQLException, InterruptedException, ExecutionException {
        List<WriteWorld> worlds = IntStream.range(0, WORLDS_AT_ONCE)
                .mapToObj(index -> new WriteWorld(new Dice(seed * WORLDS_AT_ONCE + index), "" + (char) ('a' + index)))
                .toList();
        List<Keyspace> keyspaces =
                worlds.stream().flatMap(world -> world.keyspaces().stream()).toList();
        Files.writeString(REPORTS.resolve("writes-" + seed + ".sql"), World.script(keyspaces));
        boolean shardsReadFiles = seed % 4 != 0;
        Cluster cluster = Cluster.of(keyspaces.toArray(Keyspace[]::new)).withSessionState();
        try (Resources resources = new Resources();
                ExecutorService threads = Executors.newFixedThreadPool(WORLDS_AT_ONCE)) {
            SharedServers servers = SharedServers.of(context);
            allowFiles(servers.reference(), resources);
            if (shardsReadFiles) {
                servers.shardServers().forEach(server -> allowFiles(server, resources));
            }
            resources.add(() -> cluster.afterAll(context));
            cluster.beforeAll(context);
            List<Callable<Void>> runs = worlds.stream()
                    .<Callable<Void>>map(world -> () -> {
                        try (Arena arena = new Arena(cluster, world)) {
                            run(arena, world, seed, statements, shardsReadFiles);
                        }
                        return null;
                    })
                    .toList();
            for (Future<Void> run : threads.invokeAll(runs)) {
                run.get();
            }
            cluster.afterEach(context);
        }
    }

    private static void allowFiles(MysqlServer server, Resources resources) {
        server.endpoint().execute("", "SET GLOBAL local_infile = ON");
        resources.add(() -> server.endpoint().execute("", "SET GLOBAL local_infile = OFF"));
    }

    private void run(Arena arena, WriteWorld world, long seed, int statements, boolean shardsReadFiles)
            throws SQLException {
        long highestId = 0;
        int done = 0;
        for (int session = 0; done < statements; session++) {
            Dice dice = new Dice(seed * 1_000_003 + world.home().hashCode() * 1009L + session);
            Episode episode = new Episode(dice, world, shardsReadFiles, highestId);
            List<Step> steps = new ArrayList<>();
            Script script = new Script(arena.rows(), episode.options(), steps);
            String origin = "-- seed %d, session %d\nUSE %s;\n".formatted(seed, session, world.home());
            Map<Table, List<String>> before = arena.rows();
            Optional<Fault> fault = Optional.empty();
            int length = Math.min(STATEMENTS_IN_A_SESSION, statements - done);
            try (Referee referee = arena.open(episode.options())) {
                while (fault.isEmpty() && steps.size() < length) {
                    before = arena.rows();
                    Step step = steps.size() == length - 1
                            ? Step.of(Step.Kind.TRANSACTION, dice.of("COMMIT", "COMMIT", "ROLLBACK"))
                            : episode.next(before);
                    steps.add(step);
                    Referee.Call call = referee.play(step);
                    episode.ended(!call.answer().failed());
                    fault = call.fault();
                    if (fault.isEmpty()) {
                        totals.add(step, call);
                    }
                }
            } catch (AssertionError | SQLException stop) {
                throw new AssertionError("The run can't go on after\n" + origin + script, stop);
            }
            if (fault.isPresent()) {
                report(arena, new Arena.Case(script, fault.get()), before, origin);
                totals.writeTo(REPORT);
                arena.restore(before);
            }
            done += steps.size();
            highestId = episode.highestId();
        }
    }

    /** {@code before} are the rows that the last step found. */
    private void report(Arena arena, Arena.Case found, Map<Table, List<String>> before, String origin)
            throws SQLException {
        Script script = found.script();
        Step last = script.steps().getLast();
        String kind = found.fault().kind();
        // Most faults need only the rows, the last step and the state of the session.
        List<Step> ofSession = script.steps().stream()
                .filter(step -> step.equals(last) || step.kind().setsUpSession())
                .toList();
        Optional<Arena.Case> again = arena.replay(new Script(before, script.options(), ofSession))
                .filter(other -> other.fault().kind().equals(kind));
        if (again.isEmpty()) {
            again = arena.replay(script);
        }
        Arena.Case shown = again.orElse(found);
        boolean isMysqls = again.isPresent() && arena.mysqlIsOfTwoMinds(shown.script());
        if (again.isPresent() && !isMysqls && totals.faultsLike(kind) < MOST_SHRUNK_OF_A_KIND) {
            shown = Shrinker.shrink(arena, shown);
        }
        totals.add(
                last,
                isMysqls ? Outcome.MYSQLS : Outcome.FAULT,
                kind,
                origin + (again.isEmpty() ? "-- It didn't show again.\n" : "") + shown.script() + "\n/*\n"
                        + shown.fault().detail() + "\n*/");
    }
}
