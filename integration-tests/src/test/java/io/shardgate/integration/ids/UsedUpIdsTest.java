package io.shardgate.integration.ids;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.proxy.cluster.ids.IdCounters;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each statement leaves the counter where MySQL does, which the id of the next row shows. */
class UsedUpIdsTest {
    private static final Pattern ABOVE = Pattern.compile("#(\\d+)");
    private static final String COLUMNS =
            "AUTO_INCREMENT PRIMARY KEY, k INT UNIQUE, v TINYINT NOT NULL CHECK (v <> 13))";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("used", 4, """
                    sharded: true
                    vindexes: {by_hash: {type: xxhash}}
                    tables:
                      by_id: &by_id {column_vindexes: [{column: id, name: by_hash}]}
                      keyless: *by_id
                      first_name: *by_id
                      second_name: *by_id
                      by_key: &by_key {column_vindexes: [{column: k, name: by_hash}]}
                      small: *by_key
                      copied: {type: reference}
                      source: *by_id
                    """)
            .with(
                    "CREATE TABLE by_id (id INT " + COLUMNS,
                    "CREATE TABLE by_key (id INT " + COLUMNS,
                    "CREATE TABLE copied (id INT " + COLUMNS,
                    "CREATE TABLE keyless (id INT AUTO_INCREMENT PRIMARY KEY, v TINYINT NOT NULL)",
                    "CREATE TABLE source (id INT PRIMARY KEY)",
                    "INSERT INTO source VALUES (1), (2), (3), (4), (5)"));

    /** Each begins with one row, whose k is 1. {@code #n} is the id that lies so far above that row's. */
    private static final List<String> STATEMENTS = List.of(
            "INSERT INTO $t VALUES (NULL, 2, NULL)",
            "INSERT INTO $t VALUES (NULL, 2, 13)",
            "INSERT INTO $t (k) VALUES (2)",
            "INSERT INTO $t VALUES (NULL, 1, 0)",
            "INSERT INTO $t VALUES (#9, 1, 0)",
            "INSERT INTO $t VALUES (NULL, 2, NULL), (NULL, 3, 0), (NULL, 4, 0), (NULL, 5, 0)",
            "INSERT INTO $t VALUES (NULL, 2, 0), (NULL, 3, NULL), (NULL, 4, 0), (NULL, 5, 0)",
            "INSERT INTO $t VALUES (#3, 2, 0), (#6, 3, 300), (#9, 4, 0)",
            "INSERT INTO $t VALUES (#3, 2, 0), (#0, 3, 0), (#9, 4, 0)",
            "INSERT INTO $t VALUES (#3, 1 + 1, 0), (#6, 1, 0), (NULL, 4, 0)",
            "INSERT INTO $t VALUES (NULL, 1 + 1, 0), (NULL, 3, 13), (NULL, 4, 0)",
            "INSERT INTO $t VALUES (NULL, 2, 0), (#20, 3, 0), (0, 4, 0), (-5, 5, 0), (NULL, 6, 0), (-6, 7, 0)",
            "INSERT IGNORE INTO $t VALUES (NULL, 2, 0), (NULL, 1, 0), (#20, 3, 0), (NULL, 4, 0), (#40, 1, 0)",
            "INSERT IGNORE INTO $t VALUES (NULL, 2, 0), (NULL, 3, 13), (NULL, 4, 0)",
            "INSERT IGNORE INTO $t VALUES (#9, 1, 0)",
            "REPLACE INTO $t VALUES (NULL, 1, 0), (#20, 3, 0), (NULL, 4, 0)",
            "INSERT INTO $t VALUES (NULL, 2, 0), (#20, 1, 0), (NULL, 4, 0) ON DUPLICATE KEY UPDATE v = 1",
            "INSERT INTO $t VALUES (NULL, 1, 0) ON DUPLICATE KEY UPDATE v = 300",
            "INSERT INTO $t (k, v) SELECT id + 1, 0 FROM source ORDER BY id",
            "INSERT INTO $t (k, v) SELECT id + 1, id * 50 FROM source ORDER BY id",
            "INSERT INTO $t (k, v) SELECT 3 - id, 0 FROM source ORDER BY id",
            "INSERT IGNORE INTO $t (k, v) SELECT id, 0 FROM source ORDER BY id",
            "UPDATE $t SET id = #30");

    private static void run(Twin twin, String table, List<String> statements) {
        for (String statement : statements) {
            twin.assertSame("DELETE FROM " + table);
            long id = twin.assertSame("INSERT INTO " + table + " (k, v) VALUES (1, 0)")
                    .ok()
                    .insertId();
            twin.assertSameOutcome(Sql.text(ABOVE.matcher(statement.replace("$t", table))
                    .replaceAll(above -> Long.toString(id + Long.parseLong(above.group(1))))));
            twin.assertAllSame("INSERT INTO " + table + " (k, v) VALUES (99, 0)", "SELECT * FROM " + table);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"by_id", "by_key", "copied"})
    void afterEachKindOfStatement(String table, Twin twin) {
        run(twin, table, STATEMENTS);
    }

    @Test
    void withIncrementAndOffset(Twin twin) {
        twin.assertSame("SET auto_increment_increment = 5, auto_increment_offset = 2");
        run(twin, "by_key", STATEMENTS);
    }

    @Test
    void ddlThatKeepsTheRowsKeepsTheGaps(Twin twin) {
        String create = "CREATE TABLE IF NOT EXISTS first_name (id INT AUTO_INCREMENT PRIMARY KEY, v INT)";
        String leavesGap = "INSERT INTO first_name (v) SELECT id FROM source";
        twin.assertAllSame(
                create,
                leavesGap,
                create,
                leavesGap,
                "RENAME TABLE first_name TO second_name",
                "INSERT INTO second_name (v) VALUES (0)");
    }

    @Test
    void rowsThatOnlyAShardAcceptedDoNotCountLater(Twin twin) throws InterruptedException {
        twin.assertSameError("INSERT INTO keyless (v) VALUES (NULL), (1), (2), (3), (4), (5), (6), (7)", 1048);
        Thread.sleep(IdCounters.LEASE);
        twin.assertSame("INSERT INTO keyless (v) VALUES (1)");
        twin.assertSameError(Sql.prepared("INSERT INTO keyless (v) VALUES (?)", 300), 1264);
        twin.assertSame(Sql.prepared("INSERT INTO keyless (v) VALUES (?)", 1));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO small VALUES (126, 1, 0), (0, 2, 0)",
                "INSERT INTO small VALUES (126, 1, 0), (0, 2, 0), (0, 3, 0)",
                "INSERT INTO small VALUES (124, 1, 0); INSERT INTO small (k, v) VALUES (2, 0)",
                "INSERT INTO small VALUES (127, 1, 0); DELETE FROM small",
                "INSERT INTO small VALUES (127, 1, 0); REPLACE INTO small (k, v) VALUES (4, 0)",
                "SET auto_increment_increment = 10; INSERT INTO small VALUES (125, 1, 0)"
            })
    void atTheTopOfTheType(String statements, Twin twin) {
        twin.assertAllSame("DROP TABLE IF EXISTS small", "CREATE TABLE small (id TINYINT " + COLUMNS);
        for (String statement : statements.split("; ")) {
            twin.assertSameOutcome(Sql.text(statement));
        }
        for (int k = 10; k < 13; k++) {
            twin.assertSameOutcome(Sql.text("INSERT INTO small (k, v) VALUES (" + k + ", 0)"));
        }
        twin.assertSame("SELECT * FROM small");
    }
}
