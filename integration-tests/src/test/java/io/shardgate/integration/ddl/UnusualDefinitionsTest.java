package io.shardgate.integration.ddl;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UnusualDefinitionsTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("unusual", "part", "piece", "numbered")
                    .with(
                            "CREATE TABLE part (id INT, weight INT)",
                            "INSERT INTO part VALUES (1, 4), (2, 3), (3, 2), (4, 1)"))
            .withSessionState();

    @Test
    void createsATableFromAQueryWithParameters(Twin twin) {
        twin.assertSame(Sql.prepared("CREATE TABLE piece SELECT id, ? AS n FROM part WHERE id > ?", 7, 1));
        twin.assertAllSame("SELECT * FROM piece", "DROP TABLE piece");
    }

    @Test
    void fillsATemporaryTableThatHasAFunctionalIndex(Twin twin) {
        twin.assertAllSame(
                "CREATE TEMPORARY TABLE indexed (id INT, KEY ((id + 1))) SELECT id, weight FROM part",
                "INSERT INTO indexed SELECT * FROM part",
                "SELECT * FROM indexed");
    }

    @Test
    void readsColumnsThatNameTheirTable(Twin twin) {
        twin.assertAllSame(
                "ALTER TABLE part ORDER BY part.weight",
                "ALTER TABLE part ORDER BY unusual.part.weight DESC",
                "CREATE TABLE piece (id INT, CHECK (piece.id > 0))",
                "DROP TABLE piece");
    }

    @Test
    void creatingATableThatExistsKeepsItsCounter(Twin twin) {
        String create = "CREATE TABLE IF NOT EXISTS numbered (id INT AUTO_INCREMENT PRIMARY KEY)";
        twin.assertAllSame(
                create,
                "INSERT INTO numbered VALUES (NULL), (NULL)",
                "DELETE FROM numbered",
                create,
                "INSERT INTO numbered VALUES (NULL)",
                "SELECT * FROM numbered");
    }

    @Test
    void refusesADefinitionThatStartsATransaction(Twin twin) {
        twin.assertRefused("CREATE TABLE piece (id INT) START TRANSACTION", "START TRANSACTION");
    }
}
