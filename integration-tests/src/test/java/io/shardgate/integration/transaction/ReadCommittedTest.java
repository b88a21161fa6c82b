package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A READ COMMITTED transaction writes, and then reads several shards, through a proxy that is not alone. */
class ReadCommittedTest {
    private static final String KEYSPACE = "read_committed";
    private static final String[] WRITE_FIRST = {
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN", "UPDATE post SET likes = likes + 1 WHERE id < 9"
    };

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded(KEYSPACE, 4, """
                    sharded: true
                    vindexes:
                      hash: {type: hash}
                      by_author: {type: consistent_lookup, owner: post, params: {table: posts_by_author, from: author, to: keyspace_id}}
                    tables:
                      counter: {column_vindexes: [{column: id, name: hash}]}
                      person: {column_vindexes: [{column: id, name: hash}]}
                      post: {column_vindexes: [{column: id, name: hash}, {column: author, name: by_author}]}
                      posts_by_author: {column_vindexes: [{column: author, name: hash}]}
                    """)
                    .with(
                            "CREATE TABLE counter (id INT PRIMARY KEY, visits INT)",
                            "INSERT INTO counter VALUES (1, 0)",
                            "CREATE TABLE person (id INT PRIMARY KEY, name VARCHAR(20))",
                            "CREATE TABLE posts_by_author (author INT, keyspace_id VARBINARY(16), PRIMARY KEY (author, keyspace_id))",
                            "CREATE TABLE post (id INT PRIMARY KEY, author INT, likes INT, KEY (author))",
                            "INSERT INTO person VALUES (0, 'Ann'), (1, 'Bo'), (2, 'Cy'), (3, 'Di'), (4, 'Ed')",
                            IntStream.range(0, 40)
                                    .mapToObj(id -> "(%d, %d, 0)".formatted(id, id % 5))
                                    .collect(Collectors.joining(",", "INSERT INTO post VALUES ", ""))),
            Keyspace.unsharded("read_committed_site")
                    .with(
                            "CREATE TABLE featured (id INT PRIMARY KEY)",
                            "INSERT INTO featured VALUES (1), (2), (3)",
                            "CREATE VIEW shown AS SELECT id FROM featured"));

    private static Endpoint second;

    @BeforeAll
    static void startSecondProxy() {
        second = CLUSTER.startProxy(CLUSTER.config());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, likes FROM post ORDER BY id LIMIT 12",
                "SELECT id, likes FROM post WHERE author = 2 ORDER BY id",
                "SELECT name, likes FROM post JOIN person ON person.id = author ORDER BY post.id LIMIT 12",
                "SELECT name, SUM(likes) FROM post JOIN person ON person.id = author GROUP BY name ORDER BY name",
                "SELECT name FROM person WHERE id IN (SELECT author FROM post WHERE likes > 0 AND NOW() > 0) ORDER BY 1",
                "SELECT SQL_CALC_FOUND_ROWS name FROM post JOIN person ON person.id = author ORDER BY post.id LIMIT 3",
                "SELECT 1 FROM post JOIN person ON person.id = author ORDER BY RAND() LIMIT 3",
                "SELECT likes FROM post JOIN read_committed_site.shown USING (id) ORDER BY id"
            })
    void aQueryOfQuietTablesIsAnswered(String query) {
        try (Client proxy = new Client(CLUSTER.proxy(), KEYSPACE);
                Client reference = new Client(CLUSTER.reference(), KEYSPACE)) {
            assertThat(proxy.run(WRITE_FIRST).rows(query))
                    .isEqualTo(reference.run(WRITE_FIRST).rows(query));
            proxy.run("ROLLBACK");
            reference.run("ROLLBACK");
        }
    }

    /** RAND() stands in for rows that another proxy keeps changing. */
    @Test
    void onlyTheShardsWithLocksMustGiveTheSameRowsTwice() {
        String locked = CLUSTER.shards(KEYSPACE)
                .getFirst()
                .column("SELECT GROUP_CONCAT(id) FROM post")
                .getFirst();
        String changing = "SELECT IF(id IN (%s), 0, RAND()) AS r FROM post ORDER BY r LIMIT 100".formatted(locked);
        try (Client client = new Client(CLUSTER.proxy(), KEYSPACE)) {
            client.run(WRITE_FIRST[0], "BEGIN", "UPDATE post SET likes = 1 WHERE id IN (%s)".formatted(locked));

            assertThat(client.number(
                            "SELECT COUNT(r) FROM (%s) c JOIN person ON person.id = FLOOR(r)".formatted(changing)))
                    .isEqualTo(40);
            client.run("ROLLBACK");
        }
    }

    @Test
    void aJoinGetsThroughWhileAnotherProxyKeepsChangingItsRows() {
        String join = """
                SELECT COUNT(*), MAX(visits) FROM person JOIN
                (SELECT visits FROM counter WHERE BENCHMARK(50000, MD5(id)) = 0 ORDER BY visits LIMIT 9) c""";
        AtomicInteger visits = new AtomicInteger();
        try (Client reader = new Client(CLUSTER.proxy(), KEYSPACE);
                Client writer = new Client(second, KEYSPACE);
                Workers workers = new Workers()) {
            workers.repeat(
                    1,
                    random -> writer.run("UPDATE counter SET visits = " + visits.incrementAndGet() + " WHERE id = 1"));
            workers.runUntil(() -> visits.get() > 10);
            reader.run(WRITE_FIRST);

            // An attempt that an overloaded machine makes slow earns no hold.
            assertThat(IntStream.range(0, 5).anyMatch(attempt -> reader.outcome(join) == 0))
                    .isTrue();
            reader.run("ROLLBACK");
        }
    }

    @Test
    void aQueryWithSideEffectsIsRefusedBeforeItHasAny() {
        try (Client client = new Client(CLUSTER.proxy(), KEYSPACE)) {
            client.run("SET @n = 0").run(WRITE_FIRST);

            assertThat(client.outcome("SELECT @n := @n + 1 FROM post JOIN person ON person.id = author"))
                    .isEqualTo(1235);
            assertThat(client.number("SELECT @n")).isZero();
            client.run("ROLLBACK");
        }
    }

    @Test
    void theClientsSettingsDoNotBreakTheTallies() {
        try (Client client = new Client(CLUSTER.proxy(), KEYSPACE)) {
            client.run(
                    "SET character_set_connection = utf32, sql_mode = 'ANSI,TRADITIONAL', sql_safe_updates = 1",
                    "SET sql_select_limit = 1, max_join_size = 30",
                    "UPDATE person SET name = REVERSE(name) WHERE id IN (0, 1, 2, 3, 4)",
                    "UPDATE person SET name = REVERSE(name) WHERE id IN (0, 1, 2, 3, 4)");
            assertThat(client.rows("SELECT COUNT(*) FROM person")).containsExactly(List.of("5"));
        }
    }
}
