package io.shardgate.integration.session;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Temporary tables that are named like stored ones, or defined after them. */
class HiddenTableTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.sharded("hiding", 4, """
                            sharded: true
                            vindexes:
                              hash: {type: xxhash}
                              by_mail:
                                type: consistent_lookup_unique
                                params: {table: hiding.mail_index, from: mail, to: keyspace_id}
                                owner: member
                            tables:
                              member:
                                column_vindexes: [{column: id, name: hash}, {column: mail, name: by_mail}]
                              mail_index: {column_vindexes: [{column: mail, name: hash}]}
                              later: {column_vindexes: [{column: id, name: hash}]}
                              region: {type: reference}
                              far: {pinned: ff}
                            """)
                            .with(
                                    "CREATE TABLE mail_index (mail VARCHAR(9) PRIMARY KEY, keyspace_id VARBINARY(16))",
                                    "CREATE TABLE region (id INT AUTO_INCREMENT PRIMARY KEY, n INT)",
                                    "CREATE TABLE member (id INT AUTO_INCREMENT PRIMARY KEY, mail VARCHAR(9) UNIQUE,"
                                            + " region_id INT, FOREIGN KEY (region_id) REFERENCES region (id))",
                                    "CREATE TABLE far (id INT PRIMARY KEY, n INT DEFAULT 7)",
                                    "INSERT INTO far (id) VALUES (1), (2)",
                                    "INSERT INTO member VALUES (1, 'a', NULL), (2, 'b', NULL), (3, 'c', NULL), (4, 'd', NULL)"),
                    Keyspace.sharded(
                                    "annex",
                                    2,
                                    "{sharded: true, tables: {region: {type: reference, source: hiding.region}}}")
                            .with("CREATE TABLE region (id INT AUTO_INCREMENT PRIMARY KEY, n INT)"))
            .withSessionState();

    @ParameterizedTest
    @ValueSource(strings = {"member", "region", "later", "far", "mail_index"})
    void writesStayInTheTemporaryTable(String table, Twin twin) {
        twin.assertSame("CREATE TEMPORARY TABLE " + table + " (id INT AUTO_INCREMENT PRIMARY KEY, v INT)");
        twin.assertAllSame(
                "INSERT INTO " + table + " (v) VALUES (1), (2), (3), (4)",
                "INSERT INTO " + table + " (v) VALUES (5)",
                "INSERT INTO " + table + " (v) VALUES (6)",
                "REPLACE INTO " + table + " VALUES (2, 7), (9, 7)",
                "UPDATE " + table + " SET id = id + 20 WHERE v = 7");
        twin.assertSame(Sql.prepared("INSERT INTO " + table + " (v) VALUES (?), (?)", 8, 9));
        twin.assertAllSame(
                "DELETE FROM " + table + " WHERE v < 4",
                "SELECT * FROM " + table,
                "DROP TEMPORARY TABLE " + table,
                "SELECT * FROM member",
                "SELECT * FROM region",
                "SELECT * FROM far");
        twin.assertSame("SELECT * FROM member WHERE mail IN ('a', 'b', 'c', 'd')");
        twin.assertSameError("INSERT INTO member VALUES (8, 'a', NULL)", 1062);
    }

    @Test
    void neverServesAsALookupsTable(Twin twin) {
        twin.assertAllSame(
                "CREATE TEMPORARY TABLE mail_index (mail VARCHAR(9), keyspace_id VARBINARY(16))",
                "SELECT * FROM member WHERE mail IN ('a', 'b', 'c', 'd')");
        twin.assertRefused("INSERT INTO member VALUES (9, 'z', NULL)", "a temporary table hides hiding.mail_index");
        twin.assertSame("SELECT * FROM member");
    }

    @Test
    void neverServesAsAReferenceTablesCopy(Twin twin) {
        twin.assertSame("CREATE TEMPORARY TABLE annex.region (id INT, n INT)");
        twin.assertRefused("INSERT INTO hiding.region VALUES (5, 5)", "hides it or its copy");
        twin.assertAllSame("INSERT INTO annex.region VALUES (6, 6)", "DROP TABLE annex.region");
        twin.assertSame("SELECT * FROM hiding.region");
    }

    @Test
    void leavesDefinitionsOfStoredTablesAlone(Twin twin) {
        twin.assertAllSame(
                "CREATE TEMPORARY TABLE later (other INT)",
                "CREATE TABLE later (id INT PRIMARY KEY)",
                "DROP TABLE later",
                "INSERT INTO later VALUES (1), (2), (3), (4)",
                "CREATE TEMPORARY TABLE later SELECT id + 1 AS id FROM later",
                "SELECT * FROM later",
                "DROP TABLE later",
                "SELECT * FROM later",
                "DROP TABLE later");
    }

    @Test
    void takesAndGivesDefinitionsAcrossShards(Twin twin) {
        twin.assertAllSame(
                "BEGIN",
                "CREATE TEMPORARY TABLE model LIKE far",
                "CREATE TEMPORARY TABLE filled SELECT * FROM far",
                "COMMIT",
                "SELECT * FROM filled",
                "CREATE TABLE later LIKE model",
                "INSERT INTO later (id) VALUES (1), (2), (3), (4)",
                "SELECT * FROM later",
                "DROP TABLE later, filled");
        twin.assertSameError("SELECT * FROM filled", 1146);
        twin.assertSameError("DROP TABLE model, missing", 1051);
        twin.assertSameError("CREATE VIEW fleeting AS SELECT * FROM model", 1352);
        twin.assertSameError("DROP TEMPORARY TABLE model, model", 1066);
    }
}
