package io.shardgate.integration.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.Servers;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Four shards on one server, whose limits and global settings change under running proxies. */
class ServerSettingsTest {
    private static final String ALL = "SELECT SUM(n) FROM item";

    /** Each would change the answer to one of the statements that follow. */
    private static final List<String> DRIFT = List.of(
            "sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES,PIPES_AS_CONCAT'",
            "time_zone = '+05:00'",
            "transaction_isolation = 'READ-UNCOMMITTED'",
            "transaction_read_only = 1",
            "autocommit = 0",
            "completion_type = 2",
            "sql_select_limit = 1",
            "sql_safe_updates = 1",
            "sql_auto_is_null = 1",
            "max_join_size = 1",
            "div_precision_increment = 1",
            "group_concat_max_len = 4",
            "default_week_format = 3",
            "lc_time_names = 'de_DE'",
            "block_encryption_mode = 'aes-256-ecb'",
            "collation_server = 'latin1_bin'",
            "foreign_key_checks = 0",
            "init_connect = 'SET NAMES latin1, @left = 1, sql_mode = ANSI'");

    private static final String[] SENSITIVE = {
        "SELECT id, 'a\\'; DELETE FROM item; -- ', \"b\", 1 || 0, 'é' FROM item",
        "SELECT id, FROM_UNIXTIME(id), id / 3, WEEK('2021-01-01'), MONTHNAME('2021-03-01'), @left FROM item",
        "SELECT id, HEX(AES_ENCRYPT(id, 'k')), GROUP_CONCAT('long enough') FROM item GROUP BY id",
        "SELECT @@transaction_isolation, @@sql_auto_is_null, @@foreign_key_checks, @@collation_server, @@sql_mode",
        "UPDATE item SET n = n + 0",
        "SET time_zone = '+01:00', sql_mode = '', div_precision_increment = 9",
        "SELECT id, FROM_UNIXTIME(id), id / 3 FROM item",
        "SET time_zone = DEFAULT, @@session.sql_mode = DEFAULT, div_precision_increment = DEFAULT",
        "SELECT id, FROM_UNIXTIME(id), id / 3, 'a\\\\b' FROM item"
    };

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("settings", "item")
                    .with(
                            "CREATE TABLE item (id INT PRIMARY KEY, n INT)",
                            IntStream.rangeClosed(1, 400)
                                    .mapToObj(id -> "(" + id + ", 0)")
                                    .collect(Collectors.joining(",", "INSERT INTO item VALUES ", ""))))
            .set("pool.acquire_timeout", "60s")
            .onOwnServers(() -> List.of(Servers.start()));

    private final Endpoint server = CLUSTER.shardServers().getFirst().endpoint();
    private final Resources resources = new Resources();
    private final Client operator = resources.add(new Client(server, ""));

    @AfterEach
    void stop() {
        resources.close();
    }

    @Test
    void answersStayTheSameWhenGlobalsDrift() {
        // Accounts with CONNECTION_ADMIN skip init_connect.
        Endpoint proxy = startProxy(asOrdinaryAccount("drifting", ""));
        DRIFT.forEach(this::setGlobal);
        operator.rows("SELECT ID FROM performance_schema.processlist WHERE USER = 'drifting'")
                .forEach(id -> operator.outcome("KILL " + id.getFirst()));
        await(() -> proxy.acceptsLogin() && client(proxy).outcome(ALL) == 0);

        for (int round = 0; round < 2; round++) {
            // The second round gets connections that were reset, to rid them of the first one's variable.
            Client client = client(proxy);
            Client plain = client(CLUSTER.reference());
            for (String sql : SENSITIVE) {
                assertThat(client.rows(sql)).as(sql).containsExactlyInAnyOrderElementsOf(plain.rows(sql));
            }
            client.run("SET @left = 2", ALL);
        }
        Client client = client(proxy);
        await(() ->
                client.outcome("CREATE TABLE IF NOT EXISTS `it's` (a INT, b INT, c VARCHAR(9) DEFAULT 'x\\\\y')") == 0);
        client.run("INSERT INTO `it's` (a, b) VALUES (1, 2)");
        assertThat(client.rows("SELECT i.id, c FROM `it's` JOIN item i ON i.n + a = 1 AND i.id = b"))
                .containsExactly(List.of("2", "x\\y"));
        client.run("DROP TABLE `it's`");
    }

    @Test
    void aNewProxyTakesUpNewGlobals() {
        Client earlier = client(CLUSTER.proxy());
        List.of("sql_mode = 'NO_BACKSLASH_ESCAPES'", "time_zone = '+05:00'", "div_precision_increment = 1")
                .forEach(this::setGlobal);
        Client later = client(startProxy(CLUSTER.config()));
        String sql = "SELECT LENGTH('\\\\'), FROM_UNIXTIME(id), id / 3 FROM item WHERE id = 1";

        assertThat(earlier.rows(sql)).containsExactly(List.of("1", "1970-01-01 00:00:01", "0.3333"));
        assertThat(later.rows(sql)).containsExactly(List.of("2", "1970-01-01 05:00:01", "0.3"));
    }

    @Test
    void proxiesShareTheServersConnectionsAndLeaveRoom() {
        List<Endpoint> proxies = List.of(CLUSTER.proxy(), startProxy(CLUSTER.config()));
        List<Client> clients = IntStream.range(0, 40)
                .mapToObj(index -> client(proxies.get(index % 2)))
                .toList();
        setGlobal("max_connections = 60");
        CompletableFuture<?> work = transferOnAllShards(clients);
        do {
            assertThat(server.acceptsLogin()).as("an operator gets in").isTrue();
        } while (!Polling.until(work::isDone, Duration.ofMillis(20)));
        work.join();
    }

    @Test
    void anAccountsLimitMeansWaiting() {
        Endpoint proxy = startProxy(asOrdinaryAccount("limited", "WITH MAX_USER_CONNECTIONS 16"));
        transferOnAllShards(
                        IntStream.range(0, 12).mapToObj(index -> client(proxy)).toList())
                .join();
    }

    @Test
    void aServerThatOthersHaveFilledIsWaitedFor() {
        ConfigFile config = asOrdinaryAccount("crowded", "");
        Client patient = client(startProxy(config));
        Client hasty = client(startProxy(asOrdinaryAccount("hasty", "").set("pool.acquire_timeout", "250ms")));
        setGlobal("max_connections = 1");
        CompletableFuture<Integer> waiting = patient.start(ALL);
        assertThatThrownBy(() -> hasty.run(ALL)).hasMessageContaining("its server is near its limit of");
        assertThat(waiting).isNotDone();
        operator.run("SET GLOBAL max_connections = 1000");
        assertThat(waiting.join()).isZero();
    }

    @Test
    void waitTimeoutEndsOnlyADeadProxysConnections() throws IOException {
        FlakyLink link = resources.add(new FlakyLink(server));
        ConfigFile doomed = CLUSTER.config().set("control.silence_timeout", "10m");
        CLUSTER.shards("settings")
                .forEach(shard -> doomed.addShard("settings", shard.name(), link.endpoint(), shard.database()));
        Endpoint dead = startProxy(doomed);
        Endpoint alive = startProxy(CLUSTER.config().set("pool.max_lifetime", "250ms"));
        Client abandoned = client(dead);
        Client busy = client(alive).run("SET wait_timeout = 100");
        Client blocked = client(alive).run("SET wait_timeout = 100");
        setGlobal("wait_timeout = 1");
        operator.rows("SELECT ID FROM performance_schema.processlist WHERE DB IS NOT NULL")
                .forEach(id -> operator.outcome("KILL " + id.getFirst()));
        await(() -> abandoned.outcome(ALL) == 0 && busy.outcome(ALL) == 0);

        busy.run(
                "CREATE TEMPORARY TABLE mine (a INT)",
                "DO GET_LOCK('mine', 0)",
                "BEGIN",
                "UPDATE item SET n = 0 WHERE id = 4");
        abandoned.run("DO GET_LOCK('theirs', 0)", "BEGIN", "UPDATE item SET n = 0 WHERE id = 1");
        link.refuseNew(true);
        link.silence();
        // The other shards' replies lie unread while the first one's row is locked.
        blocked.run(
                "SET innodb_lock_wait_timeout = 20",
                "BEGIN",
                "SELECT n / 0 FROM item WHERE id IN (1, 2, 3, 6) FOR UPDATE");
        assertThat(blocked.rows("SHOW WARNINGS")).hasSize(4);
        blocked.run("DO SLEEP(1)", "COMMIT");

        busy.run("COMMIT", "SELECT * FROM mine", "DROP TEMPORARY TABLE mine");
        assertThat(busy.rows("SELECT RELEASE_LOCK('mine'), IS_FREE_LOCK('theirs')"))
                .containsExactly(List.of("1", "1"));
    }

    /** Every client has its own rows, so all that can stand in its way is a lack of connections. */
    private static CompletableFuture<?> transferOnAllShards(List<Client> clients) {
        return CompletableFuture.allOf(IntStream.range(0, clients.size())
                .mapToObj(index -> CompletableFuture.runAsync(
                        () -> {
                            Client client =
                                    clients.get(index).run("SET transaction_isolation = 'READ-COMMITTED'", "BEGIN");
                            for (int id = 10 * index + 1; id <= 10 * index + 8; id++) {
                                client.run("UPDATE item SET n = n WHERE id = " + id);
                            }
                            client.run("COMMIT", ALL);
                        },
                        task -> new Thread(task).start()))
                .toArray(CompletableFuture[]::new));
    }

    private void setGlobal(String assignment) {
        String name = assignment.substring(0, assignment.indexOf(' '));
        operator.run("SET @" + name + " = @@global." + name, "SET GLOBAL " + assignment);
        resources.add(() -> operator.run("SET GLOBAL " + name + " = @" + name));
    }

    private ConfigFile asOrdinaryAccount(String user, String limits) {
        operator.run(
                "CREATE USER " + user + " IDENTIFIED BY 'secret' " + limits,
                "GRANT ALL ON *.* TO " + user,
                "REVOKE SUPER, CONNECTION_ADMIN ON *.* FROM " + user);
        return CLUSTER.config().set("backend.user", user).set("backend.password", "secret");
    }

    private Endpoint startProxy(ConfigFile config) {
        resources.add(Proxy.start(Config.load(config.write())));
        return config.listener();
    }

    private Client client(Endpoint endpoint) {
        return resources.add(new Client(endpoint, "settings"));
    }

    private static void await(BooleanSupplier condition) {
        assertThat(Polling.until(condition, Duration.ofSeconds(30))).isTrue();
    }
}
