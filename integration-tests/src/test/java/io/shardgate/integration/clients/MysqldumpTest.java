package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.MysqlClient;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Program;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MysqldumpTest {
    private static final String[] SHARDED_CONTENT = {
        "CREATE TABLE author (id BIGINT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(30) UNIQUE, photo BLOB, born TIMESTAMP NULL)",
        "CREATE TABLE poem (id BIGINT, line INT, words JSON, PRIMARY KEY (id, line), FOREIGN KEY (id) REFERENCES author (id))",
        "CREATE TABLE history (version INT PRIMARY KEY)",
        "CREATE VIEW prolific AS SELECT name, COUNT(*) AS verses FROM author JOIN poem USING (id) GROUP BY name",
        "INSERT INTO author VALUES (1, 'Ōe', x'00ff27', '2001-02-03 04:05:06'), (3, 'O''Hara', '', NULL), (4, 'a\\\\b', NULL, NULL), (5, 'x;\\ny', NULL, NULL)",
        "INSERT INTO poem VALUES (1, 1, '[1.5, \"é\"]'), (1, 2, NULL), (4, 1, '{}')",
        "INSERT INTO history VALUES (7)"
    };
    private static final String[] PLAIN_CONTENT = {
        "CREATE TABLE note (id INT PRIMARY KEY, size INT)",
        "CREATE TRIGGER sized BEFORE INSERT ON note FOR EACH ROW BEGIN SET NEW.size = NEW.id; SET NEW.size = NEW.size * 2; END",
        "CREATE PROCEDURE notes() BEGIN SELECT * FROM note; END",
        "INSERT INTO note (id) VALUES (1)"
    };

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.hashedById("poetry", "author", "poem").with(SHARDED_CONTENT),
            Keyspace.hashedById("poetry_copy", "author", "poem"),
            Keyspace.unsharded("notes").with(PLAIN_CONTENT));

    @ParameterizedTest
    @ValueSource(strings = {"--opt", "--single-transaction"})
    void dumpsTheProxyIntoMysql(String mode) {
        Program.Exit dump = dump(CLUSTER.proxy(), mode, "poetry");

        MysqlClient.run(CLUSTER.reference(), dump.output(), "poetry_copy").successText();

        assertThat(dump.text()).doesNotContain("poetry_", "mysqldump:");
        assertThat(contentOf(CLUSTER.reference(), "poetry_copy")).isEqualTo(contentOf(CLUSTER.reference(), "poetry"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"--opt", "--single-transaction"})
    void dumpsMysqlIntoTheProxy(String mode) {
        Program.Exit dump = dump(CLUSTER.reference(), mode, "poetry");

        MysqlClient.run(CLUSTER.proxy(), dump.output(), "poetry_copy").successText();

        assertThat(contentOf(CLUSTER.proxy(), "poetry_copy")).isEqualTo(contentOf(CLUSTER.reference(), "poetry"));
        assertThat(CLUSTER.shardsWithRows("poetry_copy", "SELECT 1 FROM author"))
                .hasSizeGreaterThan(2);
    }

    @Test
    void restoresTriggersAndRoutinesOverThemselves(Twin twin) {
        Program.Exit dump = dump(CLUSTER.proxy(), "--routines", "--events", "--databases", "notes");

        MysqlClient.run(CLUSTER.proxy(), dump.output()).successText();

        assertThat(dump.text()).contains("TRIGGER `sized`", "PROCEDURE `notes`").doesNotContain("notes_");
        twin.assertAllSame("INSERT INTO notes.note (id) VALUES (21)", "CALL notes.notes()");
    }

    @Test
    void itsSiblingsWorkToo() {
        assertThat(MysqlClient.runTool("mysqlcheck", CLUSTER.proxy(), "poetry").successText())
                .containsPattern("poetry.author +OK");
        assertThat(MysqlClient.runTool("mysqlshow", CLUSTER.proxy(), "poetry").successText())
                .contains("| prolific");
        assertThat(MysqlClient.runTool("mysqladmin", CLUSTER.proxy(), "processlist")
                        .successText())
                .containsIgnoringCase("show processlist");
    }

    private static Program.Exit dump(Endpoint source, String... options) {
        Program.Exit dump = MysqlClient.runTool("mysqldump", source, options);
        assertThat(dump.successText()).contains("Dump completed");
        return dump;
    }

    private static String contentOf(Endpoint endpoint, String database) {
        String script = """
                SELECT id, name, HEX(photo), born FROM author ORDER BY id;
                SELECT * FROM poem ORDER BY id, line;
                SELECT * FROM history;
                SELECT * FROM prolific ORDER BY name;
                SHOW CREATE TABLE author;
                SHOW CREATE TABLE poem;
                """;
        return MysqlClient.run(endpoint, script, database).successText();
    }
}
