package io.shardgate.integration.execution;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Point reads that wait together share a query, and each gets the reply that it would have had alone. */
class ReadMergingTest {
    private static final int CLIENTS = 12;
    private static final int READS = 60;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("merged")
                    .with(
                            "CREATE TABLE card (id INT ZEROFILL PRIMARY KEY, name VARCHAR(9) UNIQUE, suit INT, day DATE, weight FLOAT, UNIQUE (suit, day))",
                            Inserts.numbered(
                                    "card",
                                    20,
                                    id -> "'name%d', %d, '2024-01-%d', %s"
                                            .formatted(id, id % 3, id, id % 4 == 0 ? "NULL" : id + ".1")),
                            "CREATE TABLE pair (a BIGINT, b BIGINT UNSIGNED, note TEXT, PRIMARY KEY (a, b))",
                            Inserts.numbered("pair", 20, id -> id % 2 + ", 'note " + id + "'"),
                            "CREATE TABLE slot (id INT PRIMARY KEY, start TIME UNIQUE)",
                            Inserts.numbered("slot", 20, id -> "'" + id + ":00:00'"),
                            "CREATE TABLE shift (start DATETIME PRIMARY KEY)",
                            "INSERT INTO shift SELECT TIMESTAMP('2024-01-02', start) FROM slot",
                            "CREATE TABLE counter (id INT PRIMARY KEY, value INT)",
                            Inserts.numbered("counter", CLIENTS, id -> "0")))
            .set("event_loops", 1);

    static Stream<IntFunction<Sql>> reads() {
        return Stream.of(
                key -> Sql.text("SELECT * FROM card WHERE id = " + key),
                key -> Sql.prepared(
                        "SELECT weight, CONCAT(name, '!') FROM card c WHERE suit < 2 AND c.id = ? LIMIT 1", key),
                key -> Sql.text("SELECT id, " + key % 2 + " FROM card WHERE name = '" + (key % 3 == 0 ? "NAME" : "name")
                        + key / 2 + "'"),
                key -> Sql.prepared("SELECT day FROM card WHERE name = ?", "name" + key),
                key -> Sql.text("SELECT name FROM card WHERE day = '2024-01-" + (key + 1) + "' AND suit = " + key % 3),
                key -> Sql.prepared("SELECT note FROM pair WHERE b = ? AND a = ?", key % 2, key),
                key -> Sql.prepared("SELECT id FROM slot WHERE start = ?", key + ":00:00." + key % 5),
                key -> Sql.text("SELECT start FROM shift WHERE start = '2024-01-02 " + key + ":00:00+02:00'"),
                // One row warns, and another fails.
                key -> Sql.text(
                        "SELECT 1 / (suit - 1), 9223372036854775800 + CAST(id AS SIGNED) % 9 FROM card WHERE id = "
                                + key));
    }

    @ParameterizedTest
    @MethodSource("reads")
    void eachClientGetsItsOwnReply(IntFunction<Sql> read) throws Exception {
        inParallel((twin, client) ->
                new Random(client).ints(READS, 0, 24).forEach(key -> twin.assertSameOutcome(read.apply(key))));
    }

    @Test
    void aReadSeesEveryEarlierCommit() throws Exception {
        inParallel((twin, client) -> {
            for (int value = 1; value <= READS; value++) {
                twin.ask("UPDATE counter SET value = " + value + " WHERE id = " + client)
                        .ok();
                assertThat(twin.ask("SELECT value FROM counter WHERE id = " + client)
                                .column(0))
                        .containsExactly(Integer.toString(value));
            }
        });
    }

    @Test
    void readsThatWaitShareAQueryAndKillStopsOnlyItsOwn(Twin admin) throws Exception {
        String read = "SELECT name AS waited FROM card WHERE id = ";
        admin.ask(read + 1);
        List<Twin> clients =
                Stream.generate(() -> CLUSTER.twin("merged")).limit(CLIENTS).toList();
        List<String> ids = clients.stream()
                .map(twin -> twin.ask("SELECT CONNECTION_ID()").column(0).getFirst())
                .toList();
        Shard shard = CLUSTER.shards("merged").getFirst();
        List<Future<Answer>> answers = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
                Connection locker = shard.server().endpoint().connect(shard.database());
                Statement lock = locker.createStatement()) {
            lock.execute("LOCK TABLES card WRITE");
            IntStream.range(0, CLIENTS)
                    .forEach(index ->
                            answers.add(threads.submit(() -> clients.get(index).ask(read + (index + 1)))));
            assertThat(Polling.until(
                            () -> admin.ask("SHOW FULL PROCESSLIST").toString().split("AS waited", -1).length > CLIENTS,
                            Duration.ofSeconds(10)))
                    .isTrue();

            admin.ask("KILL QUERY " + ids.getLast()).ok();
            assertThat(answers.removeLast().get(10, TimeUnit.SECONDS).failure().number())
                    .isEqualTo(1317);
            assertThat(admin.ask("SELECT note FROM pair WHERE a = 1 AND b = 1").column(0))
                    .containsExactly("note 1");
            lock.execute("UNLOCK TABLES");
        }
        for (int index = 0; index < answers.size(); index++) {
            assertThat(answers.get(index).get().column(0)).containsExactly("name" + (index + 1));
        }
    }

    @Test
    void busyClientsSendFewerQueriesThanReads() throws Exception {
        Endpoint server = CLUSTER.shards("merged").getFirst().server().endpoint();
        // Other tests may have filled the table.
        server.execute("", "TRUNCATE performance_schema.events_statements_summary_by_digest");
        inParallel((twin, client) -> IntStream.range(0, 200)
                .forEach(run -> twin.ask("SELECT suit AS counted FROM card WHERE id = " + client)));

        assertThat(
                        server.column(
                                "",
                                "SELECT DIGEST_TEXT FROM performance_schema.events_statements_summary_by_digest WHERE DIGEST_TEXT LIKE '%counted% IN %'"))
                .isNotEmpty();
    }

    private static void inParallel(BiConsumer<Twin, Integer> work) throws Exception {
        List<Twin> twins =
                Stream.generate(() -> CLUSTER.twin("merged")).limit(CLIENTS).toList();
        try (ExecutorService threads = Executors.newFixedThreadPool(CLIENTS)) {
            for (Future<?> client : IntStream.range(0, CLIENTS)
                    .mapToObj(index -> threads.submit(() -> work.accept(twins.get(index), index + 1)))
                    .toList()) {
                client.get();
            }
        }
    }
}
