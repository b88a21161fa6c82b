package io.shardgate.integration.exchange;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DefaultsOfCopiesTest {
    private static final String COLUMNS = """
         (id INT AUTO_INCREMENT PRIMARY KEY, size INT DEFAULT 5, depth INT NOT NULL DEFAULT -6, bare INT, needed INT NOT NULL,
        ratio FLOAT NOT NULL DEFAULT 1.2345678, label VARCHAR(9) DEFAULT 'it''s 😀', mark BINARY(4) DEFAULT 0x6100ff,
        grade ENUM('x', '1', 'é') CHARSET latin1 NOT NULL DEFAULT 'é', flags BIT(9) NOT NULL DEFAULT b'101',
        due TIMESTAMP(2) NOT NULL DEFAULT '2020-01-02 03:04:05.67', made DATETIME DEFAULT CURRENT_TIMESTAMP,
        worked INT DEFAULT (1 + 1), twice INT AS (size * 2))
        """;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("presets", "part", "pick")
            .with(
                    "CREATE TABLE part" + COLUMNS,
                    "CREATE TABLE whole" + COLUMNS,
                    "INSERT INTO part (id, size, needed) VALUES (1, 1, 0), (2, 1, 0), (3, NULL, 0), (4, 2, 0)",
                    "INSERT INTO whole (id, size, needed) VALUES (1, 1, 0), (2, 1, 0)",
                    "CREATE TABLE pick (id INT PRIMARY KEY, part_id INT)",
                    "INSERT INTO pick VALUES (1, 2), (2, 4), (3, 99), (4, 1)",
                    "CREATE VIEW parts AS SELECT id, size, depth FROM part"));

    @ParameterizedTest
    @ValueSource(strings = {"id", "size", "depth", "bare", "ratio", "label", "mark", "grade", "flags", "due", "made"})
    void aCopyHasTheTablesExactDefault(String column, Twin twin) {
        twin.assertSame("SET time_zone = '+03:00'");
        for (String table : new String[] {"part", "whole"}) {
            twin.assertSame(
                    "SELECT pick.id, DEFAULT(t.%s) AS d, DEFAULT(t.%<s) + 0e0 AS n FROM pick LEFT JOIN %s t ON t.id = part_id"
                            .formatted(column, table));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT size, DEFAULT(size), DEFAULT(depth) FROM part GROUP BY size, depth",
                "SELECT DEFAULT(size), DEFAULT(depth) FROM pick LEFT JOIN part ON part.id = part_id AND needed = 1",
                "SELECT DEFAULT(size), DEFAULT(depth) FROM pick JOIN parts ON parts.id = part_id",
                "SELECT DEFAULT(size), DEFAULT(depth) FROM (SELECT DISTINCT size, depth FROM part) d",
                "SELECT DEFAULT(m) FROM (SELECT MAX(depth) AS m FROM part) d",
                "WITH d AS (SELECT id, depth FROM part ORDER BY RAND() LIMIT 9) SELECT DEFAULT(x.depth) FROM d x JOIN d y ON x.id = y.id + 1",
                "SELECT id FROM pick WHERE id + 1 IN (SELECT DEFAULT(size) FROM part)"
            })
    void defaultsAreSeenThroughQueries(String sql, Twin twin) {
        twin.assertSame(sql);
    }

    @Test
    void whatHasNoConstantDefaultIsMysqlsError(Twin twin) {
        for (String table : new String[] {"part", "whole"}) {
            String sql = "SELECT DEFAULT(%s) FROM pick JOIN " + table + " t ON t.id = part_id";
            twin.assertSameError(sql.formatted("needed"), 1364);
            twin.assertSameError(sql.formatted("twice"), 1364);
            twin.assertSameError(sql.formatted("worked"), 3773);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE pick JOIN part ON part.id = part_id SET part_id = DEFAULT(size) * DEFAULT(depth)",
                "INSERT INTO pick SELECT id + 10, DEFAULT(size) FROM part",
                "INSERT INTO pick SELECT id, 0 FROM parts ON DUPLICATE KEY UPDATE part_id = DEFAULT(parts.depth)"
            })
    void writesReadThem(String sql, Twin twin) {
        twin.assertAllSame("BEGIN", sql, "SELECT * FROM pick", "ROLLBACK");
    }
}
