package io.shardgate.integration.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Program;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.placement.PlacementCheck;
import io.shardgate.proxy.config.Config;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class BinaryLabelTest {
    private static final List<String> TABLES = List.of(
            "CREATE TABLE state (id ENUM('w', 'x', 'y', 'é') NOT NULL PRIMARY KEY, n INT) CHARSET = binary",
            "CREATE TABLE flags (id SET('x', 'y') CHARACTER SET binary NOT NULL, code ENUM('a', 'b', 'c') CHARACTER SET binary UNIQUE)",
            "INSERT INTO state VALUES ('w', 1), ('x', 2), ('y', 3), ('é', 4)",
            "INSERT INTO flags VALUES ('x', 'a'), ('y,x', 'b')");

    @RegisterExtension
    static final Cluster CLUSTER =
            Cluster.of(Keyspace.sharded("labelled", 4, """
                    sharded: true
                    vindexes: {by_id: {type: xxhash}}
                    tables:
                      state: {column_vindexes: [{column: id, name: by_id}]}
                      flags: {column_vindexes: [{column: id, name: by_id}]}
                    """).with(TABLES.toArray(String[]::new)));

    @Test
    void binaryEnumsAndSetsAreKeys(Twin twin) {
        for (String label : List.of("'x'", "'X'", "'é'", "2", "0x79")) {
            twin.assertSame("SELECT * FROM state WHERE id = " + label);
        }
        twin.assertSame("SELECT * FROM flags WHERE id = 'x,y'");
        twin.assertSameError("INSERT INTO flags VALUES ('y', 'a')", 1062);
        twin.assertSame("UPDATE flags SET id = 'y' WHERE code = 'a'");
        twin.assertSame("SELECT * FROM flags f JOIN state s ON f.id = s.id");
        assertThat(PlacementCheck.run(
                        TopologyChange.of(Config.load(CLUSTER.config().write()), null)))
                .allMatch(finding -> finding.severity() == Finding.Severity.OK);
    }

    @Test
    void initReadsThem(@TempDir Path out) {
        Endpoint source = CLUSTER.reference();
        ProcessBuilder init = new ProcessBuilder(Launcher.command(
                "init", "--from", source.user() + "@" + source.address() + "/labelled", "--out", out.toString()));
        init.environment().put("SOURCE_PASSWORD", source.password());
        try (Program program = Program.start(init)) {
            assertThat(program.awaitExit(Launcher.START_LIMIT).successText()).doesNotContain("Exception");
        }
        assertThat(out.resolve("schema.sql")).content().contains("state");
    }
}
