package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.OpenWork;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.transaction.Tripwire.Step;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A commit on three shards meets trouble at each of its steps, while the cluster's own proxy runs recovery. */
class CommitStepTest {
    private static final String KEYSPACE = "steps";
    private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(10);
    private static final int OUTCOME_UNKNOWN = 1180;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE))
            .set("control.takeover_after", "60s")
            .set("control.sweep_interval", "250ms");

    private final Tripwire tripwire = new Tripwire();
    private List<Integer> accounts;
    private List<Long> before;
    private Proxy committer;
    private Endpoint committerAddress;
    private Client client;

    @BeforeEach
    void writeOnThreeShards() throws IOException {
        accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
        before = balances();
        ConfigFile config = tripwire.before(CLUSTER, KEYSPACE);
        committer = Proxy.start(Config.load(config.write()));
        committerAddress = config.listener();
        client = new Client(committerAddress, KEYSPACE)
                .run("BEGIN", Bank.add(accounts.get(0), -2), Bank.add(accounts.get(1), 1), Bank.add(accounts.get(2), 1))
                .run(Bank.balance(accounts.get(3)) + " FOR UPDATE");
    }

    @AfterEach
    void stop() {
        tripwire.close();
        tripwire.release();
        client.close();
        committer.close();
    }

    @ParameterizedTest
    @EnumSource
    void anotherProxyFinishesWhatACrashedOneLeft(Step step) {
        CompletableFuture<Integer> commit = commitUntil(step);
        tripwire.close();
        assertThat(Polling.until(this::readsTheSumThroughTheSurvivor, RECOVERY_LIMIT))
                .isTrue();
        commit.join();

        assertEndsAs(step.isPastPointOfNoReturn());
    }

    @ParameterizedTest
    @EnumSource
    void recoveryBetweenTwoStepsLeavesALiveCommitAlone(Step step) {
        CompletableFuture<Integer> commit = commitUntil(step);
        awaitRecovery();
        tripwire.release();

        assertThat(commit.join()).isZero();
        assertEndsAs(true);
    }

    @ParameterizedTest
    @EnumSource
    void aLostConnectionGetsATruthfulAnswerAndNoTornRead(Step step) {
        CompletableFuture<Integer> commit = commitUntil(step);
        tripwire.cutHeld();

        assertThat(commit.join())
                .isEqualTo(
                        switch (step) {
                            case BEFORE_DECISION, AFTER_DECISION, BEFORE_PREPARE, AFTER_PREPARE -> 1105;
                            case BEFORE_FIRST_COMMIT, AFTER_FIRST_COMMIT -> OUTCOME_UNKNOWN;
                            case BEFORE_BRANCH_COMMIT, AFTER_BRANCH_COMMIT -> 0;
                        });
        assertThat(client.value(Bank.SUM)).isEqualTo(Bank.TOTAL);
        assertEndsAs(step.isPastPointOfNoReturn());
    }

    @Test
    void anAcknowledgedCommitIsReadAlthoughItsBranchLostItsConnection() {
        CompletableFuture<Integer> commit = commitUntil(Step.BEFORE_BRANCH_COMMIT);

        tripwire.cutHeld();

        assertThat(commit.join()).isZero();
        assertThat(client.number(Bank.balance(accounts.get(1)))).isEqualTo(before.get(1) + 1);
        assertThat(client.number(Bank.balance(accounts.get(2)))).isEqualTo(before.get(2) + 1);
        assertEndsAs(true);
    }

    @ParameterizedTest
    @EnumSource(names = {"BEFORE_FIRST_COMMIT", "AFTER_FIRST_COMMIT"})
    void aNewProxyTakesOverFromAFrozenOneBeforeItReads(Step step) {
        CompletableFuture<Integer> commit = commitUntil(step);
        try (Client observer = new Client(CLUSTER.proxy(), KEYSPACE)) {
            List<String> listed = observer.rows("SHOW UNRESOLVED TRANSACTIONS").getFirst();
            assertThat(listed.get(1)).isEqualTo(step.isPastPointOfNoReturn() ? "COMMIT" : "PREPARE");
            assertThat(listed.get(3).split(",")).containsExactlyInAnyOrder("steps/-40", "steps/40-80", "steps/80-c0");
        }

        ConfigFile config = CLUSTER.config().set("control.takeover_after", "1s");
        try (Proxy rescuer = Proxy.start(Config.load(config.write()))) {
            assertThat(config.listener().column(KEYSPACE, Bank.SUM)).containsExactly(Bank.TOTAL);
        }
        tripwire.release();

        assertThat(commit.join()).isEqualTo(step.isPastPointOfNoReturn() ? 0 : OUTCOME_UNKNOWN);
        assertEndsAs(step.isPastPointOfNoReturn());
    }

    @Test
    void onlyReadsOfSeveralShardsWaitForAHalfDeliveredCommit() {
        CompletableFuture<Integer> commit = commitUntil(Step.AFTER_FIRST_COMMIT);
        try (Client single = new Client(committerAddress, KEYSPACE)) {
            CompletableFuture<List<String>> sum =
                    CompletableFuture.supplyAsync(() -> committerAddress.column(KEYSPACE, Bank.SUM));
            assertThat(single.number(Bank.balance(accounts.get(1)))).isEqualTo(before.get(1));
            assertThat(single.run("BEGIN").number(Bank.balance(accounts.get(0))))
                    .isEqualTo(before.get(0) - 2);
            CompletableFuture<Long> late = CompletableFuture.supplyAsync(
                    () -> single.number(Bank.balance(accounts.get(1))), Thread::startVirtualThread);
            assertThat(Polling.until(() -> sum.isDone() || late.isDone(), Duration.ofMillis(200)))
                    .isFalse();
            tripwire.release();
            assertThat(late.join()).isEqualTo(before.get(1) + 1);
            assertThat(sum.join()).containsExactly(Bank.TOTAL);
        }
        assertThat(commit.join()).isZero();
    }

    @Test
    void theFirstReadOfATransactionWaitsForItToo() {
        try (Client reader = new Client(committerAddress, KEYSPACE)) {
            // Later runs of a statement begin on the event loop.
            reader.run(Bank.SUM, Bank.SUM, "BEGIN");
            CompletableFuture<Integer> commit = commitUntil(Step.AFTER_FIRST_COMMIT);
            CompletableFuture<String> sum = CompletableFuture.supplyAsync(() -> reader.value(Bank.SUM));
            assertThat(Polling.until(sum::isDone, Duration.ofMillis(200))).isFalse();
            tripwire.release();

            assertThat(sum.join()).isEqualTo(Bank.TOTAL);
            assertThat(commit.join()).isZero();
        }
    }

    @Test
    void aCommitOnConnectionsInUtf16IsFinishedToo() {
        client.run("SET character_set_connection = utf16", Bank.SUM);
        CompletableFuture<Integer> commit = commitUntil(Step.AFTER_FIRST_COMMIT);
        tripwire.close();
        commit.join();

        assertEndsAs(true);
    }

    @Test
    void aCommitOutlivesItsClient() throws Exception {
        CompletableFuture<Integer> commit = commitUntil(Step.AFTER_PREPARE);
        client.vanish();
        commit.join();
        tripwire.release();

        assertEndsAs(true);
    }

    @Test
    void aLostLockStopsTheCommit() {
        Shard locked = CLUSTER.shards(KEYSPACE).get(3);
        locked.execute("KILL " + locked.column("""
                SELECT PROCESSLIST_ID FROM performance_schema.data_locks JOIN performance_schema.threads USING (THREAD_ID)
                WHERE OBJECT_SCHEMA = DATABASE()""").getFirst());

        assertThatThrownBy(() -> client.run("COMMIT")).hasMessageContaining("rolled back");
        assertEndsAs(false);
    }

    @Test
    void leavesOtherApplicationsBranchesAlone() {
        Shard shard = CLUSTER.shards(KEYSPACE).getFirst();
        // The second is in our format, for a shard of another deployment.
        List<String> foreign = List.of(
                "'theirs'",
                "'000000000001-0000000000000001-00000001-0000000000000001','0000000000000002-00000002',21319");
        for (String id : foreign) {
            shard.execute(
                    "XA START " + id,
                    "INSERT INTO transfer (id) VALUES (%d)".formatted(id.length()),
                    "XA END " + id,
                    "XA PREPARE " + id);
        }
        client.run("COMMIT");
        awaitRecovery();
        assertThat(client.rows("SHOW UNRESOLVED TRANSACTIONS")).isEmpty();
        assertThat(shard.column("XA RECOVER")).hasSize(2);
        foreign.forEach(id -> shard.execute("XA ROLLBACK " + id));
    }

    /** The read may have to wait for recovery, and give up, but must never be torn. */
    private boolean readsTheSumThroughTheSurvivor() {
        try (Client survivor = new Client(CLUSTER.proxy(), KEYSPACE)) {
            assertThat(survivor.value(Bank.SUM)).isEqualTo(Bank.TOTAL);
            return true;
        } catch (Client.Refused e) {
            assertThat(e).hasMessageContaining("can't be read together");
            return false;
        }
    }

    private CompletableFuture<Integer> commitUntil(Step step) {
        tripwire.holdAt(step);
        CompletableFuture<Integer> commit = client.start("COMMIT");
        tripwire.awaitHold();
        return commit;
    }

    private static List<String> leftovers() {
        List<String> found = new ArrayList<>();
        for (MysqlServer server : CLUSTER.shardServers()) {
            // A commit's connections all have a database. The cluster checks the others after each test.
            OpenWork.transactions(server.endpoint()).stream()
                    .filter(open -> !open.endsWith("in no database"))
                    .forEach(found::add);
            found.addAll(
                    server.endpoint()
                            .column(
                                    "",
                                    "SELECT CONCAT('decision ', id) FROM _shardgate.decisions WHERE id NOT IN (SELECT id FROM _shardgate.kept_decisions)"));
        }
        return found;
    }

    private void assertEndsAs(boolean committed) {
        if (!Polling.until(() -> leftovers().isEmpty(), RECOVERY_LIMIT)) {
            assertThat(leftovers()).isEmpty();
        }
        int moved = committed ? 1 : 0;
        assertThat(balances())
                .containsExactly(
                        before.get(0) - 2L * moved, before.get(1) + moved, before.get(2) + moved, before.get(3));
    }

    private List<Long> balances() {
        return IntStream.range(0, accounts.size())
                .mapToObj(index -> CLUSTER.shards(KEYSPACE).get(index).column(Bank.balance(accounts.get(index))))
                .map(column -> Long.valueOf(column.getFirst()))
                .toList();
    }

    /** A new proxy lists the branches at once, and then looks at each five times a second. */
    private static void awaitRecovery() {
        try (Proxy starting = Proxy.start(Config.load(CLUSTER.config().write()))) {
            long enough = readingsOfInnodbTransactions() + 5;
            assertThat(Polling.until(() -> readingsOfInnodbTransactions() > enough, Duration.ofSeconds(30)))
                    .isTrue();
        }
    }

    private static long readingsOfInnodbTransactions() {
        return Long.parseLong(
                CLUSTER.shardServers().getLast().endpoint().column("", """
                SELECT SUM(COUNT_STAR) FROM performance_schema.events_statements_summary_by_digest
                WHERE DIGEST_TEXT LIKE '%INNODB_TRX%'""").getFirst());
    }
}
