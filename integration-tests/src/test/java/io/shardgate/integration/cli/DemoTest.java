package io.shardgate.integration.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.MysqlClient;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DemoTest {
    @ParameterizedTest
    @ValueSource(strings = {"TERM", "INT"})
    void servesTheShopUntilASignalAndLeavesNothingBehind(String signal, @TempDir Path temporary) {
        Endpoint shop = new Endpoint(Endpoint.LOOPBACK, Endpoint.freePort(), "demo", "demo");
        try (Program demo = start(shop.port(), temporary)) {
            demo.awaitReady(shop::acceptsLogin, Launcher.START_LIMIT);
            List<String> itemsAtFirst = shop.column("shop", "SELECT COUNT(*) FROM order_items");
            demo.awaitReady(() -> demo.output().contains("mysql -"), Launcher.START_LIMIT);
            assertThat(shop.column("shop", "SELECT COUNT(*) FROM order_items")).isEqualTo(itemsAtFirst);
            List<ProcessHandle> servers = demo.handle().descendants().toList();

            assertThat(servers).isNotEmpty();
            assertThat(shop.column("shop", "SHOW VITESS_SHARDS")).hasSizeGreaterThan(1);
            assertThat(shop.column("shop", "SELECT COUNT(*) FROM orders")).doesNotContain("0");
            assertThat(suggestedQueries(demo.output()))
                    .isNotEmpty()
                    .allSatisfy(sql -> assertThat(MysqlClient.run(shop, sql, "--database=shop")
                                    .successText())
                            .isNotBlank());

            Program.signal(demo.handle().pid(), signal);
            demo.awaitExit(Duration.ofSeconds(30));
            assertThat(servers).noneMatch(ProcessHandle::isAlive);
            assertThat(temporary).isEmptyDirectory();
        }
    }

    @Test
    void aSignalDuringStartUpLeavesNothingBehind(@TempDir Path temporary) {
        try (Program demo = start(Endpoint.freePort(), temporary)) {
            demo.awaitReady(
                    () -> demo.handle().descendants().anyMatch(process -> isServerIn(temporary, process)),
                    Launcher.START_LIMIT);

            demo.handle().destroy();
            demo.awaitExit(Duration.ofSeconds(30));
            assertThat(ProcessHandle.allProcesses()).noneMatch(process -> isServerIn(temporary, process));
            assertThat(temporary).isEmptyDirectory();
        }
    }

    private static Program start(int port, Path temporary) {
        ProcessBuilder builder = new ProcessBuilder(Launcher.command("demo", "--port", String.valueOf(port)));
        builder.environment().put("JAVA_OPTS", "-Djava.io.tmpdir=" + temporary);
        return Program.start(builder);
    }

    private static boolean isServerIn(Path directory, ProcessHandle process) {
        return process.info().commandLine().orElse("").contains("--datadir=" + directory);
    }

    private static List<String> suggestedQueries(String output) {
        return output.lines()
                .map(String::strip)
                .filter(line -> line.matches("(SELECT|VEXPLAIN|SHOW) .*;"))
                .toList();
    }
}
