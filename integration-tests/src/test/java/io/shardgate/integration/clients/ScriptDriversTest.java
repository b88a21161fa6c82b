package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs one script of each driver on plain MySQL and on the proxy, which must print the same. */
@Tag("installed")
class ScriptDriversTest {
    private static final Path SCRIPTS = Path.of("src/test/resources/clients");
    private static final Path NODE_MODULES =
            Path.of(System.getProperty("user.home"), ".cache/shardgate/node/node_modules");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("scripted", "parcel"));

    @ParameterizedTest
    @CsvSource({"node, mysql2.js", "/usr/bin/python3, with_pymysql.py"})
    void printsWhatItPrintsOnMysql(String interpreter, String script) {
        String expected = run(interpreter, script, CLUSTER.reference());

        assertThat(expected).contains("Zürich", "1062").endsWith("done\n");
        assertThat(run(interpreter, script, CLUSTER.proxy())).isEqualTo(expected);
    }

    private static String run(String interpreter, String script, Endpoint endpoint) {
        ProcessBuilder builder = new ProcessBuilder(
                interpreter,
                SCRIPTS.resolve(script).toString(),
                endpoint.host(),
                Integer.toString(endpoint.port()),
                endpoint.user());
        builder.environment()
                .putAll(Map.of(
                        "NODE_PATH", NODE_MODULES.toString(), "PASSWORD", endpoint.password(), "PYTHONUTF8", "1"));
        try (Program program = Program.start(builder)) {
            return program.awaitExit(Duration.ofMinutes(1)).successText();
        }
    }
}
