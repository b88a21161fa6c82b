package io.shardgate.integration.ddl;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ViewTest {
    private static final List<String> READERS = List.of(
            "SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci",
            "SET NAMES utf8mb4 COLLATE utf8mb4_bin",
            "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci",
            "SET NAMES latin1",
            "SET NAMES utf8mb4, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("viewed", "task")
            .with(
                    "CREATE TABLE task (id INT PRIMARY KEY, stage INT, note VARCHAR(9), code VARCHAR(9) COLLATE utf8mb4_0900_as_cs)",
                    "INSERT INTO task VALUES (1, 1, '🙂', 'open'), (2, 1, '?', 'OPEN'), (3, 2, 'a\\\\b', 'done'),"
                            + " (4, 2, 'é', 'é'), (5, 3, 'it''s', 'É'), (6, 3, 'Open', '')"));

    @ParameterizedTest
    @ValueSource(strings = {"utf8mb4_0900_ai_ci", "utf8mb4_bin", "utf8mb4_general_ci"})
    void literalsMeanWhatTheyDidAtCreation(String collation, Twin twin) {
        twin.assertAllSame(
                "SET NAMES utf8mb4 COLLATE " + collation,
                """
                CREATE OR REPLACE VIEW matched AS SELECT id,
                    IF(stage = 1, 'open', 'done') = 'OPEN' AS cased, 'a' IN ('a ', 'b') AS padded,
                    note IN ('🙂', 'a\\\\b', 'it''s', 'OPEN') AS noted, code = 'é' AS coded,
                    HEX(_latin1 x'e9') AS introduced, LENGTH(_binary x'ff27') AS bytes
                FROM task""",
                "CREATE OR REPLACE VIEW staged AS SELECT id, ELT(stage, 'open', 'OPEN', 'Done') AS word FROM task",
                "CREATE OR REPLACE VIEW opened AS SELECT id FROM staged WHERE word = 'open'");
        for (String reader : READERS) {
            twin.assertSame(reader);
            twin.assertSameRows("SELECT * FROM matched ORDER BY 1");
            twin.assertSameRows("SELECT * FROM opened ORDER BY 1");
            twin.assertSameRows("SELECT COUNT(DISTINCT word) FROM staged ORDER BY 1");
            twin.assertSameRows("SELECT s.id, t.id FROM staged s JOIN task t ON t.code = s.word ORDER BY 1, 2");
            twin.assertSameOutcome(Sql.text("SELECT COUNT(*) FROM staged WHERE word = 'open'"));
            twin.assertSameRows("SELECT id + 0 FROM staged ORDER BY word, id");
        }
    }

    @Test
    void keepsTheCharacterSetOfItsCreator(Twin twin) {
        // The driver goes on sending UTF-8, which MySQL now takes for latin1.
        twin.assertAllSame(
                "SET NAMES latin1", "CREATE VIEW western AS SELECT id, HEX('é🙂') AS h FROM task", "SET NAMES utf8mb4");
        twin.assertSameRows("SELECT * FROM western ORDER BY 1");
    }

    @Test
    void refusesALiteralThatNeedsTwoCollationsAtOnce(Twin twin) {
        twin.assertAllSame(
                "SET NAMES utf8mb4 COLLATE utf8mb4_bin",
                "CREATE VIEW words AS SELECT DISTINCT IF(stage = 1, 'open', 'OPEN') AS word FROM task",
                "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci");
        twin.assertRefused("SELECT id FROM words JOIN task ON note = word", "COLLATE utf8mb4_bin");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT stage, COUNT(*) n, GROUPING(stage) g FROM task GROUP BY stage WITH ROLLUP HAVING n > 1",
                "SELECT SQL_BUFFER_RESULT HIGH_PRIORITY id FROM task",
                "SELECT GROUP_CONCAT(id ORDER BY id SEPARATOR '🙂') g, DATE '2020-01-02' d FROM task",
                "SELECT id, x FROM task, JSON_TABLE('[\"é\"]', '$[*]' COLUMNS (x ENUM('é', 'b') PATH '$')) j",
                "SELECT id, x FROM task, JSON_TABLE('[{\"é\": 1}]', _utf8mb4'$[*]' COLUMNS (x INT PATH _utf8mb4'$.\"é\"')) j",
                "SELECT id, JSON_VALUE(JSON_ARRAY(stage), _latin1'$[0]') AS s FROM task",
                "SELECT id FROM task WHERE stage > 1 WITH LOCAL CHECK OPTION"
            })
    void readsWhatMysqlHasStored(String query, Twin twin) {
        twin.assertSame("CREATE OR REPLACE VIEW stored_query AS " + query);
        twin.assertSameRows("SELECT * FROM stored_query ORDER BY 1");
    }

    @Test
    void rejectsWhatMysqlAllowsOnlyADerivedTable(Twin twin) {
        twin.assertAllSame(
                "CREATE VIEW merged AS SELECT id FROM task",
                "CREATE ALGORITHM = TEMPTABLE VIEW copied AS SELECT id FROM task");
        twin.assertSameError("UPDATE task SET stage = (SELECT MAX(id) FROM merged)", 1443);
        twin.assertSameError(Sql.prepared("DELETE FROM task WHERE id IN (SELECT id + ? FROM merged)", 1), 1443);
        twin.assertSameError("SELECT * FROM merged USE INDEX (PRIMARY)", 1176);
        twin.assertSameOutcome(Sql.text("SELECT COUNT(*) FROM viewed.merged PARTITION (p0) m"));
        twin.assertAllSame("BEGIN", "UPDATE task SET stage = (SELECT MAX(id) FROM copied)", "ROLLBACK");
    }

    @Test
    void locksTheTablesBesideAJsonTable(Twin twin) {
        twin.assertSame(
                "CREATE VIEW spread AS SELECT id, n FROM task, JSON_TABLE('[1]', '$[*]' COLUMNS (n INT PATH '$')) j");
        twin.assertSameRows("SELECT * FROM spread ORDER BY id FOR UPDATE NOWAIT");
    }

    @Test
    void jsonPathsServeReadersOfOtherCollations(Twin twin) {
        twin.assertSame("""
                CREATE VIEW pathed AS SELECT id, n, JSON_VALUE(JSON_ARRAY(stage), '$[0]') AS s
                FROM task, JSON_TABLE('[{"a": [7]}]', '$[*]' COLUMNS (NESTED PATH '$.a[*]' COLUMNS (n INT PATH '$'))) j""");
        for (String reader : List.of("SET NAMES utf8mb4 COLLATE utf8mb4_bin", "SET NAMES latin1")) {
            twin.assertSame(reader);
            twin.assertSameRows("SELECT * FROM pathed ORDER BY id");
        }
    }

    @Test
    void locksNoRowThroughATemptableView(Twin twin) {
        twin.assertAllSame("CREATE ALGORITHM = TEMPTABLE VIEW unlocked AS SELECT id FROM task", "BEGIN");
        twin.assertSameRows("SELECT id FROM unlocked ORDER BY id FOR UPDATE");
        CLUSTER.twin("viewed").assertSameRows("SELECT id FROM task ORDER BY id FOR UPDATE NOWAIT");
        twin.assertSame("COMMIT");
    }

    @Test
    void saysThatAViewHasLostItsTable(Twin twin) {
        twin.assertAllSame("CREATE TABLE gone (n INT)", "CREATE VIEW orphan AS SELECT n FROM gone", "DROP TABLE gone");
        twin.assertSameError("SELECT * FROM orphan", 1356);
    }
}
