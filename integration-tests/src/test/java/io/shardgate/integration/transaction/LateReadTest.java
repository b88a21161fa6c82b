package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A transaction reads one shard, commits arrive, and it then reads another shard. */
class LateReadTest {
    private static final AtomicInteger SHAPES = new AtomicInteger();
    private static final AtomicInteger ROWS = new AtomicInteger();

    @RegisterExtension
    static final Cluster ALONE = Cluster.of(
            Bank.keyspace("late_alone"),
            Keyspace.unsharded("late_till")
                    .with(
                            "CREATE TABLE till (cash INT)",
                            "INSERT INTO till VALUES (0)",
                            "CREATE TABLE visit (cash INT)",
                            "CREATE TRIGGER peek BEFORE INSERT ON visit FOR EACH ROW BEGIN"
                                    + " DECLARE seen INT; SELECT cash INTO seen FROM till; SET NEW.cash = seen; END",
                            "CREATE PROCEDURE count_cash() SELECT cash FROM till",
                            "CREATE FUNCTION cash() RETURNS INT READS SQL DATA RETURN (SELECT cash FROM till)",
                            "CREATE FUNCTION counted() RETURNS INT READS SQL DATA BEGIN DECLARE seen INT; SELECT cash INTO seen FROM till; RETURN seen; END",
                            "CREATE TABLE audit (seen INT)",
                            "CREATE TRIGGER note BEFORE INSERT ON audit FOR EACH ROW SET NEW.seen = counted()"));

    @RegisterExtension
    static final Cluster SHARED = Cluster.of(Bank.keyspace("late_shared"));

    private static Endpoint second;

    enum Through {
        SAME_PROXY,
        OTHER_PROXY
    }

    /**
     * @param first an account of the shard that is read first, as is {@code neighbour}
     * @param late an account of another shard, as is {@code lateNeighbour}
     * @param firstRead has a shape of its own, so that the proxy has learned nothing about it
     */
    private record Scene(
            Client reader, Client writer, long first, long neighbour, long late, long lateNeighbour, String firstRead) {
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

    @ParameterizedTest
    @EnumSource
    void aRollbackToASavepointBeforeTheFirstReadDropsEverySnapshot(Through through) {
        play(through, scene -> {
            scene.reader().run("BEGIN", "SAVEPOINT early", scene.firstRead(), Bank.SUM, "ROLLBACK TO early");
            scene.transfer(scene.first());

            assertThat(scene.reader().value(Bank.SUM)).isEqualTo(Bank.TOTAL);
            assertThat(scene.reader().value(scene.firstRead()))
                    .isEqualTo(scene.writer().value(scene.firstRead()));
        });
    }

    @ParameterizedTest
    @EnumSource
    void aRollbackToALaterSavepointKeepsEverySnapshot(Through through) {
        play(through, scene -> {
            scene.reader().run("BEGIN", scene.firstRead(), "SAVEPOINT later", Bank.add(scene.late(), 0));
            scene.reader().run(Bank.SUM, "ROLLBACK TO later");
            scene.writer().run("BEGIN", Bank.add(scene.first(), -1), Bank.add(scene.lateNeighbour(), 1), "COMMIT");

            assertThat(scene.reader().value(Bank.SUM)).isEqualTo(Bank.TOTAL);
        });
    }

    @ParameterizedTest
    @EnumSource
    void anotherCommitDoesNotPassForTheTransactionsOwnWrite(Through through) {
        play(through, scene -> {
            String both = Bank.SUM + " WHERE id IN (%d, %d)".formatted(scene.first(), scene.neighbour());
            scene.reader().run("BEGIN", Bank.add(scene.first(), -1), both);
            scene.transfer(scene.neighbour());

            assertThat(scene.reader().outcome(Bank.balance(scene.late()))).isEqualTo(1213);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"CALL late_till.count_cash()", "SELECT late_till.cash()"})
    void storedCodeReadsFromTheTransactionsSnapshot(String countCash) {
        play(Through.SAME_PROXY, scene -> {
            long before = scene.reader().number(Bank.balance(scene.late()));
            scene.reader().run("BEGIN", countCash);
            scene.writer().run("BEGIN", "UPDATE late_till.till SET cash = cash - 1", Bank.add(scene.late(), 1));
            scene.writer().run("COMMIT");
            try {
                assertThat(scene.reader().number(Bank.balance(scene.late()))).isEqualTo(before);
            } catch (Client.Refused e) {
                assertThat(e.number).isEqualTo(1213);
            } finally {
                scene.writer().run(Bank.add(scene.late(), -1));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"visit", "audit"})
    void aSnapshotThatATriggerOpenedIsNotTakenForANewOne(String table) {
        play(Through.SAME_PROXY, scene -> {
            String wealth = "SELECT cash + (%s) FROM late_till.till".formatted(Bank.balance(scene.late()));
            AtomicInteger moved = new AtomicInteger();
            try {
                assertWholeByTheSecondTry(scene.reader().value(wealth), () -> {
                    scene.reader().run("BEGIN", "INSERT INTO late_till.%s VALUES (0)".formatted(table));
                    scene.writer()
                            .run(
                                    "BEGIN",
                                    "UPDATE late_till.till SET cash = cash - 1",
                                    Bank.add(scene.late(), 1),
                                    "COMMIT");
                    moved.incrementAndGet();
                    return scene.reader().value(wealth);
                });
            } finally {
                scene.writer().run(Bank.add(scene.late(), -moved.get()));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "EXPLAIN SELECT balance FROM account WHERE id = %d",
                "SELECT COUNT(*) FROM information_schema.COLUMNS WHERE TABLE_NAME <> '%d'",
                "SHOW COLUMNS FROM account",
                "SHOW TABLE STATUS",
                "SHOW CREATE TABLE account"
            })
    void aSnapshotThatADescriptionOpenedIsNotTakenForANewOne(String description) {
        play(
                Through.SAME_PROXY,
                scene -> assertWholeByTheSecondTry(Bank.TOTAL, () -> {
                    scene.reader()
                            .run(
                                    "BEGIN",
                                    "UPDATE transfer SET amount = 1 WHERE id = " + scene.first(),
                                    description.formatted(scene.first()));
                    scene.transfer(scene.neighbour());
                    return scene.reader().value(Bank.SUM);
                }));
    }

    private static void assertWholeByTheSecondTry(String expected, Supplier<String> transaction) {
        try {
            assertThat(transaction.get()).isEqualTo(expected);
        } catch (Client.Refused e) {
            assertThat(e.number).isEqualTo(1213);
            assertThat(transaction.get()).isEqualTo(expected);
        }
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
        List<Long> neighbours = cluster.shards(keyspace).stream()
                .map(shard ->
                        Long.valueOf(shard.column("SELECT MAX(id) FROM account").getFirst()))
                .toList();
        String firstRead = "SELECT balance AS shape%d FROM account WHERE id = %d"
                .formatted(SHAPES.incrementAndGet(), accounts.getFirst());
        try (Client reader = new Client(cluster.proxy(), keyspace);
                Client writer = new Client(through == Through.SAME_PROXY ? cluster.proxy() : second, keyspace)) {
            test.accept(new Scene(
                    reader,
                    writer,
                    accounts.getFirst(),
                    neighbours.getFirst(),
                    accounts.get(1),
                    neighbours.get(1),
                    firstRead));
            reader.run("ROLLBACK");
        }
    }
}
