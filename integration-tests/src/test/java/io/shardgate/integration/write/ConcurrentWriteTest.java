package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Twin;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConcurrentWriteTest {
    private static final int WRITERS = 4;
    private static final int ROUNDS = 20;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Shop.keyspace("racing"));

    @BeforeEach
    void empty(Twin twin) {
        twin.ask("DELETE FROM account").ok();
        twin.ask("DELETE FROM member").ok();
    }

    @ParameterizedTest
    @CsvSource({"account, email", "member, login"})
    void ofWritersOfOneValueExactlyOneWins(String table, String column) throws Exception {
        List<Integer> outcomes = race((twin, row) -> outcome(
                twin, "INSERT INTO %s (id, %s) VALUES (%d, 'v%d')".formatted(table, column, row, row / WRITERS)));
        assertThat(outcomes)
                .containsOnly(0, 1062)
                .filteredOn(outcome -> outcome == 0)
                .hasSize(ROUNDS);
        assertThat(CLUSTER.proxy().column("racing", "SELECT " + column + " FROM " + table))
                .hasSize(ROUNDS)
                .doesNotHaveDuplicates();
    }

    @Test
    void transactionsWithDifferentValuesNeverFail() throws Exception {
        assertThat(race((twin, row) -> {
                    twin.ask("BEGIN").ok();
                    int inserted = outcome(twin, "INSERT INTO account (id, seat) VALUES (%d, %<d)".formatted(row));
                    int merged = outcome(
                            twin,
                            "INSERT INTO account (id, seat) VALUES (%d, %<d) ON DUPLICATE KEY UPDATE visits = 1"
                                    .formatted(row + 1000));
                    twin.ask("COMMIT").ok();
                    return Math.max(inserted, merged);
                }))
                .containsOnly(0);
    }

    @Test
    void upsertsOfOneValueLoseNoUpdate(Twin reader) throws Exception {
        assertThat(race((twin, row) -> outcome(
                        twin,
                        "INSERT INTO account (id, seat, visits) VALUES (%d, %d, 1) ON DUPLICATE KEY UPDATE visits = visits + 1"
                                .formatted(row, row / WRITERS))))
                .containsOnly(0);
        assertThat(reader.ask("SELECT visits FROM account").column(0))
                .hasSize(ROUNDS)
                .containsOnly(String.valueOf(WRITERS));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "ORDER BY id LIMIT 100"})
    void updatesOfAllShardsQueueUp(String tail, Twin reader) throws Exception {
        reader.ask(Inserts.numbered("account", 12, id -> "NULL, NULL, 0")).ok();
        assertThat(race((twin, row) -> outcome(twin, "UPDATE account SET visits = visits + 1 " + tail)))
                .containsOnly(0);
        assertThat(reader.ask("SELECT visits FROM account").column(0)).containsOnly(String.valueOf(WRITERS * ROUNDS));
    }

    @ParameterizedTest
    @CsvSource({"1, 4, COMMIT, 1062", "4, 1, COMMIT, 1062", "1, 4, ROLLBACK, 0", "4, 1, ROLLBACK, 0"})
    void aSecondWriterWaitsForTheFirst(int firstId, int secondId, String ending, int expected, Twin first, Twin second)
            throws Exception {
        first.ask("BEGIN").ok();
        first.ask("INSERT INTO account (id, email) VALUES (" + firstId + ", 'a')")
                .ok();
        CompletableFuture<Integer> waiting = CompletableFuture.supplyAsync(
                () -> outcome(second, "INSERT INTO account (id, email) VALUES (" + secondId + ", 'a')"));
        assertThatThrownBy(() -> waiting.get(300, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        first.ask(ending).ok();
        assertThat(waiting.get(30, TimeUnit.SECONDS)).isEqualTo(expected);
    }

    /** The writers start each round together, with consecutive row numbers. */
    private static List<Integer> race(BiFunction<Twin, Integer, Integer> write) throws Exception {
        CyclicBarrier start = new CyclicBarrier(WRITERS);
        List<Integer> outcomes = Collections.synchronizedList(new ArrayList<>());
        List<Callable<Twin>> writers = new ArrayList<>();
        for (int index = 0; index < WRITERS; index++) {
            Twin twin = CLUSTER.twin("racing");
            int writer = index;
            writers.add(() -> {
                for (int round = 0; round < ROUNDS; round++) {
                    start.await(30, TimeUnit.SECONDS);
                    outcomes.add(write.apply(twin, round * WRITERS + writer));
                }
                return twin;
            });
        }
        try (ExecutorService threads = Executors.newFixedThreadPool(WRITERS)) {
            for (Future<Twin> done : threads.invokeAll(writers)) {
                done.get();
            }
        }
        return outcomes;
    }

    private static int outcome(Twin twin, String sql) {
        Answer answer = twin.ask(sql);
        return answer.failed() ? answer.failure().number() : 0;
    }
}
