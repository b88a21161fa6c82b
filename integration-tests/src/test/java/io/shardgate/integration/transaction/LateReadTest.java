package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.rig.Endpoint;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A transaction reads one shard, commits arrive, and it then reads another shard. */
class LateReadTest {
    private static final AtomicInteger SHAPES = new AtomicInteger();
    private static final AtomicInteger ROWS = new AtomicInteger();

    @RegisterExtension
    static final Cluster ALONE = Cluster.of(Bank.keyspace("late_alone"));

    @RegisterExtension
    static final Cluster SHARED = Cluster.of(Bank.keyspace("late_shared"));

    private static Endpoint second;

    enum Through {
        SAME_PROXY,
        OTHER_PROXY
    }

    /**
     * @param first an account of the shard that is read first, as is {@code neighbour}
     * @param late an account of another shard
     * @param firstRead has a shape of its own, so that the proxy has learned nothing about it
     */
    private record Scene(Client reader, Client writer, long first, long neighbour, long late, String firstRead) {
        void transfer(long from) {
            writer.run("BEGIN", Bank.add(from, -1), Bank.add(late, 1), "COMMIT");
        }

        void insertOnEveryShard() {
            writer.run(IntStream.range(0, 40)
                    .mapToObj(row -> "(" + ROWS.incrementAndGet() + ")")
                    .collect(Collectors.joining(",", "INSERT INTO transfer (id) VALUES ", "")));
        }
    }

    @BeforeAll
    static void startSecondProxy() {
        second = SHARED.startProxy(SHARED.config());
    }

    @ParameterizedTest
    @EnumSource
    void commitsToOtherTablesRefuseNothing(Through through) {
        play(through, scene -> {
            // RAND() keeps the read from being refreshed, and the lock keeps its snapshot from being replaced.
            scene.reader()
                    .run("BEGIN", scene.firstRead().replace("SELECT", "SELECT RAND(),"), Bank.add(scene.first(), 0));
            scene.insertOnEveryShard();
            assertThat(scene.reader().value(Bank.SUM)).isEqualTo(Bank.TOTAL);

            assertThat(scene.reader().outcome("SELECT COUNT(*) FROM transfer")).isEqualTo(1213);
        });
    }

    @ParameterizedTest
    @EnumSource
    void readsWhoseRowsAreUnchangedAreRefreshed(Through through) {
        play(through, scene -> {
            scene.reader().run("BEGIN", "SAVEPOINT early", scene.firstRead());
            scene.transfer(scene.neighbour());
            assertThat(scene.reader().number(Bank.balance(scene.late())))
                    .isEqualTo(scene.writer().number(Bank.balance(scene.late())));
            scene.transfer(scene.neighbour());
            assertThat(scene.reader().value(Bank.SUM)).isEqualTo(Bank.TOTAL);

            scene.reader().run(Bank.add(scene.first(), 5), "ROLLBACK TO early", "COMMIT");
            assertThat(scene.writer().value(Bank.SUM)).isEqualTo(Bank.TOTAL);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionThatHasWrittenGoesOnUntilItNeedsItsOldSnapshot(Through through) {
        play(through, scene -> {
            scene.reader().run("BEGIN", scene.firstRead(), Bank.add(scene.first(), 5));
            scene.transfer(scene.neighbour());
            assertThat(scene.reader().outcome(Bank.balance(scene.late()))).isZero();

            assertThat(scene.reader().outcome(Bank.balance(scene.neighbour()))).isEqualTo(1213);
            assertThat(scene.writer().value(Bank.SUM)).isEqualTo(Bank.TOTAL);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aChangeToARowThatWasReadRefusesOnlyTheFirstTry(Through through) {
        play(through, scene -> {
            for (int expected : List.of(1213, 0)) {
                scene.reader().run("BEGIN", scene.firstRead());
                long late = scene.writer().number(Bank.balance(scene.late()));
                scene.transfer(scene.first());
                assertThat(scene.reader().outcome(Bank.balance(scene.late()))).isEqualTo(expected);
                assertThat(scene.reader().number(Bank.balance(scene.late())))
                        .isEqualTo(expected == 0 ? late : late + 1);
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void aShardThatWasWrittenFirstCanBeReadLate(Through through) {
        play(through, scene -> {
            scene.reader().run("BEGIN", scene.firstRead(), "UPDATE transfer SET amount = 1 WHERE id = " + scene.late());
            scene.transfer(scene.neighbour());
            assertThat(scene.reader().value(Bank.SUM)).isEqualTo(Bank.TOTAL);
        });
    }

    @Test
    void aLaterCommitIsNotShownWithoutAnEarlierOne() {
        play(Through.SAME_PROXY, scene -> {
            scene.reader().run("BEGIN", scene.firstRead());
            scene.writer().run(Bank.add(scene.neighbour(), -1), Bank.add(scene.late(), 1));
            assertThat(scene.reader().value(Bank.SUM)).isEqualTo(Bank.TOTAL);

            scene.reader().run("BEGIN", scene.firstRead().replace("balance", "-balance"));
            scene.writer().run(Bank.add(scene.first(), -1), Bank.add(scene.late(), 1));
            assertThat(scene.reader().outcome(Bank.balance(scene.late()))).isEqualTo(1213);
        });
    }

    @Test
    void aReadWithSideEffectsIsNotRepeated() {
        play(Through.SAME_PROXY, scene -> {
            scene.reader().run("SET @n = 0", "BEGIN", scene.firstRead().replace("SELECT", "SELECT @n := @n + 1,"));
            scene.transfer(scene.neighbour());
            assertThat(scene.reader().outcome(Bank.balance(scene.late()))).isEqualTo(1213);
            assertThat(scene.reader().number("SELECT @n")).isOne();
        });
    }

    @Test
    void pollingBehindOneWriterSkipsNoRow() {
        AtomicInteger polls = new AtomicInteger();
        int base = ROWS.get();
        try (Client writer = new Client(ALONE.proxy(), "late_alone");
                Client reader = new Client(ALONE.proxy(), "late_alone");
                Workers workers = new Workers()) {
            workers.repeat(
                    1, random -> writer.run("INSERT INTO transfer (id) VALUES (" + ROWS.incrementAndGet() + ")"));
            workers.repeat(1, random -> {
                List<String> seen = reader.rows(
                                "SELECT COUNT(*), IFNULL(MAX(id) - %d, 0) FROM transfer WHERE id > %<d".formatted(base))
                        .getFirst();
                assertThat(seen.getFirst()).isEqualTo(seen.getLast());
                polls.incrementAndGet();
            });
            workers.runUntil(() -> polls.get() > 1000 && ROWS.get() - base > 500);
        }
    }

    private static void play(Through through, Consumer<Scene> test) {
        Cluster cluster = through == Through.SAME_PROXY ? ALONE : SHARED;
        String keyspace = through == Through.SAME_PROXY ? "late_alone" : "late_shared";
        List<Integer> accounts = Bank.onePerShard(cluster, keyspace);
        long neighbour = Long.parseLong(cluster.shards(keyspace)
                .getFirst()
                .column("SELECT MAX(id) FROM account")
                .getFirst());
        String firstRead = "SELECT balance AS shape%d FROM account WHERE id = %d"
                .formatted(SHAPES.incrementAndGet(), accounts.getFirst());
        try (Client reader = new Client(cluster.proxy(), keyspace);
                Client writer = new Client(through == Through.SAME_PROXY ? cluster.proxy() : second, keyspace)) {
            test.accept(new Scene(reader, writer, accounts.getFirst(), neighbour, accounts.get(1), firstRead));
            reader.run("ROLLBACK");
        }
    }
}
