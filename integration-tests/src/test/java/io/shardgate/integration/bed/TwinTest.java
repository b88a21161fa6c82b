package io.shardgate.integration.bed;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The comparison must notice each kind of difference, or the tests that rest on it prove nothing. */
class TwinTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("twin")
            .with(
                    "CREATE TABLE a (id INT PRIMARY KEY, n INT)",
                    "CREATE TABLE b (id INT PRIMARY KEY AUTO_INCREMENT, n INT)",
                    "INSERT INTO a VALUES (1, 1), (2, 2)"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT 'a' AS x                       | SELECT 'A' AS x                       | row 'A'
            SELECT 1 AS x                         | SELECT 1 AS y                         | name=y
            SELECT n FROM a t LIMIT 0             | SELECT n FROM a u LIMIT 0             | table=u
            SELECT CAST(1 AS CHAR(3)) x           | SELECT CAST(1 AS CHAR(4)) x           | length=16
            SELECT IF(n, NULL, 'NULL') x FROM a   | SELECT IF(n, 'NULL', NULL) x FROM a   | row 'NULL'
            SELECT n FROM a WHERE n = '1'         | SELECT n FROM a WHERE n = '1x'        | Warning 1292
            UPDATE a SET n = 1 WHERE id = 1       | UPDATE a SET n = 1 WHERE id = 9       | Rows matched: 0
            INSERT INTO b VALUES (70, 0)          | INSERT INTO b VALUES (71, 0)          | insertId=71
            SELECT missing FROM a                 | SELECT n FROM missing                 | error 1146
            """)
    void noticesADifference(String onProxy, String onReference, String shown, Twin twin) {
        assertThatThrownBy(() -> twin.assertSameOutcome(Sql.text(onProxy).onReference(onReference)))
                .hasMessageContainingAll(onProxy, "Only from MySQL", shown);
    }

    @Test
    void mindsTheOrderOnlyWhenAsked(Twin twin) {
        Sql reversed = Sql.prepared("SELECT id FROM a ORDER BY id").onReference("SELECT id FROM a ORDER BY id DESC");

        twin.assertSame(reversed);
        assertThatThrownBy(() -> twin.assertSame(reversed.ordered())).hasMessageContaining("Only the order differs");
    }

    @Test
    void doesNotTakeTwoEqualErrorsForSuccess(Twin twin) {
        assertThatThrownBy(() -> twin.assertSame("SELECT missing FROM a")).hasMessageContaining("Both sides refuse");
    }
}
