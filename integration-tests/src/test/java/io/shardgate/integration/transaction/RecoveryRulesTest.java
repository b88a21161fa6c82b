package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.integration.transaction.Tripwire.Step;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.placement.Adoption;
import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.PrimaryProof;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whose word recovery takes, and how often it asks. The first server decides, and the second has the branches. */
class RecoveryRulesTest {
    private static final String KEYSPACE = "rules";
    private static final Duration LIMIT = Duration.ofSeconds(30);

    /** Time for several sweeps, and for recovery to find a branch and act on it. */
    private static final Duration A_WHILE = Duration.ofSeconds(3);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE))
            .onOwnServers(() -> List.of(Servers.startDurable(), Servers.startDurable()))
            .set("control.sweep_interval", "250ms")
            .set("control.takeover_after", "60s");

    private final Shard first = CLUSTER.shards(KEYSPACE).get(0);
    private final Shard second = CLUSTER.shards(KEYSPACE).get(1);
    private final List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
    private final long before = balance(second.server().endpoint());
    private final Resources resources = new Resources();
    private final Tripwire tripwire = new Tripwire();

    @AfterEach
    void stop() {
        tripwire.close();
        tripwire.release();
        resources.close();
    }

    @Test
    void aDecisionOutlivesACommitThatOnlyTheOldPrimaryReceived() throws IOException {
        Endpoint old = second.server().endpoint();
        MysqlServer replica = resources.add(Servers.startDurable());
        replica.replicate(second.server());
        CompletableFuture<Integer> commit = transferUntil(Step.BEFORE_BRANCH_COMMIT);

        old.execute("", "SET GLOBAL super_read_only = ON");
        try {
            String executed = old.column("", "SELECT @@gtid_executed").getFirst();
            replica.endpoint()
                    .execute(
                            "",
                            "DO WAIT_FOR_EXECUTED_GTID_SET('" + executed + "')",
                            "STOP REPLICA",
                            "SET GLOBAL read_only = OFF");
            tripwire.release();
            assertThat(commit.join()).isZero();
            assertThat(Polling.until(() -> decisions().isEmpty(), A_WHILE)).isFalse();

            ConfigFile promoted = CLUSTER.config();
            CLUSTER.shards(KEYSPACE).stream()
                    .filter(shard -> shard.server().equals(second.server()))
                    .forEach(shard -> promoted.addShard(KEYSPACE, shard.name(), replica.endpoint(), shard.database()));
            resources.add(Proxy.start(Config.load(promoted.write())));
            assertThat(promoted.listener().column(KEYSPACE, Bank.SUM)).containsExactly(Bank.TOTAL);
            assertThat(balance(replica.endpoint())).isEqualTo(before + 1);
        } finally {
            old.execute("", "SET GLOBAL read_only = OFF");
            // The promotion has reached every proxy, and the replica ends with this test.
            Adoption.run(Config.load(CLUSTER.config().write()));
        }
    }

    @Test
    void noBranchIsRolledBackOnTheWordOfAServerWhoseWritesNoReplicaAcknowledges() throws IOException {
        Endpoint deciding = first.server().endpoint();
        CompletableFuture<Integer> commit = transferUntil(Step.AFTER_PREPARE);
        deciding.execute(
                "",
                "INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'",
                "SET GLOBAL rpl_semi_sync_source_timeout = 600000, GLOBAL rpl_semi_sync_source_enabled = ON");
        try {
            tripwire.close();
            commit.join();
            assertThat(Polling.until(() -> !hasLocks(second), A_WHILE)).isFalse();
        } finally {
            deciding.execute("", "SET GLOBAL rpl_semi_sync_source_enabled = OFF");
        }
        assertThat(Polling.until(() -> !hasLocks(second), LIMIT)).isTrue();
        assertThat(balance(second.server().endpoint())).isEqualTo(before);
    }

    @Test
    void noOutcomeIsTakenFromAServerWhoseListedReplicaIsWritableAndOnItsOwn() {
        // The other primary is just what a promoted replica looks like.
        assertThatThrownBy(() -> outcomeWithReplica(second.server().endpoint()))
                .hasMessageContaining("may have taken the place of");
    }

    @Test
    void aListedReplicaThatIsThePrimaryItselfIsNoRival() throws Exception {
        assertThat(outcomeWithReplica(tripwire.before(first.server().endpoint())))
                .isEqualTo(CommitLog.Outcome.ROLLBACK);
    }

    @Test
    void aBranchThatIsPreparedOnAReadOnlyServerFailsTheCommit() throws IOException {
        Endpoint branch = second.server().endpoint();
        CompletableFuture<Integer> commit = transferUntil(Step.BEFORE_PREPARE);
        // Mere read_only lets this account's probe through, as if the change had come just after it.
        branch.execute("", "SET GLOBAL read_only = ON");
        try {
            tripwire.release();
            assertThat(commit.join()).isEqualTo(1105);
        } finally {
            branch.execute("", "SET GLOBAL read_only = OFF");
        }
        assertThat(balance(branch)).isEqualTo(before);
        assertThat(CLUSTER.proxy().column(KEYSPACE, Bank.SUM)).containsExactly(Bank.TOTAL);
    }

    @Test
    void aDecisionThatRecoveryActedOnStaysWhileOthersAreSwept() throws IOException {
        List<String> earlier = decisions();
        CompletableFuture<Integer> commit = transferUntil(Step.AFTER_FIRST_COMMIT);
        List<String> recovered = new ArrayList<>(decisions());
        recovered.removeAll(earlier);
        tripwire.close();
        commit.join();
        assertThat(Polling.until(() -> balance(second.server().endpoint()) == before + 1, LIMIT))
                .isTrue();

        List<String> kept = decisions();
        CLUSTER.proxy()
                .execute(KEYSPACE, "BEGIN", Bank.add(accounts.get(0), 1), Bank.add(accounts.get(1), -1), "COMMIT");
        assertThat(Polling.until(() -> kept.containsAll(decisions()), LIMIT)).isTrue();
        assertThat(recovered).hasSize(1);
        assertThat(decisions()).containsAll(recovered);
    }

    @Test
    void anIdleProxySeldomListsBranches() {
        long start = listings();
        assertThat(Polling.until(() -> listings() > start + 4, A_WHILE)).isFalse();
    }

    private CompletableFuture<Integer> transferUntil(Step step) throws IOException {
        ConfigFile config = tripwire.before(CLUSTER, KEYSPACE);
        resources.add(Proxy.start(Config.load(config.write())));
        Client client = resources.add(new Client(config.listener(), KEYSPACE));
        client.run("BEGIN", Bank.add(accounts.get(0), -1), Bank.add(accounts.get(1), 1));
        tripwire.holdAt(step);
        CompletableFuture<Integer> commit = client.start("COMMIT");
        tripwire.awaitHold();
        return commit;
    }

    /** What recovery would make of a transaction that the first shard has never heard of. */
    private CommitLog.Outcome outcomeWithReplica(Endpoint replica) throws SQLException {
        Config config = Config.load(CLUSTER.config()
                .set("keyspaces.%s.shards.%s.replicas".formatted(KEYSPACE, first.name()), List.of(replica.address()))
                .write());
        Server deciding = config.topology().primaries().stream()
                .filter(server ->
                        server.address().port() == first.server().endpoint().port())
                .findFirst()
                .orElseThrow();
        try (ControlPools pools = new ControlPools(config.control())) {
            return new CommitLog(pools, new PrimaryProof(config.topology(), pools))
                    .outcome(deciding, TransactionId.next(0, 0, 0));
        }
    }

    private long balance(Endpoint server) {
        return Long.parseLong(
                server.column(second.database(), Bank.balance(accounts.get(1))).getFirst());
    }

    private List<String> decisions() {
        return first.column("SELECT CAST(id AS CHAR) FROM _shardgate.decisions");
    }

    private static boolean hasLocks(Shard shard) {
        return !shard.column("SELECT 1 FROM performance_schema.data_locks WHERE OBJECT_SCHEMA = DATABASE()")
                .isEmpty();
    }

    private long listings() {
        try (Client direct = new Client(second.server().endpoint(), "")) {
            return Long.parseLong(direct.rows("SHOW GLOBAL STATUS LIKE 'Com_xa_recover'")
                    .getFirst()
                    .get(1));
        }
    }
}
