package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.shardgate.integration.admin.AdminPort;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.check.BackendCheck;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.placement.Adoption;
import io.shardgate.proxy.cluster.placement.PlacementCheck;
import io.shardgate.proxy.cluster.replica.ReplicaCheck;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ServerVettingTest {
    private static final Duration SOON = Duration.ofSeconds(20);
    private static final String GRANTS =
            "SELECT, INSERT, UPDATE, DELETE, CREATE, CREATE TEMPORARY TABLES, TRIGGER, SHOW VIEW, PROCESS,"
                    + " XA_RECOVER_ADMIN, SESSION_VARIABLES_ADMIN";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("bystander"));

    private static MysqlServer own;

    private final Endpoint shared = CLUSTER.shardServers().getFirst().endpoint();

    @BeforeAll
    static void startServer() {
        own = Servers.startDurable();
    }

    @AfterAll
    static void stopServer() {
        own.close();
    }

    @Test
    void eachMissingPrivilegeIsNamedAndRolesCount() {
        Endpoint server = own.endpoint();
        server.execute(
                "",
                "CREATE ROLE sharding",
                "GRANT " + GRANTS + " ON *.* TO sharding",
                "CREATE USER limited IDENTIFIED BY 'limited-secret' DEFAULT ROLE sharding");
        try (Ledger ledger = new Ledger(server, server).filled()) {
            ConfigFile config = asLimited(ledger.config());
            try (Proxy proxy = Ledger.start(config)) {
                assertThat(Ledger.count(config)).isEqualTo(Ledger.ROWS);
                for (String privilege :
                        List.of("SESSION_VARIABLES_ADMIN", "XA_RECOVER_ADMIN", "PROCESS", "TRIGGER", "SELECT")) {
                    server.execute("", "REVOKE " + privilege + " ON *.* FROM sharding");
                    assertThatThrownBy(() -> Ledger.start(config).close())
                            .hasMessageContaining("GRANT " + privilege + " ON");
                    assertThatThrownBy(() -> proxy.reload(Ledger.load(config)))
                            .hasMessageContaining("GRANT " + privilege + " ON");
                    server.execute("", "GRANT " + privilege + " ON *.* TO sharding");
                }
            }

            server.execute("", "REVOKE XA_RECOVER_ADMIN, PROCESS, TRIGGER ON *.* FROM sharding");
            ConfigFile single = asLimited(new ConfigFile(server));
            single.setVschema("ledger", "sharded: false");
            single.addShard("ledger", "-", server, ledger.database("single"));
            Ledger.copy(server, ledger.low, server, ledger.database("single"));
            assertThat(Ledger.countAfterStart(single)).isPositive();
        }
    }

    @Test
    void aLoneShardIsRecordedUnderStatementLogging() {
        Endpoint server = own.endpoint();
        try (Ledger ledger = new Ledger(server)) {
            server.execute("", "SET GLOBAL binlog_format = STATEMENT");
            ConfigFile single = new ConfigFile(server);
            single.setVschema("ledger", "sharded: false");
            single.addShard("ledger", "-", server, ledger.low);
            Ledger.start(single).close();
            assertThat(
                            server.column(
                                    "_shardgate",
                                    "SELECT CAST(shard_database AS CHAR) FROM cluster_databases JOIN rosters USING (shard_database)"))
                    .contains(ledger.low);
        } finally {
            server.execute("", "SET GLOBAL binlog_format = ROW");
        }
    }

    @Test
    void statementLoggingIsRefusedAndWeakDurabilityIsNot() {
        try (Ledger ledger = new Ledger(shared, own.endpoint())) {
            own.endpoint().execute("", "SET GLOBAL binlog_format = STATEMENT");
            assertThatThrownBy(() -> Ledger.start(ledger.config()).close())
                    .hasMessageContaining("SET PERSIST binlog_format = ROW");
            own.endpoint().execute("", "SET GLOBAL binlog_format = ROW, GLOBAL sync_binlog = 0");
            assertThat(BackendCheck.run(Ledger.load(ledger.filled().config())))
                    .noneMatch(finding -> finding.severity() == Finding.Severity.ERROR)
                    .anyMatch(finding -> finding.message().contains("sync_binlog = 1"))
                    .anyMatch(finding -> finding.message().contains("innodb_flush_log_at_trx_commit = 1"));
        } finally {
            own.endpoint().execute("", "SET GLOBAL binlog_format = ROW, GLOBAL sync_binlog = 1");
        }
    }

    @Test
    void anOlderStateOfTheSameServerIsRefused() {
        try (Ledger ledger = new Ledger(shared, own.endpoint()).filled()) {
            String[] backup = Ledger.dumpOfRecords(own.endpoint(), ledger.high);
            assertThat(Ledger.countAfterStart(ledger.config())).isEqualTo(Ledger.ROWS);
            own.endpoint().execute("", backup);
            assertThatThrownBy(() -> Ledger.start(ledger.config()).close()).hasMessageContaining("an older copy");
        }
    }

    @Test
    void aServerThatRestartsFromABackupAnswersNoStatementOfARunningProxy() {
        try (Ledger ledger = new Ledger(shared, own.endpoint()).filled()) {
            String[] backup = Ledger.dumpOfRecords(own.endpoint(), ledger.high);
            ConfigFile config = ledger.config();
            Proxy proxy = Ledger.start(config);
            try (proxy) {
                own.endpoint().execute("", backup);
                own.kill();
                own.restart();

                assertThat(Polling.until(
                                () -> {
                                    String failure = failure(config);
                                    assertThat(failure).isNotEmpty();
                                    return failure.contains("an older copy");
                                },
                                SOON))
                        .isTrue();
            }
        }
    }

    @Test
    void anOlderCopyOfTheFilesIsNoReplicaThoughItsLogHasThePrimarysGtids() {
        try (Ledger ledger = new Ledger(shared, shared, own.endpoint()).filled()) {
            Ledger.copy(shared, ledger.high, own.endpoint(), ledger.high);
            try (Ledger toCreateOwnTables = new Ledger(own.endpoint(), own.endpoint())) {
                toCreateOwnTables.filled();
            }
            own.endpoint().execute("", Ledger.dumpOfRecords(shared, ledger.high));
            String primary = shared.column("", "SELECT @@server_uuid").getFirst();
            own.endpoint().execute("", "SET gtid_next = '" + primary + ":1'", "BEGIN", "COMMIT");
            ConfigFile moved = ledger.withHigh(own.endpoint(), ledger.high);
            assertThat(PlacementCheck.run(TopologyChange.of(Ledger.load(moved), null)))
                    .map(Finding::severity)
                    .containsOnly(Finding.Severity.OK);

            assertThat(Ledger.countAfterStart(ledger.config())).isEqualTo(Ledger.ROWS);

            assertThatThrownBy(() -> Ledger.start(moved).close()).hasMessageContaining("a copy and not a replica");
        }
    }

    @Test
    void aServerThatWasDownIsJudgedWhenItComesBack() {
        try (Ledger ledger = new Ledger(shared, shared, own.endpoint()).filled()) {
            Ledger.copy(shared, ledger.high, own.endpoint(), ledger.high);
            ConfigFile config = ledger.withHigh(own.endpoint(), ledger.high);
            own.kill();
            Proxy proxy = Ledger.start(config);
            try (proxy) {
                own.restart();
                assertThat(Polling.until(() -> failure(config).contains("shardgate adopt"), SOON))
                        .isTrue();
                assertThatThrownBy(() -> config.listener().column("", "SELECT id FROM ledger.entry WHERE id = 4"))
                        .hasMessageContaining("is not known to be shard");
                assertThat(config.listener().column("ledger", "SELECT id FROM entry WHERE id = 1"))
                        .containsExactly("1");

                Adoption.run(Ledger.load(config));
                assertThat(Polling.until(() -> failure(config).isEmpty(), SOON)).isTrue();
                assertThat(Ledger.count(config)).isEqualTo(Ledger.ROWS);
            }
        }
    }

    @Test
    void aPromotedReplicaIsServedAndItsFormerPrimaryNoLonger() {
        try (MysqlServer replica = Servers.startDurable();
                Ledger ledger = new Ledger(shared, own.endpoint()).filled()) {
            replica.endpoint().execute("", "CHANGE REPLICATION FILTER REPLICATE_IGNORE_DB = (reports)");
            replica.replicate(own);
            ConfigFile config = ledger.config();
            try (Proxy proxy = Ledger.start(config)) {
                ConfigFile listed = ledger.config()
                        .set(
                                "keyspaces.ledger.shards.80-.replicas",
                                List.of(replica.endpoint().address()));
                assertThat(ReplicaCheck.run(Ledger.load(listed)).toString()).contains("REPLICATE_IGNORE_DB = reports");
                assertThat(Polling.until(
                                () -> catchThrowable(() -> replica.endpoint()
                                                .column("_shardgate", "SELECT 1 FROM replicas")
                                                .getFirst())
                                        == null,
                                SOON))
                        .isTrue();

                own.endpoint().execute("", "SET GLOBAL super_read_only = ON");
                String executed =
                        own.endpoint().column("", "SELECT @@gtid_executed").getFirst();
                // Nothing but the primary's note is left to tell that it was a replica.
                replica.endpoint()
                        .execute(
                                "",
                                "DO WAIT_FOR_EXECUTED_GTID_SET('" + executed + "', 20)",
                                "STOP REPLICA",
                                "RESET REPLICA ALL",
                                "SET GLOBAL read_only = OFF",
                                "RESET BINARY LOGS AND GTIDS");
                config.addShard("ledger", "80-", replica.endpoint(), ledger.high);
                proxy.reload(Ledger.load(config));
                config.listener().execute("ledger", "DELETE FROM entry WHERE id = 4");
            } finally {
                own.endpoint().execute("", "SET GLOBAL read_only = OFF");
            }
            assertThat(Ledger.countAfterStart(config)).isEqualTo(Ledger.ROWS - 1);
            assertThat(Ledger.countAfterStart(ledger.config())).isEqualTo(Ledger.ROWS - 1);
            assertThatThrownBy(
                            () -> Ledger.start(Ledger.edited(ledger.config())).close())
                    .hasMessageContaining("is not known to be shard");
        }
    }

    @Test
    void aReplicasReplicaIsKnownByItsHeartbeatsAndFollowedWhenItTakesTheAddress() throws IOException {
        try (MysqlServer middle = Servers.startDurable();
                MysqlServer last = Servers.startDurable();
                FlakyLink link = new FlakyLink(own.endpoint());
                Ledger ledger = new Ledger(shared, own.endpoint()).filled()) {
            middle.replicate(own);
            last.replicate(middle);
            catchUp(last);
            ConfigFile config = ledger.withHigh(link.endpoint(), ledger.high)
                    .set(
                            "keyspaces.ledger.shards.80-.replicas",
                            List.of(last.endpoint().address()));
            AdminPort admin = new AdminPort();
            config.set("admin", admin.address());
            String noted = "SELECT 1 FROM replicas WHERE replica_uuid = CONVERT(@@server_uuid USING ascii)";
            Proxy proxy = Ledger.start(config);
            try (proxy) {
                assertThat(soonSucceeds(() ->
                                last.endpoint().column("_shardgate", noted).getFirst()))
                        .isTrue();
                assertThat(Ledger.count(config)).isEqualTo(Ledger.ROWS);

                own.endpoint().execute("", "SET GLOBAL super_read_only = ON");
                assertThat(Polling.until(() -> admin.get("/health").equals("ledger/80- is read-only\n"), SOON))
                        .isTrue();
                catchUp(last);
                last.endpoint().execute("", "STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF");
                link.sendNewTo(last.endpoint());

                assertThat(soonSucceeds(() -> config.listener().execute("ledger", "DELETE FROM entry WHERE id = 4")))
                        .isTrue();
                assertThat(Ledger.count(config)).isEqualTo(Ledger.ROWS - 1);
                assertThat(Polling.until(() -> admin.get("/health").equals("ok\n"), SOON))
                        .isTrue();
            } finally {
                own.endpoint().execute("", "SET GLOBAL read_only = OFF");
            }
        }
    }

    private static void catchUp(MysqlServer replica) {
        String executed = own.endpoint().column("", "SELECT @@gtid_executed").getFirst();
        assertThat(replica.endpoint().column("", "SELECT WAIT_FOR_EXECUTED_GTID_SET('" + executed + "', 60)"))
                .containsExactly("0");
    }

    private static boolean soonSucceeds(ThrowingCallable attempt) {
        return Polling.until(() -> catchThrowable(attempt) == null, SOON);
    }

    private static ConfigFile asLimited(ConfigFile config) {
        return config.set("backend.user", "limited").set("backend.password", "limited-secret");
    }

    private static String failure(ConfigFile config) {
        Throwable failure = catchThrowable(() -> Ledger.count(config));
        return failure == null ? "" : failure.getMessage();
    }
}
