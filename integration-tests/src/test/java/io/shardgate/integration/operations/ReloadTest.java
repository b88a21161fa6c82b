package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.placement.PlacementCheck;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReloadTest {
    private static final Duration SOON = Duration.ofSeconds(20);
    private static final String TABLES = "keyspaces.moving.vschema.tables.";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.hashedById("moving", "thing", "vacant", "retyped")
                    .with(
                            "CREATE TABLE thing (id INT PRIMARY KEY, size INT)",
                            "INSERT INTO thing VALUES (1, 2), (2, 3), (3, 4), (4, 1)",
                            "CREATE TABLE vacant (id INT PRIMARY KEY, size INT)",
                            "CREATE TABLE retyped (id INT PRIMARY KEY)",
                            "INSERT INTO retyped VALUES (1), (4), (1000), (2000), (3000)"),
            Keyspace.hashedById("bare", "thing").with("CREATE TABLE thing (id INT PRIMARY KEY)"),
            // Keys whose text is as long as a double's gets, for check to find in place.
            Keyspace.sharded(
                            "measured",
                            4,
                            "{sharded: true, vindexes: {by_id: {type: xxhash}}, tables: {reading: {column_vindexes: [{column: id, name: by_id}]}}}")
                    .with(
                            "CREATE TABLE reading (id DOUBLE PRIMARY KEY)",
                            "INSERT INTO reading VALUES (-1.2345678901234567e-100), (-2.2345678901234567e-101), (-3.2345678901234567e-102), (-4.2345678901234567e-103), (1e0)"));

    @Test
    void transactionsAndSessionStateOutliveReloads() {
        ConfigFile config = CLUSTER.config();
        try (Proxy proxy = Proxy.start(load(config));
                Client client = new Client(config.listener(), "moving")) {
            client.run(
                    "SET @kept = 5",
                    "CREATE TEMPORARY TABLE mine (id INT)",
                    "BEGIN",
                    "UPDATE thing SET size = size + 10 WHERE id = 1");
            proxy.reload(load(config.set("pool.size", 8)));
            assertThat(proxy.reload(load(config.set("event_loops", 7)))).containsExactly("event_loops");
            client.run("UPDATE thing SET size = size + 10 WHERE id = 4", "COMMIT");

            assertThat(client.number("SELECT SUM(size) + @kept FROM thing")).isEqualTo(35);
            client.run("SELECT * FROM mine", "UPDATE thing SET size = size - 10 WHERE id IN (1, 4)");
        }
    }

    @Test
    void readsSeeWholeCommitsWhileReloadsGoOn() {
        ConfigFile config = CLUSTER.config();
        try (Proxy proxy = Proxy.start(load(config));
                Client writer = new Client(config.listener(), "moving");
                Client reader = new Client(config.listener(), "moving")) {
            CompletableFuture<Void> reloads = CompletableFuture.runAsync(() ->
                    IntStream.range(8, 12).forEach(size -> proxy.reload(load(config.set("pool.size", size)))));
            while (!reloads.isDone()) {
                CompletableFuture<Integer> swap = writer.start("UPDATE thing SET size = 3 - size WHERE id IN (1, 4)");
                assertThat(reader.number("SELECT SUM(size) FROM thing")).isEqualTo(10);
                assertThat(swap.join()).isZero();
            }
            reloads.join();
        }
    }

    @Test
    void rightsChangeAtOnce() {
        ConfigFile config = CLUSTER.config().set("users.guest.password", "guest-secret");
        try (Proxy proxy = Proxy.start(load(config));
                Client guest = new Client(config.listener().as("guest", "guest-secret"), "moving")) {
            guest.run("BEGIN", "DELETE FROM thing WHERE id = 9");
            proxy.reload(load(config.set("users.guest.read_only", true)));
            assertThat(guest.outcome("DELETE FROM thing WHERE id = 9")).isEqualTo(1142);
            guest.run("ROLLBACK");

            proxy.reload(load(config.set("users", Map.of("app", Map.of("password", "changed")))));
            assertThat(guest.outcome("SELECT 1")).isEqualTo(1045);
            assertThat(config.listener().acceptsLogin()).isFalse();
            assertThat(config.listener().as("app", "changed").acceptsLogin()).isTrue();
        }
    }

    @Test
    void aChangeThatWouldStrandRowsIsRefusedAtReloadAndAtStart() {
        ConfigFile config = CLUSTER.config();
        List<ConfigFile> changes = List.of(
                CLUSTER.config().set("keyspaces.moving.vschema.vindexes.by_id.type", "xxhash"),
                CLUSTER.config().set(TABLES + "thing", placedBy("size")),
                CLUSTER.config().set(TABLES + "thing", Map.of("type", "reference")),
                withRanges("moving", "-20", "20-80", "80-c0", "c0-"),
                withRanges("moving", "80-c0", "40-80", "-40", "c0-"),
                CLUSTER.config().set("keyspaces.moving.shards.c0-.database", "moving_elsewhere"));
        try (Proxy proxy = Proxy.start(load(config))) {
            for (ConfigFile change : changes) {
                assertThatThrownBy(() -> proxy.reload(load(change)))
                        .hasMessageContaining("strand rows of keyspace moving");
                assertThatThrownBy(() -> Proxy.start(load(change)))
                        .hasMessageContaining("strand rows of keyspace moving");
            }
            assertThatThrownBy(() -> proxy.reload(load(CLUSTER.config().set("backend.password", "mistyped"))))
                    .hasMessageContaining("Access denied");
            assertThat(config.listener().column("moving", "SELECT id FROM thing WHERE id = 4"))
                    .containsExactly("4");
        }
    }

    @Test
    void aColumnAddedOnTheShardsIsInTheNextExchange() {
        ConfigFile config = CLUSTER.config().set("control.schema_refresh", "1h");
        String join = "SELECT * FROM thing a JOIN thing b ON a.size = b.id ORDER BY a.id";
        try (Proxy proxy = Proxy.start(load(config));
                Client client = new Client(config.listener(), "moving")) {
            assertThat(client.rows(join).getFirst()).hasSize(4);
            onShards("ALTER TABLE thing ADD COLUMN added INT");
            assertThat(client.rows(join).getFirst()).hasSize(6);
            onShards("ALTER TABLE thing DROP COLUMN added");
            assertThat(client.rows(join).getFirst()).hasSize(4);
        }
    }

    @Test
    void aUniqueKeyAddedThroughAnotherProxyHoldsAtOnce() {
        ConfigFile config = CLUSTER.config();
        try (Proxy proxy = Proxy.start(load(config));
                Client client = new Client(config.listener(), "bare")) {
            CLUSTER.proxy().execute("bare", "ALTER TABLE thing ADD code INT DEFAULT 0, ADD UNIQUE KEY (code)");
            client.run("BEGIN", "INSERT INTO thing (id, code) VALUES (1, 5)");
            assertThat(client.outcome("INSERT INTO thing (id, code) VALUES (4, 5)"))
                    .isEqualTo(1062);
            client.run("ROLLBACK");
        }
    }

    @Test
    void aRetypedVindexColumnAndCheckBothFindMisplacedRows() {
        try (Client client = new Client(CLUSTER.proxy(), "moving")) {
            assertThat(PlacementCheck.run(TopologyChange.of(load(CLUSTER.config()), null)))
                    .extracting(Finding::severity)
                    .containsOnly(Finding.Severity.OK);
            CLUSTER.shards("moving")
                    .forEach(shard -> shard.execute(
                            "SET sql_mode = ''", "ALTER TABLE retyped DROP PRIMARY KEY, MODIFY id TINYINT"));

            assertThat(Polling.until(() -> client.outcome("SELECT * FROM retyped WHERE id = 127") != 0, SOON))
                    .isTrue();
            assertThatThrownBy(() -> client.run("SELECT * FROM retyped WHERE id = 127"))
                    .hasMessageContaining("has changed its type");
            assertThat(PlacementCheck.run(TopologyChange.of(load(CLUSTER.config()), null))
                            .toString())
                    .contains("table moving.retyped has", "misplaced rows on shard");
        } finally {
            onShards("DELETE FROM retyped WHERE id = 127");
        }
    }

    @Test
    void sighupReloadsAndSigtermDrains() throws IOException {
        ConfigFile config = CLUSTER.config();
        Path file = config.write();
        try (Program proxy = Program.start(Launcher.command("serve", "--config", file.toString()))) {
            proxy.awaitReady(config.listener()::acceptsLogin, Launcher.START_LIMIT);
            try (Client busy = new Client(config.listener(), "moving");
                    Client idle = new Client(config.listener(), "moving")) {
                Files.writeString(file, "users: [");
                hangUp(proxy, "Reload refused");
                Files.writeString(
                        file,
                        Files.readString(config.set("users.late.password", "late-secret")
                                .set("log.format", "json")
                                .write()));
                hangUp(proxy, "\"formattedMessage\":\"Reloaded");
                assertThat(config.listener().as("late", "late-secret").acceptsLogin())
                        .isTrue();
                assertThat(idle.outcome("SELECT 'private-literal' FROM absent")).isEqualTo(1146);

                busy.run("BEGIN", "INSERT INTO vacant VALUES (1, 0)");
                proxy.handle().destroy();
                assertThat(Polling.until(() -> catchThrowable(() -> idle.run("SELECT 1")) != null, SOON))
                        .isTrue();
                assertThat(config.listener().acceptsLogin()).isFalse();
                busy.run("INSERT INTO vacant VALUES (4, 0)", "COMMIT");

                assertThat(proxy.awaitExit(Duration.ofSeconds(15)).text())
                        .contains("Stopped")
                        .doesNotContain("late-secret", "private-literal");
                assertThat(CLUSTER.shardsWithRows("moving", "SELECT 1 FROM vacant"))
                        .hasSize(2);
            }
        } finally {
            onShards("DELETE FROM vacant");
        }
    }

    private static void hangUp(Program proxy, String answer) {
        Program.signal(proxy.handle().pid(), "HUP");
        proxy.awaitReady(() -> proxy.output().contains(answer), SOON);
    }

    private static void onShards(String sql) {
        CLUSTER.shards("moving").forEach(shard -> shard.execute(sql));
    }

    private static Map<String, Object> placedBy(String column) {
        return Map.of("column_vindexes", List.of(Map.of("column", column, "name", "by_id")));
    }

    private static ConfigFile withRanges(String keyspace, String... ranges) {
        ConfigFile config = CLUSTER.config().set("keyspaces." + keyspace + ".shards", new LinkedHashMap<>());
        for (int index = 0; index < ranges.length; index++) {
            var shard = CLUSTER.shards(keyspace).get(index);
            config.addShard(keyspace, ranges[index], shard.server().endpoint(), shard.database());
        }
        return config;
    }

    private static Config load(ConfigFile config) {
        return Config.load(config.write());
    }
}
