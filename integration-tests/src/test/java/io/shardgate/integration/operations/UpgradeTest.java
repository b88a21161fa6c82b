package io.shardgate.integration.operations;

import static io.shardgate.integration.operations.Ledger.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.SharedServers;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.support.time.Parallel;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts from what the last release left behind: a proxy had died in the middle of two commits. */
class UpgradeTest {
    private static final String BALANCES = "SELECT CONCAT(id, ' ', balance) FROM account WHERE id < 10 ORDER BY id";
    private static final String VSCHEMA = """
            sharded: true
            vindexes:
              by_id: {type: hash}
              by_code: {type: lookup_unique, owner: account, params: {table: codes, from: code, to: ksid}}
            tables:
              account: {column_vindexes: [{column: id, name: by_id}, {column: code, name: by_code}]}
              codes: {column_vindexes: [{column: code, name: by_id}]}
            """;

    private static List<Endpoint> servers;

    @RegisterExtension
    static final BeforeAllCallback SERVERS = context -> servers = SharedServers.of(context).shardServers().stream()
            .map(MysqlServer::endpoint)
            .toList();

    private final Resources resources = new Resources();

    @BeforeEach
    void restoreTheReleasedState() throws IOException {
        dropDatabases();
        run(servers.get(0), "released-first-server.sql");
        run(servers.get(1), "released-second-server.sql");
    }

    @AfterEach
    void stop() {
        resources.close();
        dropDatabases();
    }

    @Test
    void twoProxiesThatStartAtOnceFormOneClusterAndKeepEverything() {
        assertThatThrownBy(() ->
                        Ledger.start(config(servers).set("keyspaces.released.vschema.vindexes.by_id.type", "xxhash")))
                .hasMessageContaining("strand rows");

        List<ConfigFile> configs = List.of(config(servers), config(servers));
        Parallel.map(configs, config -> resources.add(Ledger.start(config)));

        assertOneClusterOf(2);
        configs.forEach(UpgradeTest::assertWhole);
    }

    @ParameterizedTest(name = "server {0}")
    @ValueSource(ints = {0, 1})
    void aServerThatIsDownAtTheFirstStartCatchesUp(int down) throws IOException {
        FlakyLink link = resources.add(new FlakyLink(servers.get(down)));
        link.refuseNew(true);
        List<Endpoint> addresses = new ArrayList<>(servers);
        addresses.set(down, link.endpoint());
        ConfigFile config = config(addresses);
        resources.add(Ledger.start(config));
        if (down == 1) {
            assertThat(config.listener().column("released", "SELECT id FROM account WHERE id = 2"))
                    .containsExactly("2");
        }

        link.refuseNew(false);

        assertOneClusterOf(1);
        assertWhole(config);
    }

    private static void assertOneClusterOf(int members) {
        soon(() -> {
            List<String> versions =
                    servers.getFirst().column("_shardgate", "SELECT CONCAT(cluster_id, ' ', version) FROM topologies");
            assertThat(versions).singleElement().asString().endsWith(" 1");
            assertThat(servers.get(1).column("_shardgate", "SELECT CONCAT(cluster_id, ' ', version) FROM topologies"))
                    .isEqualTo(versions);
            assertThat(servers.getFirst()
                            .column("_shardgate", "SELECT id FROM members JOIN topologies USING (cluster_id)"))
                    .hasSize(members);
        });
    }

    private static void assertWhole(ConfigFile config) {
        soon(() -> {
            assertThat(servers.get(1).column("", "XA RECOVER")).isEmpty();
            assertThat(config.listener().column("released", BALANCES))
                    .containsExactly("1 90", "2 100", "4 110", "6 100");
        });
        try (Client client = new Client(config.listener(), "released")) {
            String byCode = "SELECT id FROM account WHERE code = 4";
            assertThat(client.number(byCode)).isEqualTo(1);
            soon(() -> assertThat(client.rows("VEXPLAIN QUERIES " + byCode).toString())
                    .contains("codes"));
            client.run("INSERT INTO account (code) VALUES (" + config.listener().port() + ")");
            assertThat(client.number("SELECT LAST_INSERT_ID()")).isGreaterThanOrEqualTo(500);
        }
    }

    private static ConfigFile config(List<Endpoint> primaries) {
        ConfigFile config = new ConfigFile(servers.getFirst());
        config.setVschema("released", VSCHEMA);
        config.addShard("released", "-80", primaries.get(0), "released_0");
        config.addShard("released", "80-", primaries.get(1), "released_1");
        return config;
    }

    private static void run(Endpoint server, String script) throws IOException {
        try (InputStream text = UpgradeTest.class.getResourceAsStream(script)) {
            server.execute("", new String(text.readAllBytes(), UTF_8).strip().split(";"));
        }
    }

    private static void dropDatabases() {
        servers.forEach(server -> server.execute(
                "",
                "SET lock_wait_timeout = 20",
                "DROP DATABASE IF EXISTS released_0",
                "DROP DATABASE IF EXISTS released_1",
                "DROP DATABASE IF EXISTS _shardgate"));
    }
}
