package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Twin;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InsertIdTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Shop.keyspace("insert_ids"));

    @BeforeEach
    void empty(Twin twin) {
        twin.assertAllSame("TRUNCATE ticket", "TRUNCATE note", "TRUNCATE label");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO ticket (code) VALUES ('a')",
                "INSERT INTO ticket (code) VALUES ('a'), ('b'), ('c')",
                "INSERT INTO ticket VALUES (0, 'a'), (NULL, 'b'), (DEFAULT, 'c'), ('0', 'd')",
                "INSERT INTO ticket SET code = 'a'",
                "INSERT INTO ticket SET id = NULL, code = 'a'",
                "INSERT INTO ticket VALUES ()",
                "INSERT INTO ticket VALUES (9, 'a'), (7, 'b')",
                "INSERT INTO ticket VALUES (NULL, 'a'), (50, 'b'), (NULL, 'c'), (20, 'd')",
                "INSERT INTO ticket VALUES (4 + 5, 'a'), (1 - 1, 'b'), (NULL, UPPER('c'))",
                "INSERT INTO ticket (code) SELECT 'a' UNION SELECT 'b' UNION SELECT 'c'",
                "INSERT IGNORE INTO ticket (code) VALUES ('old'), ('a'), ('a'), ('b')",
                "INSERT IGNORE INTO ticket (code) VALUES ('old')",
                "INSERT INTO ticket (code) VALUES ('old') ON DUPLICATE KEY UPDATE code = 'new'",
                "INSERT INTO ticket (code) VALUES ('old') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)",
                "INSERT INTO ticket (code) VALUES ('a') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)",
                "REPLACE INTO ticket (code) VALUES ('old')",
                "UPDATE ticket SET id = 70",
                "INSERT INTO note (owner) VALUES (1), (3), (4), (1)",
                "INSERT INTO note (owner) VALUES (1 + 2), (4)"
            })
    void givesTheIdsThatMysqlDoes(String sql, Twin twin) {
        twin.assertAllSame("INSERT INTO ticket (code) VALUES ('old')", "DO LAST_INSERT_ID(999)", sql);
        twin.assertAllSame(
                "SELECT LAST_INSERT_ID() + 0e0", "INSERT INTO ticket (code) VALUES ('next')", "SELECT * FROM note");
        for (String id : twin.assertSame("SELECT * FROM ticket").column(0)) {
            twin.assertSame("SELECT * FROM ticket WHERE id = " + id);
        }
    }

    @Test
    void zeroIsAnIdUnderNoAutoValueOnZero(Twin twin) {
        twin.assertAllSame(
                "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'",
                "INSERT INTO ticket VALUES (0, 'a'), (NULL, 'b')",
                "INSERT INTO note VALUES (1 - 1, 1, 'a')",
                "SELECT * FROM ticket",
                "SELECT * FROM note");
    }

    @Test
    void anExplicitIdCollidesAcrossShards(Twin twin) {
        twin.assertSame("INSERT INTO note (owner) VALUES (1)");
        twin.assertSameError("INSERT INTO note (id, owner) VALUES (1, 4)", 1062);
    }

    @Test
    void jdbcGetsTheGeneratedKeys(Twin twin) throws SQLException {
        List<String> keys = new ArrayList<>();
        try (PreparedStatement insert = twin.proxy()
                .prepareStatement(
                        "INSERT INTO note (owner, body) VALUES (?, 'a'), (?, 'b'), (4, ?)",
                        Statement.RETURN_GENERATED_KEYS)) {
            insert.setInt(1, 1);
            insert.setInt(2, 3);
            insert.setString(3, "c");
            insert.executeUpdate();
            try (ResultSet generated = insert.getGeneratedKeys()) {
                while (generated.next()) {
                    keys.add(generated.getString(1));
                }
            }
        }
        assertThat(keys)
                .hasSize(3)
                .isEqualTo(twin.ask("SELECT id FROM note ORDER BY body").column(0));
    }

    @Test
    void copiesOfAReferenceTableStayIdentical(Twin twin) {
        twin.assertAllSame(
                "INSERT INTO label (name) VALUES ('a'), (UUID()), (NOW(6))",
                "UPDATE label SET name = RAND() WHERE id > 1",
                "UPDATE label SET name = 'b' WHERE id = 1",
                "INSERT INTO label (id) VALUES (1) ON DUPLICATE KEY UPDATE token = DEFAULT",
                "DELETE FROM label WHERE id > 1 LIMIT 1",
                "SELECT LAST_INSERT_ID() + 0e0");
        assertThat(CLUSTER.shards("insert_ids").stream()
                        .map(shard ->
                                shard.column("SELECT CONCAT_WS(' ', id, name, token, changed) FROM label ORDER BY id"))
                        .distinct())
                .singleElement()
                .satisfies(rows -> assertThat(rows).hasSize(2));
    }
}
