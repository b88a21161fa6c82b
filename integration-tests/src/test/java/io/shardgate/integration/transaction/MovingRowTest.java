package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Under READ COMMITTED, a statement finds a row that another proxy moves to a shard which it has already searched. */
class MovingRowTest {
    private static final String READ_COMMITTED = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";

    /** Tenants 1, 3, 63 and 4 are on the four shards, in that order. */
    private static final String MOVE = "UPDATE ticket SET tenant = 1 WHERE id = 7";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("moving", 4, """
                    sharded: true
                    vindexes:
                      by_tenant: {type: hash}
                      by_tag: {type: consistent_lookup, owner: tagged, params: {table: tags, from: tag, to: keyspace_id}}
                      by_id: {type: consistent_lookup_unique, owner: indexed, params: {table: ids, from: id, to: keyspace_id}}
                    tables:
                      ticket: {column_vindexes: [{column: tenant, name: by_tenant}]}
                      trusted: {column_vindexes: [{column: tenant, name: by_tenant}], guaranteed_unique: [PRIMARY]}
                      indexed: {column_vindexes: [{column: tenant, name: by_tenant}, {column: id, name: by_id}]}
                      tagged: {column_vindexes: [{column: tenant, name: by_tenant}, {column: tag, name: by_tag}]}
                      tags: {column_vindexes: [{column: tag, name: by_tenant}]}
                      ids: {column_vindexes: [{column: id, name: by_tenant}]}
                      copy: {column_vindexes: [{column: id, name: by_tenant}]}
                    """)
            .with(
                    "CREATE TABLE ticket (id INT PRIMARY KEY, tenant INT, hits INT)",
                    "CREATE TABLE ids (id INT PRIMARY KEY, keyspace_id VARBINARY(16))",
                    "CREATE TABLE tags (tag INT, keyspace_id VARBINARY(16), PRIMARY KEY (tag, keyspace_id))",
                    "CREATE TABLE tagged (id INT PRIMARY KEY, tenant INT, hits INT, tag INT, KEY (tag))",
                    "CREATE TABLE trusted (id INT PRIMARY KEY, tenant INT, hits INT)",
                    "CREATE TABLE indexed (id INT PRIMARY KEY, tenant INT, hits INT)",
                    "CREATE TABLE copy (id INT PRIMARY KEY)"));

    private static Endpoint otherProxy;

    @BeforeAll
    static void startAnotherProxy() {
        otherProxy = CLUSTER.startProxy(CLUSTER.config());
    }

    @BeforeEach
    void putTheRowOnTheLastShard() {
        CLUSTER.proxy()
                .execute(
                        "moving",
                        "DELETE FROM ticket",
                        "DELETE FROM copy",
                        "INSERT INTO ticket VALUES (7, 4, 0), (8, 3, 0)");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE ticket SET hits = hits + 1 WHERE id = 7                        | SELECT hits FROM ticket WHERE id = 7 | 1
            UPDATE ticket SET hits = hits + 1                                     | SELECT SUM(hits) FROM ticket         | 2
            UPDATE ticket SET hits = hits + 1 WHERE tenant IN (1, 4)              | SELECT SUM(hits) FROM ticket         | 1
            UPDATE ticket SET tenant = 3 WHERE id = 7                             | SELECT SUM(tenant) FROM ticket       | 6
            UPDATE ticket SET hits = (@n := COALESCE(@n, 0) + 1) ORDER BY id      | SELECT CAST(@n AS SIGNED)            | 2
            DELETE FROM ticket WHERE id = 7                                       | SELECT COUNT(*) FROM ticket          | 1
            INSERT INTO copy SELECT id FROM ticket FOR UPDATE                     | SELECT COUNT(*) FROM copy            | 2
            SELECT id FROM ticket WHERE id = 7 FOR UPDATE                         | SELECT FOUND_ROWS()                  | 1
            SELECT id FROM ticket ORDER BY id FOR SHARE                           | SELECT FOUND_ROWS()                  | 2
            SELECT t.id FROM ticket t LEFT JOIN copy c ON c.id = t.id FOR UPDATE  | SELECT FOUND_ROWS()                  | 2
            """)
    void findsTheRowThatItWaitedFor(String statement, String question, long expected) {
        for (String begin : List.of("BEGIN", "DO 0")) {
            putTheRowOnTheLastShard();
            assertThat(afterWaiting(begin, statement, question, MOVE)).as(begin).isEqualTo(expected);
        }
    }

    @Test
    void findsARowThatWasDeletedAndInsertedAgain() {
        assertThat(afterWaiting(
                        "BEGIN",
                        "UPDATE ticket SET hits = 5 WHERE id = 7",
                        "SELECT SUM(hits) FROM ticket",
                        "DELETE FROM ticket WHERE id = 7 AND tenant = 4",
                        "INSERT INTO ticket VALUES (7, 1, 0)"))
                .isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ticket", "trusted", "indexed"})
    void findsARowThatWasInsertedAgainHoweverItsKeyIsKeptUnique(String table) {
        CLUSTER.proxy().execute("moving", "DELETE FROM " + table, "INSERT INTO " + table + " VALUES (7, 4, 0)");
        try (Client mover = new Client(otherProxy, "moving")
                        .run(READ_COMMITTED, "BEGIN", "DELETE FROM " + table + " WHERE id = 7 AND tenant = 4");
                Client waiter = new Client(CLUSTER.proxy(), "moving").run(READ_COMMITTED)) {
            CompletableFuture<Integer> waiting = waiter.start("UPDATE " + table + " SET hits = 5 WHERE id + 0 = 7");
            Waits.await(CLUSTER, 1);
            mover.run("INSERT INTO " + table + " VALUES (7, 1, 0)", "COMMIT");
            assertThat(waiting.join()).isZero();
            assertThat(waiter.number("SELECT SUM(hits) FROM " + table)).isEqualTo(5);
        }
    }

    /** Its entry in the lookup moves too, in one of these to a place that the search has passed. */
    @ParameterizedTest
    @CsvSource({"4, 1", "1, 4"})
    void findsARowByALookupThatIsNotUnique(int from, int to) {
        CLUSTER.proxy()
                .execute("moving", "DELETE FROM tagged", "INSERT INTO tagged VALUES (7, %d, 0, 5)".formatted(from));
        try (Client mover = new Client(otherProxy, "moving")
                        .run(READ_COMMITTED, "BEGIN", "DELETE FROM tagged WHERE tenant = " + from);
                Client waiter = new Client(CLUSTER.proxy(), "moving").run(READ_COMMITTED, "BEGIN")) {
            CompletableFuture<Integer> waiting = waiter.start("UPDATE tagged SET hits = 1 WHERE tag = 5");
            Waits.await(CLUSTER, 1);
            mover.run("INSERT INTO tagged VALUES (7, %d, 0, 5)".formatted(to), "COMMIT");
            assertThat(waiting.join()).isZero();
            assertThat(waiter.number("SELECT SUM(hits) FROM tagged")).isOne();
            waiter.run("COMMIT");
        }
    }

    @Test
    void deletingOneRowAndInsertingAnotherDisturbsNoSearch() {
        long before = arrivals();
        CLUSTER.proxy()
                .execute(
                        "moving",
                        "INSERT INTO copy VALUES (4)",
                        "BEGIN",
                        "DELETE FROM ticket WHERE id = 7",
                        "INSERT INTO ticket VALUES (9, 1, 0)",
                        "DELETE FROM copy WHERE id = 4",
                        "INSERT INTO copy VALUES (1)",
                        "COMMIT");
        assertThat(arrivals()).isEqualTo(before);
    }

    @Test
    void aSearchThatChangesOneShardCommitsInOnePhase() {
        try (Client client = new Client(CLUSTER.proxy(), "moving").run(READ_COMMITTED)) {
            long before = prepares();
            client.run("UPDATE ticket SET hits = 1 WHERE id = 7", "DELETE FROM ticket WHERE id = 7");
            assertThat(prepares()).isEqualTo(before);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sql_mode = 'HIGH_NOT_PRECEDENCE'", "max_join_size = 1"})
    void theSessionsSettingsDoNotReachTheCounts(String setting) {
        CLUSTER.proxy().execute("moving", "INSERT INTO copy VALUES (1), (4)", MOVE);
        try (Client client = new Client(CLUSTER.proxy(), "moving").run(READ_COMMITTED, "SET " + setting)) {
            assertThat(client.rows("SELECT id FROM copy WHERE id IN (1, 4) FOR UPDATE"))
                    .hasSize(2);
        }
    }

    @Test
    void readUncommittedFindsARowWhoseMoveWasAlreadyBeingCommitted() throws IOException {
        try (Tripwire tripwire = new Tripwire();
                Client mover = new Client(CLUSTER.startProxy(tripwire.before(CLUSTER, "moving")), "moving")
                        .run(READ_COMMITTED, "BEGIN", MOVE);
                Client waiter = new Client(CLUSTER.proxy(), "moving")
                        .run("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")) {
            tripwire.holdAt(Tripwire.Step.BEFORE_DECISION);
            CompletableFuture<Integer> commit = mover.start("COMMIT");
            tripwire.awaitHold();
            CompletableFuture<Integer> waiting = waiter.start("UPDATE ticket SET hits = 5 WHERE id + 0 = 7");
            Waits.await(CLUSTER, 1);
            tripwire.release();
            assertThat(List.of(commit.join(), waiting.join())).containsOnly(0);
            assertThat(waiter.number("SELECT SUM(hits) FROM ticket")).isEqualTo(5);
        }
    }

    @Test
    void losesNoUpdateOfARowThatKeepsMoving() {
        int updates = 60;
        CompletableFuture<Void> counting = CompletableFuture.runAsync(() -> {
            try (Client counter = new Client(CLUSTER.proxy(), "moving").run(READ_COMMITTED)) {
                for (int done = 0; done < updates; ) {
                    done += counter.outcome("UPDATE ticket SET hits = hits + 1 WHERE id + 0 = 7") == 0 ? 1 : 0;
                }
            }
        });
        try (Client mover = new Client(otherProxy, "moving").run(READ_COMMITTED)) {
            for (int move = 0; !counting.isDone(); move++) {
                mover.outcome("UPDATE ticket SET tenant = %d WHERE id = 7".formatted(move % 2 == 0 ? 1 : 4));
            }
            counting.join();
            assertThat(mover.number("SELECT hits FROM ticket WHERE id = 7")).isEqualTo(updates);
        }
    }

    private static long arrivals() {
        return sumOverServers("SELECT COALESCE(SUM(arrivals), 0) FROM _shardgate.row_arrivals");
    }

    private static long prepares() {
        return sumOverServers("""
                SELECT COUNT_STAR FROM performance_schema.events_statements_summary_global_by_event_name
                WHERE EVENT_NAME = 'statement/sql/xa_prepare'""");
    }

    private static long sumOverServers(String query) {
        return CLUSTER.shardServers().stream()
                .mapToLong(server ->
                        Long.parseLong(server.endpoint().column("", query).getFirst()))
                .sum();
    }

    private static long afterWaiting(String begin, String statement, String question, String... move) {
        try (Client mover = new Client(otherProxy, "moving")
                        .run(READ_COMMITTED, "BEGIN", "SELECT * FROM ticket WHERE id = 7 FOR UPDATE");
                Client waiter = new Client(CLUSTER.proxy(), "moving").run(READ_COMMITTED, begin)) {
            CompletableFuture<Integer> waiting = waiter.start(statement);
            Waits.await(CLUSTER, 1);
            mover.run(move).run("COMMIT");
            assertThat(waiting.join()).isZero();
            long answer = waiter.number(question);
            waiter.run("COMMIT");
            return answer;
        }
    }
}
