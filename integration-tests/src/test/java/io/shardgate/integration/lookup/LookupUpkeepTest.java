package io.shardgate.integration.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LookupUpkeepTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("kept", 4, """
                    sharded: true
                    vindexes:
                      by_id: {type: hash}
                      serial: {type: lookup_unique, owner: device, params: {table: serials, from: serial, to: ksid, autocommit: "true"}}
                      tag: {type: lookup_hash, owner: label, params: {table: tags, from: tag, to: owner}}
                    tables:
                      device: {column_vindexes: [{column: id, name: by_id}, {column: serial, name: serial}]}
                      repair: {column_vindexes: [{column: serial, name: serial}]}
                      label: {column_vindexes: [{column: owner, name: by_id}, {column: tag, name: tag}]}
                      serials: {column_vindexes: [{column: serial, name: by_id}]}
                      tags: {column_vindexes: [{column: tag, name: by_id}]}
                    """)
            .with(
                    "CREATE TABLE device (id INT PRIMARY KEY, serial INT, UNIQUE KEY one_serial (serial))",
                    "CREATE TABLE repair (serial INT, cost INT, KEY (serial))",
                    "CREATE TABLE label (id INT PRIMARY KEY, owner INT NOT NULL, tag INT, uses INT)",
                    "CREATE TABLE serials (serial SMALLINT PRIMARY KEY, ksid VARBINARY(8))",
                    "CREATE TABLE tags (id INT AUTO_INCREMENT PRIMARY KEY, tag INT, owner BIGINT UNSIGNED)"));

    @BeforeEach
    void fill(Twin twin) {
        twin.assertAllSame(
                "TRUNCATE repair",
                "TRUNCATE device",
                "TRUNCATE label",
                "INSERT INTO device VALUES (1, 10), (4, 40), (5, NULL)");
    }

    private static List<String> serials(Twin twin) {
        return twin.ask("SELECT serial FROM serials ORDER BY 1").column(0);
    }

    @Test
    void followsEveryWriteAndItsRollback(Twin twin) {
        twin.assertAllSame(
                "UPDATE device SET serial = 11 WHERE serial = 10",
                "UPDATE device SET serial = 50 WHERE id = 5",
                "DELETE FROM device WHERE id = 4");
        twin.assertAllSame(
                "BEGIN", "INSERT INTO device VALUES (6, 60)", "DELETE FROM device WHERE serial = 11", "ROLLBACK");
        assertThat(serials(twin)).containsExactly("11", "50");
        twin.assertAllSame(
                "REPLACE INTO device VALUES (3, 11)", "SELECT * FROM device WHERE serial = 11", "TRUNCATE device");
        assertThat(serials(twin)).isEmpty();
    }

    @Test
    void aDuplicateNamesTheOwnersKey(Twin twin) {
        assertThat(twin.assertSameError("INSERT INTO device VALUES (7, 70), (3, 10)", 1062)
                        .message())
                .isEqualTo("Duplicate entry '10' for key 'device.one_serial'");
        assertThat(serials(twin)).containsExactly("10", "40");
    }

    @Test
    void repairsAnOrphanAndToleratesAMissingEntry(Twin twin) {
        twin.ask("INSERT INTO serials VALUES (77, X'166b40b44aba4bd6')").ok();
        twin.assertAllSame(
                "SELECT * FROM device WHERE serial = 77",
                "INSERT INTO device VALUES (3, 77)",
                "SELECT * FROM device WHERE serial = 77");
        twin.ask("DELETE FROM serials").ok();
        twin.assertSame("DELETE FROM device");
    }

    @Test
    void keepsAnEntryThatASiblingRowNeeds(Twin twin) {
        twin.assertAllSame(
                "INSERT INTO label VALUES (1, 4, 9, 0), (2, 4, 9, 0), (3, 1, 9, 0)",
                "DELETE FROM label WHERE id = 1",
                "SELECT * FROM label WHERE tag = 9");
        twin.assertSame("DELETE FROM label WHERE id = 2");
        assertThat(twin.ask("SELECT owner FROM tags").column(0)).containsExactly("1");
    }

    @Test
    void keepsAnEntryThatAnotherTableNeeds(Twin twin) {
        twin.assertAllSame(
                "INSERT INTO repair VALUES (40, 5)",
                "DELETE FROM device WHERE id = 4",
                "SELECT * FROM repair WHERE serial = 40");
        assertThat(twin.ask("INSERT INTO device VALUES (3, 40)").failure().number())
                .isEqualTo(1062);
        twin.assertAllSame(
                "DELETE FROM repair", "INSERT INTO device VALUES (3, 40)", "SELECT * FROM device WHERE serial = 40");
    }

    @Test
    void refusesAValueThatTheLookupTableWouldChange(Twin twin) {
        twin.assertSame("SET sql_mode = ''");
        assertThat(twin.ask("INSERT INTO device VALUES (8, 99999)").failure().message())
                .contains("kept.serials", "cannot hold");
        twin.assertSame("SELECT * FROM device");
    }

    @Test
    void stopsRoutingWhenItsTableIsEmptied(Twin twin) {
        twin.assertAllSame("TRUNCATE serials", "SELECT * FROM device WHERE serial = 40");
        twin.assertSameError("INSERT INTO device VALUES (3, 40)", 1062);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM serials",
                "DELETE FROM serials WHERE serial = 40",
                "UPDATE serials SET serial = 41 WHERE serial = 40",
                "REPLACE INTO serials VALUES (40, X'166b40b44aba4bd6')",
                "INSERT INTO serials VALUES (40, '') ON DUPLICATE KEY UPDATE ksid = X'166b40b44aba4bd6'"
            })
    void stopsRoutingWhenAClientChangesItsTable(String sql, Twin twin) {
        // The second round finds the plan cached.
        for (int round = 0; round < 2; round++) {
            fill(twin);
            twin.ask(sql).ok();
            twin.assertSame("SELECT * FROM device WHERE serial = 40");
            twin.assertSameError("INSERT INTO device VALUES (3, 40)", 1062);
        }
    }

    @Test
    void goesOnRoutingWhenAClientTakesNoEntry(Twin twin) {
        twin.ask("DELETE FROM serials WHERE serial = 99").ok();
        twin.ask("INSERT INTO serials VALUES (77, X'166b40b44aba4bd6')").ok();
        assertThat(twin.ask("VEXPLAIN QUERIES SELECT * FROM device WHERE serial = 40")
                        .rows())
                .hasSize(2);
    }

    @Test
    void aTransactionFindsTheNewerRowsThatItHasWritten(Twin twin) {
        twin.assertAllSame("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        CLUSTER.twin("kept")
                .assertAllSame("INSERT INTO device VALUES (3, 30)", "INSERT INTO label VALUES (1, 4, 9, 0)");
        twin.assertAllSame(
                "INSERT INTO repair VALUES (30, 5)",
                "UPDATE label SET uses = 1 WHERE owner = 4",
                "SELECT * FROM repair WHERE serial = 30",
                "SELECT * FROM label WHERE tag = 9",
                "COMMIT");
    }

    @Test
    void aSnapshotKeepsAnOldRowBesideANewOneOfTheSameValue(Twin twin, Twin other) {
        twin.assertSame("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        other.assertAllSame("DELETE FROM device WHERE id IN (1, 4)", "INSERT INTO device VALUES (3, 40)");
        twin.assertSame("INSERT INTO device VALUES (6, 10)");
        assertThat(twin.assertSame("SELECT id FROM device IGNORE INDEX (one_serial) WHERE serial = 10")
                        .column(0))
                .containsExactlyInAnyOrder("1", "6");
        twin.assertSame("ROLLBACK");
    }
}
