package io.shardgate.integration.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SchemaChangeTest {
    @RegisterExtension
    static final Cluster CLUSTER =
            Cluster.of(Keyspace.hashedById("ddl", "life", "created", "altered", "retyped", "pending", "kept")
                    .with("CREATE TABLE kept (id INT PRIMARY KEY)"));

    @Test
    void reachesEveryShardAndShowsInTheNextStatement(Twin twin) {
        twin.assertSameError("SELECT * FROM life", 1146);
        twin.assertAllSame(
                "CREATE TABLE life (id INT PRIMARY KEY, a INT)", Inserts.numbered("life", 12, id -> "-" + id));
        assertThat(shardsWithColumn("life", "a")).hasSize(4);

        twin.assertSameOrdered("SELECT * FROM life ORDER BY 2");
        twin.assertAllSame("ALTER TABLE life ADD b CHAR(3) FIRST", "INSERT INTO life VALUES ('new', 13, 0)");
        twin.assertSameOrdered("SELECT * FROM life ORDER BY 2");
        twin.assertAllSame(
                "SELECT * FROM life WHERE id = 13", "CREATE INDEX by_a ON life (a)", "DROP INDEX by_a ON life");
        twin.assertAllSame(
                "ALTER TABLE life MODIFY a BIGINT", "TRUNCATE life", "SELECT * FROM life", "DROP TABLE life");

        assertThat(shardsWithColumn("life", "id")).isEmpty();
        twin.assertSameError("SELECT * FROM life", 1146);
    }

    @Test
    void mergesByAColumnsNewType(Twin twin) {
        twin.assertAllSame(
                "CREATE TABLE retyped (id INT PRIMARY KEY, v INT)", Inserts.numbered("retyped", 30, id -> id + " * 7"));
        twin.assertSameOrdered("SELECT v FROM retyped ORDER BY v");
        twin.assertSame("ALTER TABLE retyped MODIFY v VARCHAR(5)");
        twin.assertSameOrdered("SELECT v FROM retyped ORDER BY v");
    }

    @Test
    void failsAsMysqlDoesWhenEveryShardRefuses(Twin twin) {
        twin.assertSameError("CREATE TABLE kept (id INT PRIMARY KEY)", 1050);
        twin.assertSameError("ALTER TABLE kept DROP missing", 1091);
        twin.assertSameError("DROP TABLE pending", 1051);
        twin.assertAllSame("CREATE TABLE IF NOT EXISTS kept (id INT PRIMARY KEY)", "DROP TABLE IF EXISTS pending");
    }

    @Test
    void commitsTheOpenTransaction(Twin twin) {
        twin.assertAllSame("BEGIN", "INSERT INTO kept VALUES (1), (4)", "ALTER TABLE kept COMMENT 'x'", "ROLLBACK");

        assertThat(twin.assertSame("SELECT * FROM kept").rows()).hasSize(2);
    }

    @Test
    void aPartialFailureNamesItsShardAndARerunFinishesTheJob(Twin twin) {
        twin.assertAllSame(
                "CREATE TABLE altered (id INT PRIMARY KEY, v INT)",
                "INSERT INTO altered VALUES (1, 1), (3, -1), (4, 1)");
        String alter = "ALTER TABLE altered MODIFY v INT UNSIGNED, ADD extra INT";

        assertThat(twin.ask(alter).failure().message()).contains("40-80", "Out of range");
        assertThat(shardsWithColumn("altered", "extra")).doesNotContain("40-80");

        twin.assertSame("DELETE FROM altered WHERE id = 3");
        twin.ask(alter).ok();
        CLUSTER.reference().execute("ddl", alter);
        assertThat(shardsWithColumn("altered", "extra")).hasSize(4);
        twin.assertSame("SELECT * FROM altered");
    }

    @Test
    void aCreateThatReachedOneShardCanBeRunAgain(Twin twin) {
        String create = "CREATE TABLE created (id INT PRIMARY KEY)";
        CLUSTER.shards("ddl").getFirst().execute(create);

        twin.ask(create).ok();
        assertThat(shardsWithColumn("created", "id")).hasSize(4);
    }

    private static List<String> shardsWithColumn(String table, String column) {
        return CLUSTER.shardsWithRows("ddl", """
                SELECT 1 FROM information_schema.columns
                WHERE table_schema = DATABASE() AND table_name = '%s' AND column_name = '%s'
                """.formatted(table, column));
    }
}
