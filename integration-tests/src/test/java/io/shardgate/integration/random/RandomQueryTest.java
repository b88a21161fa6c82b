package io.shardgate.integration.random;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.SharedServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A quick run by default; docs/testing.md tells how to ask for a long one. */
class RandomQueryTest {
    private static final long FIRST_SEED = Long.getLong("random.seed", 2);
    private static final int QUERIES = Integer.getInteger("random.queries", 600);
    private static final int QUERIES_IN_A_WORLD = QUERIES <= 600 ? 300 : 1000;
    private static final int MOST_SHRUNK_OF_A_KIND = 5;
    private static final int MOST_SHRUNK_WRONG_ANSWERS = 300;
    private static final Path REPORTS = Path.of("target", "random");

    private static ExtensionContext context;

    @RegisterExtension
    static final BeforeAllCallback KEEP_CONTEXT = given -> context = given;

    private final Findings findings = new Findings();

    @Test
    @Timeout(value = 2, unit = TimeUnit.DAYS)
    void answersAsMysqlDoes() throws IOException, SQLException {
        Files.createDirectories(REPORTS);
        Instant start = Instant.now();
        for (int done = 0; done < QUERIES; done += QUERIES_IN_A_WORLD) {
            long seed = FIRST_SEED + done / QUERIES_IN_A_WORLD;
            visit(seed, Math.min(QUERIES_IN_A_WORLD, QUERIES - done));
            Files.writeString(REPORTS.resolve("report.txt"), findings.report());
            System.out.printf(
                    "Seed %d done after %d s: %s%n",
                    seed, Duration.between(start, Instant.now()).toSeconds(), findings.summary());
        }
        assertThat(findings.hasFaults()).withFailMessage(findings::report).isFalse();
        assertThat(findings.countOf("with rows")).isGreaterThan(QUERIES / 2);
    }

    private void visit(long seed, int queries) throws IOException, SQLException {
        World world = new World(seed);
        Files.writeString(REPORTS.resolve("seed-" + seed + ".sql"), World.script(world.keyspaces()));
        Cluster cluster = Cluster.of(world.keyspaces().toArray(Keyspace[]::new));
        try (Resources resources = new Resources()) {
            resources.add(() -> cluster.afterAll(context));
            cluster.beforeAll(context);
            AtomicInteger next = new AtomicInteger();
            List<CompletableFuture<Optional<Stop>>> sessions = IntStream.range(
                            0, Math.min(8, Runtime.getRuntime().availableProcessors()))
                    .mapToObj(session -> new Judge(cluster.twin("home")))
                    .map(judge -> CompletableFuture.supplyAsync(
                            () -> judgeInTurn(judge, world, seed, next, queries), Thread.ofPlatform()::start))
                    .toList();
            List<Stop> stops = sessions.stream()
                    .map(CompletableFuture::join)
                    .flatMap(Optional::stream)
                    .toList();
            if (!stops.isEmpty() && !reviveServers(stops)) {
                throw new AssertionError(
                        stops.getFirst().trial(), stops.getFirst().cause());
            }
            cluster.afterEach(context);
        }
    }

    /** Why a session could not go on. */
    private record Stop(String trial, AssertionError cause) {}

    private Optional<Stop> judgeInTurn(Judge judge, World world, long seed, AtomicInteger next, int queries) {
        for (int index = next.getAndIncrement(); index < queries; index = next.getAndIncrement()) {
            Trial trial = Trial.generate(seed * 1_000_003 + index, world);
            String origin = "seed " + seed + ", query " + index;
            try {
                judge(judge, trial, origin);
            } catch (AssertionError e) {
                next.set(queries);
                return Optional.of(new Stop("-- " + origin + "\n" + trial, e));
            }
        }
        return Optional.empty();
    }

    /** Some queries crash MySQL. Returns whether a server had died. */
    private boolean reviveServers(List<Stop> stops) {
        SharedServers servers = SharedServers.of(context);
        List<MysqlServer> dead = Stream.concat(Stream.of(servers.reference()), servers.shardServers().stream())
                .filter(server -> !server.endpoint().acceptsLogin())
                .toList();
        for (MysqlServer server : dead) {
            findings.addDeath(
                    server.equals(servers.reference()) ? "the reference" : "a shard",
                    stops.stream().map(Stop::trial).toList());
            server.restart();
        }
        return !dead.isEmpty();
    }

    private void judge(Judge judge, Trial trial, String origin) {
        Judge.Verdict verdict = judge.judge(trial);
        findings.countAnswer(verdict.expected().getFirst());
        if (verdict.fault().isEmpty()) {
            return;
        }
        if (judge.mysqlIsOfTwoMinds(verdict)) {
            findings.count("as MySQL under another plan");
            return;
        }
        String kind = "fault: " + verdict.fault();
        findings.count(kind);
        int mostShrunk = verdict.fault().startsWith("wrong") ? MOST_SHRUNK_WRONG_ANSWERS : MOST_SHRUNK_OF_A_KIND;
        findings.add(findings.countOf(kind) <= mostShrunk ? judge.shrink(verdict) : verdict, origin);
    }
}
