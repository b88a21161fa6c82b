package io.shardgate.integration.random;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
    void answersAsMysqlDoes() throws IOException {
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

    private void visit(long seed, int queries) throws IOException {
        World world = new World(seed);
        Files.writeString(REPORTS.resolve("seed-" + seed + ".sql"), world.script());
        Cluster cluster = Cluster.of(world.keyspaces().toArray(Keyspace[]::new));
        try (Resources resources = new Resources()) {
            resources.add(() -> cluster.afterAll(context));
            cluster.beforeAll(context);
            resources.add(() -> cluster.afterEach(context));
            AtomicInteger next = new AtomicInteger();
            IntStream.range(0, Math.min(8, Runtime.getRuntime().availableProcessors()))
                    .mapToObj(session -> new Judge(cluster.twin("home")))
                    .map(judge -> CompletableFuture.runAsync(
                            () -> {
                                for (int index = next.getAndIncrement();
                                        index < queries;
                                        index = next.getAndIncrement()) {
                                    judge(
                                            judge,
                                            Trial.generate(seed * 1_000_003 + index, world),
                                            "seed " + seed + ", query " + index);
                                }
                            },
                            Thread.ofPlatform()::start))
                    .collect(Collectors.collectingAndThen(
                            Collectors.toList(), all -> CompletableFuture.allOf(all.toArray(CompletableFuture[]::new))))
                    .join();
        }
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
