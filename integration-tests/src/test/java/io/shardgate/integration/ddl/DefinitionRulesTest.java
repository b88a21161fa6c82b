package io.shardgate.integration.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DefinitionRulesTest {
    private static final String VSCHEMA = """
            sharded: true
            vindexes:
              by_id: {type: hash}
              by_text: {type: unicode_loose_xxhash}
              by_code: {type: lookup, owner: coded, params: {table: codes, from: code, to: ksid}}
            tables:
              parent: &by_id {column_vindexes: [{column: id, name: by_id}]}
              t: *by_id
              named: {column_vindexes: [{column: name, name: by_text}]}
              coded: {column_vindexes: [{column: id, name: by_id}, {column: code, name: by_code}]}
              kinds: {type: reference}
              copied: {type: reference}
            """;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded("ruled", 4, VSCHEMA)
                    .with(
                            "CREATE TABLE parent (id INT PRIMARY KEY, v INT, name VARCHAR(9))",
                            "CREATE TABLE kinds (id INT PRIMARY KEY)",
                            "CREATE TABLE whole (id INT PRIMARY KEY)",
                            Inserts.numbered("parent", 9, id -> id % 3 + ", 'n" + id + "'"),
                            "INSERT INTO kinds VALUES (1), (2)"),
            Keyspace.sharded("keyless", List.of("-"), "foreign_key_mode: disallow")
                    .with("CREATE TABLE a (id INT PRIMARY KEY)"));

    @BeforeEach
    void dropTables(Twin twin) {
        twin.assertAllSame("DROP TABLE IF EXISTS t", "DROP TABLE IF EXISTS copied", "DROP TABLE IF EXISTS named");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            CREATE TABLE t (id INT, p INT, FOREIGN KEY (p) REFERENCES parent (id))                   | different shards
            CREATE TABLE copied (id INT, FOREIGN KEY (id) REFERENCES parent (id))                    | different shards
            CREATE TABLE t (id INT, FOREIGN KEY (id) REFERENCES whole (id))                          | not on every shard
            CREATE TABLE t (id INT, FOREIGN KEY (id) REFERENCES parent (id) ON UPDATE CASCADE)       | column of vindex
            CREATE TABLE t (id INT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE SET NULL)      | column of vindex
            CREATE TABLE coded (id INT, code INT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE) | lookup vindex
            CREATE TABLE t (id INT, k INT UNIQUE, FOREIGN KEY (k) REFERENCES kinds (id) ON UPDATE CASCADE)   | unique key
            ALTER TABLE parent ADD FOREIGN KEY (v) REFERENCES parent (id)                            | different shards
            CREATE TABLE keyless.b (id INT, FOREIGN KEY (id) REFERENCES a (id))                      | disallow
            CREATE TABLE t (id INT) ENGINE = MyISAM                                                  | no transactions
            ALTER TABLE kinds ENGINE = MEMORY                                                        | no transactions
            ALTER TABLE parent MODIFY id VARCHAR(9)                                                  | finds rows by column id
            ALTER TABLE parent MODIFY id TINYINT                                                     | finds rows by column id
            ALTER TABLE parent RENAME COLUMN id TO other                                             | finds rows by column id
            ALTER TABLE parent CHANGE id v INT, CHANGE v id INT                                      | finds rows by column id
            ALTER TABLE parent DROP id, ADD id INT                                                   | finds rows by column id
            ALTER TABLE parent ADD n INT AUTO_INCREMENT, ADD KEY (n)                                 | number its own rows
            ALTER TABLE kinds ADD n INT AUTO_INCREMENT UNIQUE                                        | number its own rows
            ALTER TABLE kinds ADD u CHAR(36) DEFAULT (DATABASE())                                        | own default
            ALTER TABLE parent ADD g INT AS (v + 1), ADD UNIQUE (g)                                  | checked beforehand
            """)
    void refusesWithTheReason(String sql, String reason, Twin twin) {
        twin.assertRefused(sql, reason);
        twin.assertSame("SELECT * FROM parent");
        assertThat(CLUSTER.shardsWithRows("ruled", "SHOW TABLES LIKE 't'")).isEmpty();
        assertThat(CLUSTER.shardsWithRows("ruled", "SHOW TABLES FROM _shardgate LIKE '%scratch'"))
                .isEmpty();
    }

    @Test
    void colocatedKeysAndThoseToReferenceTablesWork(Twin twin) {
        twin.assertAllSame(
                """
                CREATE TABLE t (id INT, k INT, FOREIGN KEY (id) REFERENCES ruled.parent (id) ON DELETE CASCADE,
                    FOREIGN KEY (k) REFERENCES kinds (id) ON UPDATE CASCADE, v INT, CHECK (v > 0))""", "INSERT INTO parent VALUES (20, 0, 'x')", "INSERT INTO t (id, k) VALUES (1, 1), (4, 2), (20, 2)");
        twin.assertSameError("INSERT INTO t (id, k) VALUES (3, 1), (99, 1)", 1452);
        twin.assertSameError("DELETE FROM kinds WHERE id = 2", 1451);
        twin.assertAllSame("DELETE FROM parent WHERE id = 20", "SELECT * FROM t", "SELECT * FROM kinds");
        twin.assertAllSame(
                "ALTER TABLE t DROP FOREIGN KEY t_ibfk_1, DROP CHECK t_chk_1", "INSERT INTO t VALUES (99, 1, 0)");
    }

    @Test
    void aKeyMayComeBeforeItsParent(Twin twin) {
        twin.assertAllSame(
                "SET foreign_key_checks = 0",
                "CREATE TABLE t (id INT, k INT, FOREIGN KEY (k) REFERENCES copied (id))",
                "CREATE TABLE copied (id INT PRIMARY KEY)",
                "SET foreign_key_checks = 1");
        twin.assertSameError("INSERT INTO t VALUES (1, 1)", 1452);
    }

    @Test
    void checksThatOneSessionTurnsOffStayOnForOthers(Twin twin) {
        twin.assertAllSame("SET foreign_key_checks = 0, unique_checks = 0", "SELECT * FROM parent");

        CLUSTER.twin("ruled").assertSame("SELECT id, @@foreign_key_checks, @@unique_checks FROM parent");
    }

    @Test
    void aVindexColumnMayGrowOrChangeWhileEmpty(Twin twin) {
        twin.assertAllSame(
                "CREATE TABLE named (name VARCHAR(5) COLLATE utf8mb4_bin)",
                "ALTER TABLE named MODIFY name VARCHAR(5)",
                "INSERT INTO named VALUES ('a'), ('b'), ('c')",
                "ALTER TABLE named MODIFY name VARCHAR(9) NOT NULL",
                "SELECT * FROM named WHERE name = 'B'");
        twin.assertRefused("ALTER TABLE named CONVERT TO CHARACTER SET latin1", "collation");
        twin.assertAllSame(
                "CREATE TABLE t (id INT PRIMARY KEY)",
                "INSERT INTO t VALUES (1), (4), (30)",
                "ALTER TABLE t MODIFY id BIGINT AUTO_INCREMENT",
                "INSERT INTO t VALUES ()",
                "SELECT * FROM t WHERE id IN (4, 31)");
    }

    @Test
    void aNewUniqueKeyIsCheckedAcrossShards(Twin twin) {
        twin.assertAllSame(
                "CREATE TABLE t (id INT PRIMARY KEY, v INT, s VARCHAR(9) COLLATE utf8mb4_bin)",
                "INSERT INTO t VALUES (1, 7, 'ab'), (4, 7, 'AB'), (3, NULL, 'ac'), (2, NULL, NULL)");
        assertThat(twin.assertSameError("CREATE UNIQUE INDEX one ON t (v)", 1062)
                        .message())
                .isEqualTo("Duplicate entry '7' for key 't.one'");
        twin.assertSameError("ALTER TABLE t ADD UNIQUE (s(1))", 1062);
        twin.assertSameError("ALTER TABLE t ADD UNIQUE ((v + 1))", 1062);
        twin.assertSameError("ALTER TABLE t ADD c INT DEFAULT 3, ADD UNIQUE (c, v)", 1062);
        twin.assertAllSame(
                "ALTER TABLE t ADD UNIQUE (s)", "ALTER TABLE t ADD n INT UNIQUE", "ALTER TABLE t RENAME COLUMN s TO r");
        twin.assertSameError("ALTER TABLE t MODIFY r VARCHAR(9) COLLATE utf8mb4_0900_ai_ci", 1062);
        twin.assertSameError("INSERT INTO t (id, r) VALUES (5, 'AB'), (6, 'ab')", 1062);
    }

    @Test
    void copiesOfAReferenceTableGetOneNow(Twin twin) {
        twin.assertAllSame(
                "CREATE TABLE copied (id INT PRIMARY KEY)",
                "INSERT INTO copied VALUES (1), (2)",
                "ALTER TABLE copied MODIFY id BIGINT",
                "ALTER TABLE copied ADD at DATETIME(6) DEFAULT NOW(6)");
        assertThat(CLUSTER.shards("ruled").stream()
                        .flatMap(shard -> shard.column("SELECT at FROM copied").stream())
                        .distinct())
                .hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE t SELECT * FROM parent",
                "CREATE TABLE t AS SELECT v AS id, COUNT(*), AVG(id) a, MAX(name) m FROM parent GROUP BY v",
                "CREATE TABLE t (extra INT DEFAULT 4, PRIMARY KEY (id), CHECK (extra > 0)) SELECT id, 'é' s FROM parent ORDER BY id LIMIT 3",
                "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY) SELECT name FROM parent ORDER BY name",
                "CREATE TABLE t (PRIMARY KEY (id)) IGNORE SELECT 1 AS id FROM parent WHERE id < 3",
                "CREATE TABLE t WITH c AS (SELECT id FROM parent) SELECT id FROM c UNION SELECT id + 50 FROM kinds"
            })
    void createsATableFromAQuery(String sql, Twin twin) {
        twin.assertAllSame(
                sql,
                "SELECT * FROM t",
                "SELECT * FROM t WHERE id = 2",
                "CREATE TABLE IF NOT EXISTS t SELECT 77 AS id",
                "SELECT * FROM t");
        twin.assertSameError("CREATE TABLE t SELECT 77 AS id", 1050);
        twin.assertSame("SELECT COUNT(*) FROM t");
    }

    @Test
    void aFailedCreateFromAQueryLeavesNoTable(Twin twin) {
        twin.assertSameError("CREATE TABLE t (UNIQUE (v)) SELECT * FROM parent", 1062);
        twin.assertSameError("SELECT * FROM t", 1146);
    }

    @Test
    void takesWhatADumpSays(Twin twin) {
        twin.assertAllSame(
                "/*!40000 ALTER TABLE parent DISABLE KEYS */", "CREATE VIEW v AS SELECT 1 AS id", "DROP VIEW v");
        twin.ask(
                        "/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER=`gone`@`%` SQL SECURITY DEFINER */ /*!50001 VIEW v AS SELECT id FROM parent */")
                .ok();
        assertThat(twin.ask("SELECT * FROM v WHERE id = 4").column(0)).containsExactly("4");
        twin.ask("DROP VIEW v").ok();
    }
}
