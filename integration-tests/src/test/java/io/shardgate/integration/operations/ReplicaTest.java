package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.config.Config;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReplicaTest {
    private static final Duration SOON = Duration.ofSeconds(30);
    private static final String SERVER_OF_ROW = "SELECT @@server_id FROM thing WHERE id = 1";
    private static final String CREATE = "CREATE TABLE thing (id INT PRIMARY KEY, size INT)";
    private static final String FILL = "INSERT INTO thing VALUES (1, 2), (2, 3), (3, 4), (4, 1)";
    private static final List<MysqlServer> REPLICAS = new ArrayList<>();

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded(
                            "copied",
                            2,
                            "{sharded: true, vindexes: {by_id: {type: hash}}, tables: {thing: {column_vindexes: [{column: id, name: by_id}]}}}")
                    .with(CREATE, FILL))
            .onOwnServers(() -> List.of(Servers.startDurable()));

    private static Endpoint proxy;

    @BeforeAll
    static void startReplicas() {
        for (int count = 0; count < 2; count++) {
            REPLICAS.add(Servers.startDurable());
            REPLICAS.getLast().replicate(CLUSTER.shardServers().getFirst());
        }
        List<String> addresses =
                REPLICAS.stream().map(replica -> replica.endpoint().address()).toList();
        proxy = CLUSTER.startProxy(CLUSTER.config()
                .set("max_replica_lag", "2s")
                .set(
                        "routing_rules",
                        List.of(
                                Map.of("from_table", "copied.report", "to_tables", List.of()),
                                Map.of("from_table", "copied.report@replica", "to_tables", List.of("copied.thing"))))
                .set("keyspaces.copied.shards.-80.replicas", addresses)
                .set("keyspaces.copied.shards.80-.replicas", new ArrayList<>(addresses)));
    }

    @AfterAll
    static void stopReplicas() {
        REPLICAS.forEach(MysqlServer::close);
    }

    @BeforeEach
    void readsAreBalancedOverBothReplicas() {
        try (Client client = onReplicas()) {
            awaitServers(client, REPLICAS);
        }
    }

    @Test
    void aRoutingRuleForReplicasServesOnlyTheirSessions() {
        try (Client client = onReplicas()) {
            assertThat(client.number("SELECT size FROM report WHERE id = 4")).isEqualTo(1);
            assertThatThrownBy(() -> client.run("USE `@primary`", "SELECT size FROM report WHERE id = 4"))
                    .hasMessageContaining("disabled");
        }
    }

    @Test
    void exchangesAndTransactionsRunOnReplicasWhichTakeNoWrites() {
        try (Client client = onReplicas()) {
            String join = "SELECT COUNT(*), MIN(@@super_read_only) FROM thing a JOIN thing b ON a.size = b.id";
            assertThat(client.rows(join)).containsExactly(List.of("4", "1"));
            client.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
            String server = client.value(SERVER_OF_ROW);
            CLUSTER.proxy().execute("copied", "INSERT INTO thing VALUES (6, 0)");
            REPLICAS.forEach(replica -> assertThat(Polling.until(
                            () -> !replica.endpoint()
                                    .column("copied_1", "SELECT 1 FROM thing WHERE id = 6")
                                    .isEmpty(),
                            SOON))
                    .isTrue());

            assertThat(client.number("SELECT COUNT(*) FROM thing")).isEqualTo(4);
            assertThat(client.rows(join)).containsExactly(List.of("4", "1"));
            assertThat(client.value(SERVER_OF_ROW)).isEqualTo(server);
            assertThat(client.outcome("DELETE FROM thing")).isEqualTo(1290);
            assertThat(client.outcome("DROP TABLE thing")).isEqualTo(1290);
            assertThatThrownBy(() -> client.run("USE copied")).hasMessageContaining("while it has a transaction");
            client.run("COMMIT", "USE `copied:80-@replica`");
            assertThat(client.number("SELECT COUNT(*) FROM thing")).isEqualTo(2);
            assertThat(client.outcome("SELECT /*vt+ QUERY_TIMEOUT_MS=100 */ SLEEP(50) FROM thing"))
                    .isEqualTo(3024);
            client.run("USE `@primary`", "DELETE FROM thing WHERE id = 6");
        }
    }

    @Test
    void aReplicaThatLagsTakesNoReads() {
        try (Client client = onReplicas()) {
            REPLICAS.getFirst().endpoint().execute("", "STOP REPLICA SQL_THREAD");
            awaitServers(client, List.of(REPLICAS.getLast()));
            REPLICAS.getLast().endpoint().execute("", "STOP REPLICA IO_THREAD");
            assertThat(Polling.until(() -> client.outcome(SERVER_OF_ROW) != 0, SOON))
                    .isTrue();
            assertThatThrownBy(() -> client.run(SERVER_OF_ROW))
                    .hasMessageContainingAll("no healthy replica", "over the limit of 2000 ms");
        } finally {
            REPLICAS.forEach(replica -> replica.endpoint().execute("", "START REPLICA"));
        }
    }

    @Test
    void aChangedPrimaryTakesNewWorkWhileTransactionsFinishOnTheOld() {
        MysqlServer old = CLUSTER.shardServers().getFirst();
        // A deployment of its own, as the change reaches every proxy.
        ConfigFile config = CLUSTER.config()
                .set("keyspaces.copied.shards.-80.database", "apart_0")
                .set("keyspaces.copied.shards.80-.database", "apart_1");
        try (MysqlServer promoted = Servers.startDurable();
                Proxy reloading = Proxy.start(Config.load(config.write()));
                Client open = new Client(config.listener(), "copied");
                Client idle = new Client(config.listener(), "copied");
                Client pinned = new Client(config.listener(), "copied")) {
            promoted.replicate(old);
            idle.run(CREATE, FILL);
            String executed =
                    old.endpoint().column("", "SELECT @@gtid_executed").getFirst();
            promoted.endpoint()
                    .execute(
                            "",
                            "DO WAIT_FOR_EXECUTED_GTID_SET('" + executed + "', 60)",
                            "STOP REPLICA",
                            "SET GLOBAL read_only = OFF");
            open.run("BEGIN", "SELECT * FROM thing WHERE id = 1 FOR UPDATE");
            pinned.run("CREATE TEMPORARY TABLE mine (id INT)");
            reloading.reload(Config.load(config.set(
                            "keyspaces.copied.shards.-80.primary",
                            promoted.endpoint().address())
                    .write()));

            assertThat(idle.value(SERVER_OF_ROW)).isEqualTo(idOf(promoted));
            assertThat(idle.number("SELECT SUM(size) FROM thing WHERE id < 5")).isEqualTo(10);
            assertThat(open.value(SERVER_OF_ROW)).isEqualTo(idOf(old));
            assertThat(open.run("COMMIT").value(SERVER_OF_ROW)).isEqualTo(idOf(promoted));
            assertThatThrownBy(() -> pinned.run("SELECT * FROM mine"))
                    .hasMessageContaining("temporary tables or named locks were lost");
        }
    }

    private static Client onReplicas() {
        return new Client(proxy, "copied").run("USE `copied@replica`");
    }

    private static void awaitServers(Client client, List<MysqlServer> servers) {
        Set<String> expected = servers.stream().map(ReplicaTest::idOf).collect(Collectors.toSet());
        BooleanSupplier reached = () -> {
            try {
                return Stream.of("1", "4")
                        .allMatch(id -> expected.equals(
                                Stream.generate(() -> client.value("SELECT @@server_id FROM thing WHERE id = " + id))
                                        .limit(30)
                                        .collect(Collectors.toSet())));
            } catch (Client.Refused noneYet) {
                return false;
            }
        };
        assertThat(Polling.until(reached, SOON)).isTrue();
    }

    private static String idOf(MysqlServer server) {
        return server.endpoint().column("", "SELECT @@server_id").getFirst();
    }
}
