package io.shardgate.integration.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.TemporaryFiles;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckAndServeTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("checked", "thing")
            .with("CREATE TABLE thing (id INT PRIMARY KEY)", "INSERT INTO thing VALUES (1), (4)"));

    @Test
    void checkPassesASoundConfig() {
        assertThat(run("check", CLUSTER.config().write()).successText()).contains("MySQL 8.4");
    }

    @ParameterizedTest
    @ValueSource(strings = {"check", "serve"})
    void aMistakeIsReportedWithFileLineAndFix(String command) {
        Path file =
                TemporaryFiles.write(".yaml", """
                users: {app: {password: secret}}
                backend: {user: shardgate, password: secret}
                lisen: 127.0.0.1:15306
                keyspaces:
                  shop:
                    vschema: {sharded: false}
                    shards: {0: {primary: "%s", database: shop}}
                """.formatted(CLUSTER.reference().address()));

        assertThat(failure(command, file)).contains(file.getFileName() + ":3", "lisen", "listen");
    }

    @Test
    void checkNamesAGapBetweenShards() {
        ConfigFile config = CLUSTER.config();
        config.setVschema("gappy", "sharded: true");
        config.addShard("gappy", "-40", CLUSTER.reference(), "gappy_0");
        config.addShard("gappy", "80-", CLUSTER.reference(), "gappy_1");

        assertThat(failure("check", config.write())).contains("40-80");
    }

    @Test
    void checkNamesAServerThatIsDown() {
        String down = Endpoint.LOOPBACK + ":" + Endpoint.freePort();
        ConfigFile config = CLUSTER.config().set("keyspaces.checked.shards.c0-.primary", down);

        assertThat(failure("check", config.write())).contains(down);
    }

    @Test
    void checkReportsAWrongPasswordWithoutShowingIt() {
        ConfigFile config = CLUSTER.config().set("backend.password", "mistyped-secret");

        assertThat(failure("check", config.write())).contains("Access denied").doesNotContain("mistyped-secret");
    }

    @Test
    void checkNamesMissingPrivileges() {
        onShardServers("CREATE USER reader IDENTIFIED BY 'reader-secret'", "GRANT SELECT ON *.* TO reader");
        try {
            ConfigFile config = CLUSTER.config().set("backend.user", "reader").set("backend.password", "reader-secret");

            assertThat(failure("check", config.write())).contains("GRANT INSERT", "checked_3");
        } finally {
            onShardServers("DROP USER reader");
        }
    }

    @Test
    void checkNamesGlobalSettingsThatWouldMisleadTheProxy() {
        try (MysqlServer server = Servers.start()) {
            ConfigFile config = new ConfigFile(server.endpoint());
            config.setVschema("odd", "sharded: false");
            config.addShard("odd", "-", server.endpoint(), "odd");
            server.endpoint().execute("", "SET GLOBAL init_connect = 'SET time_zone = ''+01:00'''");
            assertThat(run("check", config.write()).successText()).contains("has an init_connect");

            server.endpoint().execute("", "SET GLOBAL init_connect = '', GLOBAL sql_select_limit = 1000");
            assertThat(run("check", config.write()).successText()).contains("no shard holds a misplaced row");
        }
    }

    @Test
    void serveRunsUntilSigterm() {
        ConfigFile config = CLUSTER.config();
        Program proxy = CLUSTER.launchProxy(config);
        assertThat(config.listener().column("checked", "SELECT id FROM thing ORDER BY id"))
                .containsExactly("1", "4");
        assertThat(proxy.handle().descendants())
                .as("the launcher has become the JVM")
                .isEmpty();

        proxy.handle().destroy();

        assertThat(proxy.awaitExit(Duration.ofSeconds(30)).text())
                .doesNotContain("Exception", config.listener().password());
        assertThat(config.listener().acceptsLogin()).isFalse();
    }

    @Test
    void serveNamesAPortThatIsTaken() {
        String taken = CLUSTER.proxy().address();

        assertThat(failure("serve", CLUSTER.config().set("listen", taken).write()))
                .contains(taken);
    }

    private static Program.Exit run(String command, Path config) {
        return Program.run(Launcher.command(command, "--config", config.toString()), Launcher.START_LIMIT);
    }

    private static String failure(String command, Path config) {
        Program.Exit exit = run(command, config);
        assertThat(exit.status()).as(exit.text()).isNotZero();
        assertThat(exit.text()).as("a message, not a stack trace").doesNotContain("\tat ");
        return exit.text();
    }

    private static void onShardServers(String... statements) {
        CLUSTER.shardServers().forEach(server -> server.endpoint().execute("", statements));
    }
}
