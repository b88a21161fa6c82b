package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TemporaryTableTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("scratch", "item")
                    .with(
                            "CREATE TABLE item (id BIGINT PRIMARY KEY, name VARCHAR(9))",
                            "INSERT INTO item VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e'), (6, 'f')"))
            .withSessionState();

    @Test
    void joinsWithShardedTablesAndStaysPrivate(Twin twin) {
        twin.assertAllSame(
                "CREATE TEMPORARY TABLE picked (id BIGINT PRIMARY KEY AUTO_INCREMENT, note VARCHAR(5) DEFAULT 'n')",
                "INSERT INTO picked (id) VALUES (1), (4), (7)",
                "INSERT INTO scratch.picked (note) VALUES ('auto')",
                "SELECT p.id, note, name FROM picked p LEFT JOIN item USING (id)",
                "SELECT name FROM item WHERE id IN (SELECT id FROM picked)",
                "BEGIN",
                "UPDATE item JOIN picked USING (id) SET name = note",
                "DELETE FROM picked WHERE id = 4",
                "ROLLBACK",
                "ALTER TABLE picked ADD extra INT DEFAULT 3, RENAME TO chosen",
                "SELECT * FROM chosen JOIN item USING (id)");
        twin.assertSameRows("SHOW CREATE TABLE chosen");
        twin.assertSameRows("SHOW TABLES");
        CLUSTER.twin("scratch").assertSameError("SELECT * FROM chosen", 1146);

        twin.assertAllSame("TRUNCATE chosen", "SELECT * FROM chosen", "DROP TEMPORARY TABLE IF EXISTS chosen, item");
        twin.assertSameError("SELECT * FROM chosen", 1146);
        twin.assertSameError("DROP TEMPORARY TABLE item", 1051);
    }

    @Test
    void hidesAStoredTable(Twin twin) {
        twin.assertAllSame(
                "SELECT COUNT(*) FROM item",
                "CREATE TEMPORARY TABLE item (id INT)",
                "INSERT INTO item VALUES (4), (4)",
                "SELECT COUNT(*) FROM item",
                "DROP TABLE item",
                "SELECT COUNT(*) FROM item");
    }

    @Test
    void neverStandsInForAViewsTable(Twin twin) {
        twin.assertAllSame("CREATE VIEW ids AS SELECT id FROM item", "CREATE TEMPORARY TABLE item (id INT)");
        twin.assertRefused("SELECT * FROM ids", "a temporary table hides");
        twin.assertAllSame("DROP TEMPORARY TABLE item", "SELECT * FROM ids", "DROP VIEW ids");
    }

    @Test
    void isMadeFromAQueryOverAllShardsWithoutCommitting(Twin twin) {
        twin.assertAllSame(
                "BEGIN",
                "DELETE FROM item WHERE id > 4",
                "CREATE TEMPORARY TABLE kept (n INT DEFAULT 9) AS SELECT id, UPPER(name) AS name FROM item",
                "CREATE TEMPORARY TABLE alike LIKE item",
                "INSERT INTO alike SELECT id, name FROM kept",
                "SELECT * FROM kept",
                "COMMIT",
                "INSERT INTO item VALUES (5, 'e'), (6, 'f')",
                "SELECT * FROM alike");
        twin.assertSameError("CREATE TEMPORARY TABLE twice (PRIMARY KEY (one)) SELECT 1 AS one FROM item", 1062);
        twin.assertSameError("SELECT * FROM twice", 1146);
    }

    @Test
    void endsWithAReset(Twin twin) throws SQLException {
        twin.assertSame("CREATE TEMPORARY TABLE gone (id INT)");

        twin.proxy().unwrap(JdbcConnection.class).resetServerState();

        assertThat(twin.ask("SELECT * FROM gone").failure().number()).isEqualTo(1146);
        twin.ask("CREATE TEMPORARY TABLE gone (id INT)").ok();
    }
}
