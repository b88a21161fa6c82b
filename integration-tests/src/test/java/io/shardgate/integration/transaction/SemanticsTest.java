package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transactions over several shards behave as on one MySQL. */
class SemanticsTest {
    private static final String KEYSPACE = "semantics";
    private static final String ALL = "SELECT * FROM account";
    private static final int CHECK_VIOLATED = 3819;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE));

    private final List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);

    @ParameterizedTest
    @ValueSource(
            strings = {"COMMIT", "ROLLBACK", "BEGIN", "COMMIT AND CHAIN", "ROLLBACK AND CHAIN", "TRUNCATE transfer"})
    void endsOnAllShards(String end, Twin twin) {
        twin.assertAllSame("BEGIN", add(0), add(1), add(2), ALL, end, add(3), "ROLLBACK", ALL);
    }

    @Test
    void autocommitOffStartsTransactionsAndOnCommitsThem(Twin twin) {
        twin.assertAllSame(
                "SET autocommit = 0",
                add(0),
                add(1),
                "ROLLBACK",
                add(2),
                add(3),
                "SET autocommit = 1",
                "ROLLBACK",
                ALL);
    }

    @Test
    void preparedStatementsJoinTheTransaction(Twin twin) {
        for (String end : List.of("COMMIT", "ROLLBACK", "COMMIT", "ROLLBACK")) {
            twin.assertSame("BEGIN");
            accounts.forEach(
                    id -> twin.assertSame(Sql.prepared("UPDATE account SET balance = balance + 1 WHERE id = ?", id)));
            twin.assertSame(Sql.prepared(end));
            twin.assertSame(ALL);
        }
    }

    @Test
    void aStatementThatFailsOnOneShardIsUndoneOnAll(Twin twin) {
        for (int account : accounts) {
            String failing = "UPDATE account SET balance = balance + IF(id = %d, 1000000, 1)".formatted(account);
            twin.assertSameError(failing, CHECK_VIOLATED);
            twin.assertAllSame("BEGIN", add(1));
            twin.assertSameError(failing, CHECK_VIOLATED);
            twin.assertAllSame(add(2), "COMMIT", ALL);
        }
    }

    @Test
    void randomSavepointsAgreeWithMysql(Twin twin) {
        Random random = new Random(7);
        twin.assertSame("BEGIN");
        for (int step = 0; step < 1500; step++) {
            String name = "" + "abcA".charAt(random.nextInt(4));
            twin.assertSameOutcome(Sql.text(
                    switch (random.nextInt(16)) {
                        case 0, 1, 2 -> "SAVEPOINT " + name;
                        case 3, 4, 5 -> "ROLLBACK TO " + name;
                        case 6 -> "RELEASE SAVEPOINT " + name;
                        case 7 ->
                            "UPDATE account SET balance = balance + IF(id = %d, 1000000, 1)"
                                    .formatted(random.nextInt(48));
                        case 8 -> random.nextInt(3) == 0 ? "COMMIT AND CHAIN" : ALL;
                        default -> add(random.nextInt(4));
                    }));
        }
        twin.assertAllSame("COMMIT", ALL, "SAVEPOINT outside");
        twin.assertSameError("ROLLBACK TO outside", 1305);
    }

    @ParameterizedTest
    @ValueSource(strings = {"BEGIN", "START TRANSACTION READ ONLY"})
    void readsThatCopyRowsBetweenShardsWriteNothing(String begin, Twin twin) {
        String join = "SELECT a.id, COUNT(*) FROM account a JOIN account b ON a.balance <= b.balance GROUP BY a.id";
        long before = prepares();
        twin.assertAllSame(
                begin, Bank.balance(accounts.get(3)), join, "SAVEPOINT a", join, "ROLLBACK TO a", join, "COMMIT", join);
        assertThat(prepares()).isEqualTo(before);

        twin.assertAllSame("BEGIN", add(3), add(0), join, add(1), join, "COMMIT", join);
    }

    @Test
    void readOnlyRefusesWritesAndGoesOn(Twin twin) {
        twin.assertAllSame("START TRANSACTION READ ONLY", ALL, ALL + " FOR SHARE");
        twin.assertSameError(add(0), 1792);
        twin.assertSameError("DELETE FROM account", 1792);
        twin.assertAllSame("COMMIT AND CHAIN");
        twin.assertSameError(add(0), 1792);
        twin.assertAllSame("COMMIT", "SET TRANSACTION READ ONLY");
        twin.assertSameError(add(0), 1792);
        twin.assertSameError(add(0), 1792);
        twin.assertAllSame(ALL, add(0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ"})
    void isolationLevelsSeeWhatMysqlsDo(String level, Twin reader, Twin writer) {
        reader.assertAllSame("SET TRANSACTION ISOLATION LEVEL " + level, "BEGIN", ALL);
        writer.assertAllSame("BEGIN", add(0), add(1));
        reader.assertSame(ALL);
        writer.assertSame("COMMIT");
        reader.assertAllSame(ALL, "COMMIT");

        writer.assertAllSame("BEGIN", add(0), add(1));
        String one = Bank.balance(accounts.getFirst());
        reader.assertAllSame(
                "SET TRANSACTION ISOLATION LEVEL " + level,
                ALL,
                ALL,
                "SET TRANSACTION ISOLATION LEVEL " + level,
                one,
                one);
        writer.assertSame("ROLLBACK");
    }

    @Test
    void aConsistentSnapshotIsTakenAtOnce(Twin reader, Twin writer) {
        reader.assertSame("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        writer.assertAllSame(add(3), "UPDATE account SET balance = balance + 1");
        reader.assertAllSame(Bank.balance(accounts.get(2)), ALL, add(1), add(2), "COMMIT", ALL);
    }

    @Test
    void locksLastUntilTheEnd(Twin holder, Twin other) {
        String attempt = Bank.balance(accounts.get(2)) + " FOR UPDATE NOWAIT";
        for (String locking : List.of(ALL + " FOR UPDATE", ALL + " FOR SHARE")) {
            holder.assertAllSame("BEGIN", locking);
            other.assertSameError(attempt, 3572);
            holder.assertSame("COMMIT");
            other.assertSame(attempt);
            holder.assertSame(locking);
            other.assertSame(attempt);
        }
        holder.assertAllSame("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "BEGIN", ALL);
        other.assertSameError(attempt, 3572);
        holder.assertSame("ROLLBACK");
        other.assertSame(attempt);
    }

    @Test
    void onlyCommitsWithSeveralWritersPrepare(Twin twin) {
        long before = prepares();
        twin.assertAllSame("BEGIN", ALL, Bank.balance(accounts.get(0)) + " FOR UPDATE", add(1), "COMMIT");
        twin.assertAllSame(
                "UPDATE account SET balance = balance + 1 WHERE id + 0 = 5",
                "DELETE FROM account WHERE balance < 0",
                ALL);
        assertThat(prepares()).isEqualTo(before);

        twin.assertAllSame("BEGIN", add(0), add(1), add(2), "COMMIT");
        assertThat(prepares()).isEqualTo(before + 2);
    }

    @Test
    void singleModeRefusesASecondShard(Twin twin) {
        twin.ask("SET transaction_mode = 'single'").ok();
        twin.assertAllSame(ALL, "BEGIN", add(0), add(0), "COMMIT");
        twin.ask("BEGIN").ok();
        twin.ask(add(0)).ok();
        assertThat(twin.ask(add(1)).failure().message()).contains("multi-db transaction attempted");
        assertThat(twin.ask("UPDATE account SET balance = 0").failure().number())
                .isEqualTo(1317);
        twin.assertAllSame("COMMIT", ALL);
    }

    @Test
    void aLostShardRollsBackEverywhere(Twin twin) {
        List.of("BEGIN", add(0), add(1)).forEach(sql -> twin.ask(sql).ok());
        Shard lost = CLUSTER.shards(KEYSPACE).get(1);
        lost.column(
                        "SELECT id FROM performance_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info IS NULL")
                .forEach(id -> {
                    try (Client direct = new Client(lost.server().endpoint(), "")) {
                        direct.outcome("KILL " + id);
                    }
                });

        assertThat(twin.ask(add(1)).failure().message()).contains("rolled back");
        twin.assertAllSame("COMMIT", ALL);
    }

    @Test
    void aClientThatVanishesWhileWaitingFreesItsLocks(Twin twin) throws Exception {
        twin.assertAllSame("BEGIN", add(2));
        Client leaver = new Client(CLUSTER.proxy(), KEYSPACE).run("BEGIN", add(0), add(1));
        CompletableFuture<Integer> waiting = leaver.start(add(2));
        Waits.await(CLUSTER, 1);
        leaver.vanish();
        waiting.join();

        twin.assertAllSame(add(1), add(0), "COMMIT", ALL);
    }

    private String add(int shard) {
        return Bank.add(accounts.get(shard), 1);
    }

    private static long prepares() {
        return CLUSTER.shardServers().stream()
                .mapToLong(server -> {
                    try (Client direct = new Client(server.endpoint(), "")) {
                        return Long.parseLong(direct.rows("SHOW GLOBAL STATUS LIKE 'Com_xa_prepare'")
                                .getFirst()
                                .get(1));
                    }
                })
                .sum();
    }
}
