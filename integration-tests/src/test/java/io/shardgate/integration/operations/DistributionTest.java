package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs the archive that {@code mvn package} makes. */
@Tag("installed")
class DistributionTest {
    @Test
    void theArchiveServesOutsideTheCheckout(@TempDir Path directory) throws IOException {
        Path links = Files.createDirectory(directory.resolve("links"));
        Program.run(
                        List.of(
                                "sh",
                                "-ec",
                                "tar -xzf \"$0\"/proxy/target/shardgate-*.tar.gz --strip-components=1 -C \"$1\"",
                                Page.checkout().toString(),
                                directory.toString()),
                        Duration.ofMinutes(1))
                .successText();
        String launcher = Files.createSymbolicLink(links.resolve("shardgate"), directory.resolve("shardgate"))
                .toString();
        assertThat(directory.resolve("docs/migration.md")).exists();

        Endpoint shop = new Endpoint(Endpoint.LOOPBACK, Endpoint.freePort(), "demo", "demo");
        try (Program demo = Program.start(
                new ProcessBuilder(launcher, "demo", "--port", "" + shop.port()).directory(links.toFile()))) {
            demo.awaitReady(() -> demo.output().contains("Ctrl-C"), Launcher.START_LIMIT);
            assertThat(shop.column("shop", "SELECT COUNT(*) FROM orders")).doesNotContain("0");
            assertThat(demo.output())
                    .contains("The status page is at http://127.0.0.1:")
                    .doesNotContain("Building");
            demo.handle().destroy();
            demo.awaitExit(Duration.ofSeconds(30));
        }
        try (MysqlServer server = Servers.start()) {
            ConfigFile config = new ConfigFile(server.endpoint());
            config.addShard("plain", "-", server.endpoint(), "plain_0");
            try (Program proxy = Program.start(
                    List.of(launcher, "serve", "--config", config.write().toString()))) {
                proxy.awaitReady(config.listener()::acceptsLogin, Launcher.START_LIMIT);
                assertThat(config.listener().column("plain", "SELECT DATABASE()"))
                        .containsExactly("plain");
            }
        }
    }
}
