package io.shardgate.integration.exchange;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Spellings, values and table shapes that the random generator doesn't produce. */
class AwkwardInputsTest {
    private static final String SHORT_STRINGS = IntStream.range(0, 20)
            .mapToObj("s%d VARCHAR(60) DEFAULT 'é '"::formatted)
            .collect(Collectors.joining(", "));

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.hashedById("awkward", "visit", "holiday", "essay", "form", "pair", "trade")
                    .with(
                            "SET sql_mode = 'ALLOW_INVALID_DATES'",
                            "CREATE TABLE visit (id INT PRIMARY KEY, holiday_id INT, day DATE)",
                            Inserts.numbered(
                                    "visit", 3000, id -> id % 9 + ", '2024-%02d-%02d'".formatted(id % 13, id % 32)),
                            "CREATE TABLE holiday (id INT PRIMARY KEY, day DATE, moment DATETIME(3))",
                            "INSERT INTO holiday VALUES (1, '2024-02-31', '2024-02-31'), (2, '2024-00-15', '2024-00-15'),"
                                    + " (3, '2024-05-01', '2024-05-01'), (4, '0000-00-00', '2024-05-01 00:00:00.5')",
                            "CREATE TABLE essay (id INT PRIMARY KEY, body VARCHAR(9000))",
                            Inserts.numbered("essay", 8, id -> "'é" + id + " '"),
                            "CREATE TABLE form (id INT PRIMARY KEY, " + SHORT_STRINGS + ")",
                            "INSERT INTO form (id) VALUES (1), (2), (3), (4)",
                            "CREATE TABLE pair (id INT PRIMARY KEY, k INT NOT NULL, maybe INT, word VARCHAR(5) COLLATE utf8mb4_0900_as_cs,"
                                    + " old VARCHAR(5) COLLATE latin1_general_cs)",
                            "INSERT INTO pair VALUES (1, 1, NULL, 'a', 'A'), (2, 5, NULL, 'A', 'a'), (3, 5, 9, 'b', 'B'), (4, 0, NULL, 'B', 'b')",
                            "CREATE TABLE trade (id INT PRIMARY KEY, price DECIMAL(36, 18))",
                            Inserts.numbered("trade", 50, id -> id + " / 7e0"),
                            "CREATE VIEW early_holiday AS SELECT id FROM holiday WHERE id < 3",
                            "CREATE VIEW crowd AS SELECT h.id, COUNT(*) size FROM visit v JOIN holiday h ON h.id = v.holiday_id GROUP BY h.id"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT COUNT(*) FROM (visit v JOIN holiday h ON h.id = v.holiday_id)",
                "SELECT COUNT(DISTINCT holiday_id) FROM ((visit)) WHERE id > 5",
                "SELECT COUNT(*) FROM { OJ visit v LEFT JOIN holiday h ON h.id = v.holiday_id } WHERE v.id > 5",
                "WITH h AS (SELECT id FROM holiday) SELECT COUNT(*) FROM (h) JOIN (visit v) ON h.id = v.holiday_id",
                "SELECT * FROM crowd ORDER BY id",
                "SELECT SUM(size) FROM (crowd)"
            })
    void aFromClauseMayBeInBrackets(String sql, Twin twin) {
        twin.assertSameRows(sql);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT /*+ REDISTRIBUTE(v h) */ COUNT(*) FROM visit v JOIN holiday h ON h.day = v.day",
                "SELECT /*+ REDISTRIBUTE(a b) */ COUNT(*) FROM holiday a JOIN holiday b ON a.day = b.moment",
                "SELECT COUNT(*) FROM visit v JOIN holiday h ON h.day = v.day WHERE h.id = 1 FOR SHARE",
                "SELECT COUNT(*) FROM visit v JOIN holiday h ON h.day = v.day WHERE h.id = 4 FOR SHARE"
            })
    void datesThatTheSqlModeRejectsStillJoin(String sql, Twin twin) {
        twin.ask("ANALYZE TABLE visit, holiday");

        assertThat(twin.ask(sql).rows())
                .isEqualTo(twin.askReference(Sql.text(sql)).rows());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT MIN(body), MAX(body) FROM essay",
                "SELECT a.body, b.body, COUNT(*) OVER () FROM essay a JOIN essay b USING (id) ORDER BY id",
                "SELECT a.*, b.*, COUNT(*) OVER () FROM form a JOIN form b USING (id) ORDER BY a.id"
            })
    void rowsMayBeWiderThanOneTableAllows(String sql, Twin twin) {
        twin.assertSameRows(sql);
    }

    @Test
    void aLongColumnNameIsCutWhereMysqlCutsIt(Twin twin) {
        twin.assertSame("SELECT CONCAT(AVG(id), '" + "é".repeat(20) + "x".repeat(300) + "') FROM holiday");
    }

    @ParameterizedTest
    @ValueSource(strings = {"COUNT(*)", "AVG(id)"})
    void aSortedArmOfAUnionKeepsItsAggregates(String aggregate, Twin twin) {
        twin.assertSameRows("SELECT 1, 1 UNION ALL (SELECT holiday_id, " + aggregate
                + " FROM visit GROUP BY holiday_id ORDER BY holiday_id DESC LIMIT 2)");
    }

    @Test
    void lockingAViewLocksItsRows(Twin twin, Twin other) {
        twin.assertSame("BEGIN");
        twin.assertSameRows("SELECT * FROM early_holiday ORDER BY id FOR UPDATE");

        twin.assertSameRows("SELECT * FROM crowd ORDER BY id FOR UPDATE");

        other.assertSameError("SELECT * FROM holiday WHERE id = 1 FOR UPDATE NOWAIT", 3572);
        other.assertSameRows("SELECT * FROM visit WHERE id = 1 FOR UPDATE NOWAIT");
        twin.assertSame("COMMIT");
    }

    @Test
    void lockingOnlyADerivedTableLocksNothing(Twin twin) {
        twin.ask("START TRANSACTION READ ONLY");

        twin.assertSameRows("SELECT * FROM (SELECT COUNT(*) n FROM holiday) counted FOR UPDATE");
        twin.ask("COMMIT");
    }

    @Test
    void aCommonTableReadsTheTableThatItsDefinitionSees(Twin twin) {
        twin.assertSameRows("WITH h AS (SELECT id FROM holiday), holiday AS (SELECT FLOOR(RAND()) id)"
                + " SELECT COUNT(*) FROM h JOIN visit v ON v.holiday_id = h.id, holiday a, holiday b");
    }

    @Test
    void aCorrelatedCommonTableNeverReadsANamesakeOfItsOuterColumn(Twin twin) {
        String sql =
                "SELECT (WITH t AS (SELECT %s AS n) SELECT (SELECT n FROM t) FROM essay WHERE essay.id = 5) x FROM holiday ORDER BY id";

        twin.assertSameRows(sql.formatted("holiday.id"));
        twin.assertRefused(sql.formatted("id"), "correlated common table");
    }

    /** MySQL 8.4.2 itself gets these wrong, in ways that depend on the order of rows. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        SELECT * FROM (SELECT maybe FROM pair INTERSECT SELECT k FROM pair) d |
        SELECT * FROM (SELECT k FROM pair EXCEPT ALL SELECT maybe FROM pair) d | 0 1 5 5
        WITH d AS (SELECT k FROM pair EXCEPT SELECT maybe FROM pair) SELECT * FROM d | 0 1 5
        SELECT id FROM essay e WHERE EXISTS (SELECT k FROM pair WHERE k = e.id EXCEPT ALL SELECT 7) | 1 5
        SELECT id FROM essay e WHERE EXISTS (SELECT k FROM pair WHERE k = e.id INTERSECT SELECT k FROM pair) | 1 5
        SELECT id FROM essay WHERE id NOT IN (SELECT k FROM pair EXCEPT SELECT maybe FROM pair) | 2 3 4 6 7 8
        SELECT id FROM essay e WHERE id NOT IN (SELECT k FROM pair WHERE k >= e.id EXCEPT ALL SELECT maybe FROM pair) | 2 3 4 6 7 8
        SELECT id FROM essay WHERE id > ALL (SELECT k FROM pair EXCEPT SELECT maybe FROM pair) | 6 7 8
        """)
    void setOperationsAvoidMysqlsFaults(String sql, String expected, Twin twin) {
        assertThat(twin.ask(sql + " ORDER BY 1").column(0))
                .containsExactly(expected == null ? new String[0] : expected.split(" "));
    }

    @Test
    void aCorrelatedSetOperationThatMayStopAmidDuplicatesIsRefused(Twin twin) {
        twin.assertRefused(
                "SELECT (SELECT k FROM pair WHERE k = e.id INTERSECT ALL SELECT k FROM pair LIMIT 1) FROM essay e",
                "INTERSECT ALL");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT DISTINCT ELT(1 + id % 2, 'a', 'b') AS letter FROM essay",
                "SELECT CASE WHEN id > 3 THEN 'a' ELSE 'b' END AS letter FROM essay GROUP BY letter",
                "SELECT 'a' AS letter FROM essay UNION SELECT 'b' FROM holiday",
                "SELECT HEX(id + 9) AS letter FROM essay ORDER BY id LIMIT 3"
            })
    void computedTextStillYieldsToAColumnsCollation(String letters, Twin twin) {
        for (String column : List.of("word", "old")) {
            twin.assertSameOutcome(
                    Sql.text("SELECT p.id FROM (" + letters + ") d JOIN pair p ON p." + column + " = d.letter"));
        }
    }

    @Test
    void aPreparedLimitReadsTextAndNullAsMysqlDoes(Twin twin) {
        for (String limit : Arrays.asList(" 2", "2x", "x", "", "1.6", "-1", "9".repeat(30), null)) {
            twin.assertSame(Sql.prepared("SELECT id FROM pair ORDER BY id LIMIT ?", limit)
                    .ordered());
        }
    }

    @Test
    void aSumWithALongLiteralDoesNotShareAShortOnesPlan(Twin twin) {
        String sql = "SELECT SUM(price * 0.%s) FROM trade";
        twin.assertAllSame(sql.formatted("7"), sql.formatted("7".repeat(25)), sql.formatted("123456789".repeat(3)));
    }

    @Test
    void whatTheClientsCharacterSetCannotSpellIsRefused(Twin twin) {
        twin.assertAllSame(
                "CREATE VIEW named AS SELECT id, '名' AS sign FROM pair",
                "ALTER TABLE trade ADD `名` INT",
                "SET NAMES latin1",
                "SELECT a.id FROM trade a JOIN pair b ON a.id = b.k");
        twin.assertSame("SELECT HEX(sign) FROM named");
        twin.assertRefused("SELECT * FROM trade a JOIN trade b ON a.id > b.id", "SET NAMES utf8mb4");
    }

    @Test
    void computedTextThatMustBeStoredIsRefusedBesideAnotherCharacterSet(Twin twin) {
        String sql = "WITH d AS (SELECT id, RAND() r, %s AS letter FROM essay WHERE id = 1)"
                + " SELECT p.id FROM d JOIN d twice USING (id) JOIN pair p ON p.old = d.letter";
        twin.assertRefused(sql.formatted("'a'"), "computed text");
        twin.assertSameRows(sql.formatted("CAST('a' AS CHAR CHARSET latin1) COLLATE latin1_general_cs"));
    }

    @Test
    void aValueOfAnotherTypeRetypesTheParametersOfEveryFragment(Twin twin) {
        Sql sql = Sql.prepared("SELECT SUM(a.k) + ? FROM pair a JOIN pair b ON a.k = b.id WHERE b.k > ?", 1, 0.5);
        assertThat(twin.ask(sql).rows()).isEqualTo(twin.askReference(sql).rows());
    }
}
