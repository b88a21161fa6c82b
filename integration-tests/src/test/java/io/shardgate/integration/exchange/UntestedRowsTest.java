package io.shardgate.integration.exchange;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A row that fails a condition fails the statement only if one MySQL would test it. Row 2 is such a row. */
class UntestedRowsTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("faulty", "reading", "job")
            .with(
                    "CREATE TABLE reading (id INT PRIMARY KEY, raw VARCHAR(12), n INT, day DATE)",
                    """
INSERT INTO reading VALUES (1, '1', 1, '2020-01-01'), (2, '{', 0, '9999-12-31'), (3, '3', 3, '2020-01-03'),
    (4, '4', 4, '2020-01-04'), (5, '5', 5, '2020-01-05'), (6, '6', 6, '2020-01-06'), (7, '7', 7, '2020-01-07')
""",
                    "CREATE TABLE job (id INT PRIMARY KEY, reading_id INT, done INT)",
                    "INSERT INTO job VALUES (20, 1, 0)",
                    "CREATE TABLE whole_job (id INT PRIMARY KEY, reading_id INT, done INT)",
                    "INSERT INTO whole_job VALUES (20, 1, 0)",
                    // With these rows and fresh statistics, MySQL always looks readings up, rather than scan them.
                    """
                    INSERT INTO reading WITH RECURSIVE more (n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM more WHERE n < 400)
                    SELECT n, n, n, '2020-02-02' FROM more""",
                    "ANALYZE TABLE reading, job, whole_job"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "raw = 1",
                "1 / n = 1",
                "LN(n) = 0",
                "day + INTERVAL 1 DAY = '2020-01-02'",
                "JSON_EXTRACT(raw, '$') = 1",
                "n - CAST(1 AS UNSIGNED) = 0"
            })
    void aRowThatAJoinOrLimitLeavesOutFailsNothing(String condition, Twin twin) {
        for (String sql : new String[] {
            "UPDATE job STRAIGHT_JOIN reading r ON r.id = reading_id SET done = 1 WHERE %s",
            "UPDATE whole_job LEFT JOIN reading r ON r.id = reading_id AND %s SET done = r.id",
            "UPDATE job SET done = (SELECT n FROM reading r WHERE r.id = reading_id AND %s)",
            "UPDATE job SET done = 1 WHERE reading_id IN (SELECT id FROM reading WHERE %s)",
            "UPDATE job SET done = (SELECT MAX(n) FROM reading WHERE %s) WHERE done = 9",
            "INSERT INTO job SELECT id, n, 1 FROM reading WHERE %s ORDER BY id LIMIT 1",
            "UPDATE reading SET n = 9 WHERE %s ORDER BY id LIMIT 1"
        }) {
            twin.assertAllSame(
                    "BEGIN",
                    sql.formatted(condition),
                    "SELECT * FROM job",
                    "SELECT * FROM whole_job",
                    "SELECT * FROM reading",
                    "ROLLBACK");
        }
    }

    @Test
    void aQueryIsSparedSuchARowToo(Twin twin) {
        twin.assertSame("SELECT r.id FROM job LEFT JOIN reading r ON r.id = reading_id AND JSON_EXTRACT(raw, '$') = 1");
        twin.assertSameError(
                "SELECT r.id FROM job LEFT JOIN reading r ON r.id = reading_id + 1 AND JSON_EXTRACT(raw, '$') = 1",
                3141);
    }

    @ParameterizedTest
    @CsvSource({"raw = 1, 1292", "1 / n = 1, 1365", "LN(n) = 0, 3020", "day + INTERVAL 1 DAY IS NOT NULL, 1441"})
    void aRowThatMustBeTestedFailsTheWrite(String condition, int error, Twin twin) {
        twin.assertSameError(
                "UPDATE job JOIN reading r ON r.id = reading_id + 1 SET done = 1 WHERE " + condition, error);
        twin.assertSameError("INSERT INTO job SELECT id, n, 1 FROM reading WHERE " + condition, error);
        twin.assertSame("SELECT * FROM job");
    }

    @Test
    void aLaterConditionHidesNoRowFromAnEarlierOne(Twin twin) {
        twin.assertSameError("UPDATE reading SET n = 9 WHERE raw = (SELECT MAX(reading_id) FROM job) AND n > 0", 1292);
    }
}
