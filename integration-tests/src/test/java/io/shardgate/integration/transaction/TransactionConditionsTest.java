package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The warnings and errors of transactions that have temporary tables, are READ ONLY or ask for a snapshot. */
class TransactionConditionsTest {
    private static final String CREATE = "CREATE TEMPORARY TABLE scratch (id INT)";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("conditions", "item")
                    .with(
                            "CREATE TABLE item (id INT PRIMARY KEY, k INT)",
                            Inserts.numbered("item", 8, id -> "" + id % 3),
                            "CREATE VIEW counted AS SELECT k, COUNT(*) AS n FROM item GROUP BY k"))
            .withSessionState();

    @ParameterizedTest
    @ValueSource(strings = {"BEGIN", "SET autocommit = 0"})
    void aRollbackWarnsOfTemporaryTablesThatItLeavesAsTheyAre(String begin, Twin twin) {
        twin.assertAllSame(begin, CREATE, "SAVEPOINT s");
        assertThat(twin.assertSame("ROLLBACK TO s").warnings()).containsExactly("Warning 1751");
        twin.assertAllSame("ROLLBACK", "ROLLBACK", begin, "DROP TEMPORARY TABLE scratch");
        assertThat(twin.assertSame("ROLLBACK").warnings()).containsExactly("Warning 1752");
        twin.assertAllSame(begin, CREATE, "COMMIT", "ROLLBACK");
        twin.assertAllSame(begin, "DROP TEMPORARY TABLE scratch", CREATE, "SET autocommit = 0", "ROLLBACK");
        twin.assertAllSame(begin, "CREATE TEMPORARY TABLE IF NOT EXISTS scratch (id INT)", "ROLLBACK");
        twin.assertAllSame(begin, "DROP TEMPORARY TABLE IF EXISTS absent", "ROLLBACK");
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"})
    void onlyRepeatableReadTakesASnapshotWithoutWarning(String level, Twin twin) {
        twin.assertAllSame(
                "SET TRANSACTION ISOLATION LEVEL " + level, "START TRANSACTION WITH CONSISTENT SNAPSHOT", "COMMIT");
    }

    @Test
    void readOnlyCoversStoredTablesAndViewsButNoTemporaryTable(Twin twin) {
        twin.assertAllSame(
                CREATE,
                "START TRANSACTION READ ONLY",
                "INSERT INTO scratch VALUES (1)",
                "INSERT INTO scratch SELECT id FROM item",
                "UPDATE scratch SET id = (SELECT MAX(k) FROM item WHERE item.id = scratch.id)",
                "DELETE scratch FROM scratch JOIN item USING (id) WHERE k = 1");
        twin.assertSameError("UPDATE scratch JOIN item USING (id) SET scratch.id = k", 1792);
        twin.assertSameError("DELETE item, scratch FROM item JOIN scratch USING (id)", 1792);
        twin.assertSameError("DELETE FROM item WHERE id = 1", 1792);
        twin.assertSameError("DELETE FROM item WHERE id IN (SELECT k FROM item)", 1792);
        twin.assertSameError("PREPARE p FROM 'DELETE FROM item WHERE id IN (SELECT k FROM item)'", 1792);
        twin.assertSameError("PREPARE p FROM 'DELETE FROM item WHERE id = ?'", 1792);
        twin.assertSame("PREPARE p FROM 'DELETE FROM scratch WHERE id = ?'");
        twin.assertSameError("INSERT INTO item SELECT k, absent FROM counted", 1792);
        twin.assertSame("INSERT INTO scratch SELECT k FROM counted");
        twin.assertSameError("SELECT * FROM counted FOR UPDATE", 1792);
        twin.assertAllSame("COMMIT", "TABLE scratch");
    }

    @Test
    void aTransactionThatBeginEndsPassesOnItsCharacteristics(Twin twin) {
        twin.assertAllSame(
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                "START TRANSACTION READ ONLY",
                "START TRANSACTION WITH CONSISTENT SNAPSHOT");
        twin.assertSameError("DELETE FROM item WHERE id = 0", 1792);
        twin.assertAllSame("START TRANSACTION READ WRITE", "DELETE FROM item WHERE id = 0", "COMMIT");
    }

    @Test
    void aStatementCanUseATemporaryTableOnlyOnce(Twin twin) {
        twin.assertSame(CREATE);
        twin.assertSameError("SELECT * FROM scratch a JOIN item USING (id) JOIN scratch b ON b.id = k", 1137);
        twin.assertSameError("INSERT INTO scratch SELECT k FROM item JOIN scratch USING (id)", 1137);
        twin.assertSameError("WITH w AS (TABLE scratch) SELECT k FROM w a, w b, item WHERE a.id = k", 1137);
        twin.assertSame("SELECT * FROM scratch JOIN item USING (id)");
    }
}
