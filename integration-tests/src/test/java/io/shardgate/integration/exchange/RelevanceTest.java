package io.shardgate.integration.exchange;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** MATCH on tables whose rows move. */
class RelevanceTest {
    private static final String DEFINITION = " (id INT PRIMARY KEY, hits INT, body TEXT, FULLTEXT (body))";
    private static final String ROWS =
            " VALUES (1, 0, 'tulip'), (2, 0, 'tulip tulip'), (3, 0, 'maple'), (4, 0, NULL), (5, 0, 'birch')";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("texts", 4, """
        sharded: true
        vindexes: {by_id: {type: xxhash}}
        tables:
          link: {column_vindexes: [{column: id, name: by_id}]}
          spread: {column_vindexes: [{column: id, name: by_id}]}
          copied: {type: reference}
          keyless: {type: reference}
        """)
            .with(
                    "CREATE TABLE link (id INT PRIMARY KEY, page INT, word VARCHAR(9))",
                    "INSERT INTO link VALUES (1, 2, 'tulip'), (2, 3, 'x'), (3, 99, 'y'), (4, 1, 'z'), (5, 4, 'z')",
                    "CREATE TABLE whole" + DEFINITION,
                    "INSERT INTO whole" + ROWS,
                    "CREATE TABLE keyless" + DEFINITION.replace(" PRIMARY KEY", ""),
                    "INSERT INTO keyless" + ROWS + ", (1, 0, 'tulip')",
                    "CREATE TABLE copied" + DEFINITION,
                    "INSERT INTO copied" + ROWS,
                    "CREATE TABLE spread" + DEFINITION,
                    "INSERT INTO spread" + ROWS,
                    "CREATE VIEW shown AS SELECT * FROM whole"));

    /** Scores follow InnoDB's estimate of a table's rows, so the statements show only their order and ratios. */
    private static String on(String table, String sql) {
        return sql.replace("$T", table + " t")
                .replace("$M", "MATCH(body) AGAINST('tulip')")
                .replace("$B", "MATCH(body) AGAINST('+tulip' IN BOOLEAN MODE)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT t.id FROM link JOIN $T ON t.id = page ORDER BY $M DESC LIMIT 1",
                "SELECT link.id, ROUND($M / MAX($M) OVER (), 3) AS share FROM link LEFT JOIN $T ON t.id = page ORDER BY 1",
                "SELECT link.id, t.id FROM link LEFT JOIN $T ON t.id = page AND NOT $M ORDER BY 1",
                "SELECT *, $M > 0 FROM link JOIN $T ON t.id = page WHERE $M ORDER BY 1",
                "SELECT t.id, body FROM link JOIN $T ON t.id = page HAVING $M ORDER BY 1",
                "SELECT word FROM link JOIN $T ON t.id = page GROUP BY word HAVING SUM($M) > 0 ORDER BY 1",
                "SELECT id, (SELECT $M > 0 FROM $T WHERE t.id = page) AS found FROM link ORDER BY 1",
                "SELECT id FROM $T WHERE MATCH(body) AGAINST((SELECT MIN(word) FROM link)) ORDER BY 1",
                "SELECT *, $M > 0 FROM link JOIN (SELECT id, body FROM $T) d (page, body) USING (page) ORDER BY 1"
            })
    void relevanceIsTheTablesOwn(String sql, Twin twin) {
        for (String table : new String[] {"whole", "copied", "shown"}) {
            // A column's claimed table and integer width follow MySQL's plan, so only the rows count.
            twin.assertSameRows(on(table, sql));
        }
    }

    @Test
    void aSearchGivesItsBestRowsFirst(Twin twin) {
        for (String table : new String[] {"whole", "copied", "shown"}) {
            twin.assertSameOrdered(on(table, "SELECT t.id FROM $T LEFT JOIN link ON link.id = t.id + 1 WHERE $M"));
            twin.assertSameOrdered(
                    on(table, "SELECT t.id FROM $T STRAIGHT_JOIN link ON link.id = t.id WHERE $M LIMIT 1"));
        }
    }

    @Test
    void theWordsMayBeAParameter(Twin twin) {
        twin.assertSame(Sql.prepared(
                "SELECT t.id FROM link JOIN shown t ON t.id = page WHERE link.id < ? ORDER BY MATCH(body) AGAINST(?) DESC LIMIT 1",
                9,
                "maple"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT link.id FROM link JOIN $T ON t.id = page WHERE $B OR link.id = 2",
                "SELECT link.id, t.id FROM $T LEFT JOIN link ON t.id = page AND $B",
                "SELECT link.id FROM link JOIN (SELECT * FROM $T) d ON d.id = page WHERE $B"
            })
    void aBooleanFilterOnAShardedTableNeedNotStandAlone(String sql, Twin twin) {
        twin.assertSame(on("spread", sql));
    }

    @Test
    void relevanceOnAShardedTableIsStillRefusedThroughADerivedTable(Twin twin) {
        twin.assertRefused(
                on("spread", "SELECT $B FROM link JOIN (SELECT * FROM $T) d ON d.id = page"), "full-text relevance");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE link JOIN $T ON t.id = page SET word = $M > 0",
                "UPDATE link JOIN $T ON t.id = page SET hits = $M > 0",
                "UPDATE link JOIN $T ON t.id = page SET hits = 7 WHERE $B OR link.id = 2"
            })
    void writesSearchToo(String sql, Twin twin) {
        for (String table : new String[] {"whole", "copied", "keyless"}) {
            twin.assertAllSame("BEGIN", on(table, sql), "SELECT * FROM link", "SELECT * FROM " + table, "ROLLBACK");
        }
    }
}
