package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.MysqlClient;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.transaction.Client;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TargetAndDirectiveTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.hashedById("aimed", "thing")
                    .with(
                            "CREATE TABLE thing (id INT PRIMARY KEY, size INT)",
                            "INSERT INTO thing VALUES (1, 2), (2, 3), (3, 4), (4, 1)"),
            Keyspace.unsharded("beside").with("CREATE TABLE other (id INT)"));

    @ParameterizedTest
    @ValueSource(strings = {"aimed:c0-", "aimed/C0-", "aimed[c0-]", "aimed[d2]", "aimed:c0-@primary"})
    void aTargetSeesOneShard(String target) {
        try (Client client =
                new Client(CLUSTER.proxy(), "aimed").run("SELECT id FROM thing WHERE id = 1", "USE `" + target + "`")) {
            assertThat(client.rows("SELECT id FROM thing")).containsExactly(List.of("4"));
            assertThat(client.rows("SELECT id FROM thing WHERE id = 1")).isEmpty();
            assertThat(client.value("SELECT DATABASE()")).isEqualTo("aimed");
            assertThat(client.run("USE aimed").number("SELECT COUNT(*) FROM thing"))
                    .isEqualTo(4);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"USE `aimed:c0-`", "USE aimed:c0-"})
    void theMysqlClientKeepsATarget(String use) {
        String script = use + ";\nSELECT DATABASE(), COUNT(*) FROM thing;\nUSE `aimed`;\nSELECT COUNT(*) FROM thing;";

        assertThat(MysqlClient.run(CLUSTER.proxy(), script, "--database=aimed").successText())
                .isEqualToIgnoringWhitespace("aimed 1 4");
    }

    @Test
    void aTargetWritesAndDefinesOnItsShardAlone() {
        try (Client client = new Client(CLUSTER.proxy(), "aimed:c0-")) {
            client.run("INSERT INTO thing VALUES (-1, 0)", "CREATE INDEX by_size ON thing (size)");
            assertThat(CLUSTER.shardsWithRows("aimed", "SELECT 1 FROM thing WHERE id = -1"))
                    .containsExactly("c0-");
            assertThat(CLUSTER.shardsWithRows("aimed", "SHOW INDEX FROM thing WHERE Key_name = 'by_size'"))
                    .containsExactly("c0-");
            client.run("DELETE FROM thing WHERE id = -1", "DROP INDEX by_size ON thing");
            assertThatThrownBy(() -> client.run("SELECT * FROM beside.other"))
                    .hasMessageContaining("targets shard aimed/c0-");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "aimed:-80, '-40, 40-80'",
        "aimed[zz], name one of",
        "aimed@spare, primary or replica",
        "absent:-80, Unknown database"
    })
    void aBadTargetIsExplained(String target, String words) {
        try (Client client = new Client(CLUSTER.proxy(), "aimed")) {
            assertThatThrownBy(() -> client.run("USE `" + target + "`")).hasMessageContaining(words);
            assertThat(client.number("SELECT COUNT(*) FROM thing")).isEqualTo(4);
        }
    }

    @Test
    void withoutReplicasAReplicaReadFails() {
        try (Client client = new Client(CLUSTER.proxy(), "aimed").run("USE `@replica`")) {
            assertThatThrownBy(() -> client.run("SELECT * FROM thing WHERE id = 4"))
                    .hasMessageContaining("aimed/c0- has no healthy replica: none is configured");
        }
    }

    @Test
    void aTimeoutStopsEveryShardAndOnlyItsOwnStatement() {
        try (Client client = new Client(CLUSTER.proxy(), "aimed")) {
            client.run("SELECT SLEEP(0) FROM thing WHERE id = 4");
            assertThat(client.outcome("SELECT /*vt+ QUERY_TIMEOUT_MS=100 */ SLEEP(50) FROM thing WHERE id = 4"))
                    .isEqualTo(3024);
            assertThat(client.outcome("SELECT /*vt+ query_timeout_ms=100 OTHER */ SLEEP(50) FROM thing"))
                    .isEqualTo(3024);
            assertThat(client.outcome("SELECT /*vt+ QUERY_TIMEOUT_MS=100 */ SLEEP(50)"))
                    .isEqualTo(3024);
            assertThat(client.outcome("UPDATE /*vt+ QUERY_TIMEOUT_MS=100 */ thing SET size = SLEEP(50)"))
                    .isEqualTo(3024);
            assertThat(client.value("SELECT SLEEP(0.2) FROM thing WHERE id = 4"))
                    .isEqualTo("0");
            assertThat(client.value("SELECT /*vt+ QUERY_TIMEOUT_MS=30000 */ SUM(size) FROM thing"))
                    .isEqualTo("10");
            assertThat(client.outcome("SELECT /*vt+ QUERY_TIMEOUT_MS=soon */ 1"))
                    .isEqualTo(1210);
            assertThat(client.outcome("SELECT '/*vt+ QUERY_TIMEOUT_MS=soon */' -- /*vt+ QUERY_TIMEOUT_MS=soon */"))
                    .isZero();
        }
    }

    @Test
    void noScatterNeedsAVindexOrTheDirective() {
        try (Client client = new Client(CLUSTER.startProxy(CLUSTER.config().set("no_scatter", true)), "aimed")) {
            assertThat(client.rows("SELECT /*vt+ ALLOW_SCATTER */ id FROM thing"))
                    .hasSize(4);
            for (String sql : List.of(
                    "SELECT id FROM thing",
                    "DELETE FROM thing WHERE size = 9",
                    "SELECT 1 FROM beside.other, thing",
                    "SELECT /*vt+ ALLOW_SCATTER=0 */ id FROM thing")) {
                assertThatThrownBy(() -> client.run(sql))
                        .as(sql)
                        .hasMessageContaining("no vindex narrows [aimed.thing]");
            }
            assertThat(client.rows("SELECT id FROM thing WHERE id IN (1, 3, 4)"))
                    .hasSize(3);
            client.run(
                    "BEGIN",
                    "INSERT INTO thing VALUES (5, 0), (6, 0), (7, 0)",
                    "ROLLBACK",
                    "VEXPLAIN SELECT id FROM thing");
        }
    }

    @Test
    void aShardThatIsDownCanBecomeAWarning() {
        ConfigFile config = CLUSTER.config()
                .set("keyspaces.aimed.shards.c0-.primary", Endpoint.LOOPBACK + ":" + Endpoint.freePort());
        try (Client client = new Client(CLUSTER.startProxy(config), "aimed")) {
            assertThat(client.rows("SELECT /*vt+ SCATTER_ERRORS_AS_WARNINGS */ id FROM thing ORDER BY id"))
                    .containsExactly(List.of("1"), List.of("2"), List.of("3"));
            assertThat(client.rows("SHOW WARNINGS")).singleElement().asString().contains("aimed/c0- are missing");
            assertThat(client.number("SELECT /*vt+ SCATTER_ERRORS_AS_WARNINGS */ COUNT(*) FROM thing"))
                    .isEqualTo(3);
            assertThat(client.outcome("SELECT id FROM thing ORDER BY id")).isNotZero();
            assertThat(client.outcome("SELECT /*vt+ SCATTER_ERRORS_AS_WARNINGS */ absent FROM thing"))
                    .isEqualTo(1054);
        }
    }
}
