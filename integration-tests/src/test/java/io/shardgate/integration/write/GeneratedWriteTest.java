package io.shardgate.integration.write;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kinds of write in which random runs have found a fault. */
class GeneratedWriteTest {
    private static final String COLUMNS = " (id INT PRIMARY KEY, k INT, u INT UNIQUE, s VARCHAR(8))";
    private static final List<String> TABLES = List.of("one", "two", "copied", "far.away");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.sharded("near", 4, """
                    sharded: true
                    vindexes: {by_id: {type: hash}}
                    tables:
                      one: {column_vindexes: [{column: id, name: by_id}]}
                      two: {column_vindexes: [{column: id, name: by_id}]}
                      document: {column_vindexes: [{column: id, name: by_id}]}
                      copied: {type: reference}
                    """)
                            .with(
                                    "CREATE TABLE one" + COLUMNS,
                                    "CREATE TABLE two" + COLUMNS,
                                    "CREATE TABLE copied" + COLUMNS,
                                    "CREATE TABLE document (id INT PRIMARY KEY, body JSON, old CHAR(1) CHARSET utf8mb3)"),
                    Keyspace.unsharded("far").with("CREATE TABLE away" + COLUMNS))
            .withSessionState();

    @BeforeEach
    void fill(Twin twin) {
        for (String table : TABLES) {
            twin.assertAllSame("DELETE FROM " + table, Inserts.numbered(table, 8, id -> id % 3 + ", " + id + ", 'a'"));
        }
    }

    @Test
    void aVariableTakesNullFromATemporaryTable(Twin twin) {
        twin.assertAllSame("CREATE TEMPORARY TABLE scratch (s CHAR(2))", "SET @s = (SELECT MIN(s) FROM scratch)");
        twin.assertSame("SELECT @s, COLLATION(@s)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TEMPORARY TABLE", "TABLE"})
    void aTableFromAQueryCountsTheWarningsOfItsDefinition(String kind, Twin twin) {
        twin.assertAllSame(
                "CREATE " + kind + " warned (s VARCHAR(8) CHARSET utf8mb3) SELECT s FROM one", "DROP TABLE warned");
    }

    private static void assertSameWithTables(Twin twin, String write) {
        twin.assertSame(write);
        TABLES.forEach(table -> twin.assertSame("TABLE " + table));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM one WHERE id IN (SELECT item FROM two, %s)",
                "INSERT INTO far.away (id) SELECT DISTINCT item + 20 FROM two JOIN (SELECT id FROM copied) c USING (id), %s",
                "UPDATE copied JOIN (SELECT item FROM far.away, %s) x ON item = id SET s = 'b'"
            })
    void aWriteReadsJsonTable(String write, Twin twin) {
        assertSameWithTables(
                twin, write.formatted("JSON_TABLE(JSON_ARRAY(k, 5), '$[*]' COLUMNS (item INT PATH '$')) j"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM one WHERE id IN (SELECT a.k FROM far.away a JOIN one USING (id))",
                "UPDATE far.away SET k = (SELECT MAX(k) FROM two WHERE id IN (SELECT id FROM far.away))",
                "DELETE t FROM far.away a JOIN two t USING (id) WHERE EXISTS (SELECT 1 FROM two WHERE id = a.k)",
                "UPDATE copied SET k = 0 WHERE k IN (SELECT id FROM copied x)",
                "INSERT INTO copied (id) VALUES ((SELECT MAX(id) + 1 FROM copied JOIN far.away USING (id)))"
            })
    void aSubqueryMayNotReadTheWrittenTable(String write, Twin twin) {
        twin.assertSameError(write, 1093);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM one WHERE id IN (SELECT k FROM (SELECT a.k FROM far.away a JOIN one USING (id)) x)",
                "INSERT INTO one (id) SELECT id + 20 FROM far.away WHERE id IN (SELECT k FROM one)",
                "INSERT INTO one (id) VALUES ((SELECT MAX(id) + 1 FROM one x JOIN far.away USING (id))), (30)",
                "INSERT INTO one (id) VALUES (1) ON DUPLICATE KEY UPDATE k = (SELECT COUNT(*) FROM one x)"
            })
    void aDerivedTableAnInsertedQueryOrAnInsertsAliasMay(String write, Twin twin) {
        assertSameWithTables(twin, write);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO one (id, k) VALUES (20, 0), (21, (SELECT COUNT(*) FROM one x))",
                "INSERT INTO copied (id, k) VALUES (20, 0), (21, (SELECT n FROM (SELECT COUNT(*) n FROM copied) x))",
                "INSERT INTO one (id) VALUES (20), (1) ON DUPLICATE KEY UPDATE k = (SELECT COUNT(*) FROM one x)"
            })
    void aSubqueryThatWouldSeeItsStatementsEarlierRowsIsRefused(String write, Twin twin) {
        twin.assertRefused(write, "written so far");
    }

    @ParameterizedTest
    @ValueSource(strings = {"useAffectedRows=true", "useAffectedRows=false"})
    void anUpdateOnDuplicateMeetsRowsThatNoInsertedRowDoes(String counting) {
        Twin twin = CLUSTER.twin("near", counting);
        for (String table : List.of("one", "copied")) {
            String rows = " INTO " + table + " (id) SELECT 1 UNION ALL SELECT 1 ON DUPLICATE KEY UPDATE u = ";
            assertSameWithTables(twin, "INSERT IGNORE" + rows + "u + 1");
            // Only the value between the two updates is taken.
            twin.assertSameError("INSERT" + rows + "IF(u = 1, 2, 50)", 1062);
            assertSameWithTables(twin, "INSERT IGNORE" + rows + "IF(u = 1, 2, 50)");
            assertSameWithTables(twin, "INSERT" + rows + "u + 100");
        }
    }

    @Test
    void jsonMovesUnderABinaryConnection(Twin twin) {
        twin.assertAllSame(
                "INSERT INTO document VALUES (1, '[1]', 'a')",
                "SET NAMES binary",
                "UPDATE document SET id = id + 3",
                "SELECT d.id, JSON_LENGTH(body) FROM document d JOIN one ON one.u = d.id");
    }

    @Test
    void aDerivedDefinitionWarnsOnlyOfWhatTheClientWrote(Twin twin) {
        twin.assertAllSame(
                "CREATE TEMPORARY TABLE far.alike LIKE document",
                "CREATE TEMPORARY TABLE far.filled (own CHAR(1) COLLATE utf8mb3_bin) SELECT old FROM document",
                "DROP TEMPORARY TABLE far.alike, far.filled");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO one (id, k) VALUES (20, 0), (23, (SELECT MAX(id) FROM near.copied))",
                "INSERT INTO one SET id = 20, k = (SELECT MAX(near.copied.id) FROM copied)"
            })
    void aRowNamesAReferenceTableWithItsKeyspace(String write, Twin twin) {
        assertSameWithTables(twin, write);
    }

    @Test
    void anInsertedQueryMayHaveHighPriority(Twin twin) {
        assertSameWithTables(twin, "INSERT INTO one (id) SELECT HIGH_PRIORITY id + 20 FROM two");
    }
}
