package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.transaction.Client;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AccessTest {
    private static final String STORE = """
            sharded: true
            vindexes:
              by_id: {type: hash}
              by_code: {type: consistent_lookup_unique, owner: item, params: {table: vault.item_code, from: code, to: keyspace_id}}
            tables:
              item:
                column_vindexes: [{column: id, name: by_id}, {column: code, name: by_code}]
                auto_increment: {column: id, sequence: vault.item_ids}
              rate: {type: reference, source: vault.rate}
            """;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    new Keyspace(
                            "vault",
                            List.of("-"),
                            "tables: {item_ids: {type: sequence}, rate: {}}",
                            List.of(
                                    "CREATE TABLE secret (id INT PRIMARY KEY)",
                                    "INSERT INTO secret VALUES (7)",
                                    "CREATE TABLE rate (id INT PRIMARY KEY)",
                                    "CREATE TABLE item_code (code INT PRIMARY KEY, keyspace_id VARBINARY(32))",
                                    "CREATE TABLE item_ids (id INT PRIMARY KEY, next_id BIGINT, cache BIGINT)",
                                    "INSERT INTO item_ids VALUES (0, 100, 10)",
                                    "CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM secret; RETURN 1; END",
                                    "CREATE PROCEDURE wipe_all() DELETE FROM secret",
                                    "CREATE VIEW wiping AS SELECT wipe() AS done",
                                    "CREATE VIEW wiping_twice AS SELECT * FROM wiping",
                                    "CREATE VIEW secrets AS SELECT * FROM secret")),
                    Keyspace.sharded("store", 2, STORE)
                            .with(
                                    "CREATE TABLE item (id BIGINT PRIMARY KEY, code INT, size INT)",
                                    "CREATE TABLE rate (id INT PRIMARY KEY)",
                                    "INSERT INTO item VALUES (1, 11, 4), (4, 44, 1)"),
                    Keyspace.unsharded("notes").with("CREATE TABLE note (id INT PRIMARY KEY)"))
            .set("users.clerk.password", "clerk-secret")
            .set("users.clerk.keyspaces", List.of("store", "notes"))
            .set("users.reader.password", "reader-secret")
            .set("users.reader.read_only", true);

    @Test
    void aLimitedUserSeesOnlyItsKeyspaces() {
        try (Client clerk = client("clerk", "store")) {
            assertThat(clerk.rows("SHOW DATABASES").toString())
                    .contains("store", "notes")
                    .doesNotContain("vault");
            assertThat(clerk.rows("SELECT TABLE_SCHEMA FROM information_schema.TABLES")
                            .toString())
                    .contains("store")
                    .doesNotContain("vault");
            assertThat(clerk.rows("SHOW VITESS_SHARDS").toString()).doesNotContain("vault");
            assertThat(clerk.rows("SHOW GRANTS").toString()).doesNotContain("vault");
            assertThat(clerk.outcome("USE vault")).isEqualTo(1044);
            assertThat(clerk.outcome("USE `vault:-`")).isEqualTo(1044);
        }
        assertThatThrownBy(() -> client("clerk", "vault")).hasMessageContaining("Access denied");
    }

    @ParameterizedTest
    @ValueSource(strings = {"store", "store:-80", "notes"})
    void aLimitedUserReachesNoOtherDatabase(String target) {
        try (Client owner = client("app", "store");
                Client clerk = client("clerk", "notes").run("USE `" + target + "`")) {
            // Another user's cached plan must not serve.
            owner.run("USE `" + target.replaceAll(":.*", "") + "`", "SELECT * FROM vault.secret");
            for (String table : List.of(
                    "vault.secret",
                    "vault_0.secret",
                    "notes.vault_0.secret",
                    "store.mysql.user",
                    "mysql.user",
                    "_shardgate.placements",
                    "`mysql` . `db`")) {
                for (String sql : List.of(
                        "SELECT * FROM %s",
                        "SELECT 1 /*!80000 FROM %s */",
                        "SELECT (SELECT COUNT(*) FROM %s)",
                        "WITH c AS (TABLE %s) SELECT * FROM c",
                        "SET @leak = (SELECT COUNT(*) FROM %s)",
                        "DO (SELECT COUNT(*) FROM %s)",
                        "PREPARE leak FROM 'SELECT * FROM %s'",
                        "EXPLAIN SELECT * FROM %s",
                        "VEXPLAIN QUERIES SELECT * FROM %s",
                        "SHOW CREATE TABLE %s",
                        "SHOW COLUMNS FROM %s",
                        "SHOW TABLES WHERE EXISTS (SELECT 1 FROM %s)",
                        "SHOW COLLATION WHERE EXISTS (SELECT 1 FROM %s)",
                        "CHECKSUM TABLE %s",
                        "LOCK TABLES %s READ",
                        "CREATE VIEW leak AS SELECT * FROM %s",
                        "CREATE TABLE leak LIKE %s",
                        "CREATE TABLE leak AS SELECT * FROM %s",
                        "CREATE TABLE leak (id INT) SELECT * FROM %s",
                        "CREATE TABLE leak (TABLE %s)",
                        "CREATE TABLE leak (id INT, FOREIGN KEY (id) REFERENCES %s (id))",
                        "CREATE TABLE leak (id INT NOT NULL) ENGINE = MERGE UNION = (%s)",
                        "CREATE TEMPORARY TABLE leak SELECT * FROM %s",
                        "CREATE PROCEDURE leak() SELECT * FROM %s",
                        "CREATE FUNCTION leak() RETURNS INT RETURN (SELECT COUNT(*) FROM %s)")) {
                    assertThat(clerk.outcome(sql.formatted(table)))
                            .as(sql, table)
                            .isNotZero();
                }
            }
            for (String sql : List.of(
                    "SELECT vault.wipe()",
                    "SELECT vault_0.wipe()",
                    "CALL vault.wipe_all()",
                    "CALL vault_0.wipe_all()",
                    "SELECT sys.version_major()",
                    "SELECT NEXT VALUE FROM vault.item_ids",
                    "DELETE FROM vault.secret",
                    "DROP TABLE vault.secret",
                    "DROP TABLE notes.vault_0.secret",
                    "CREATE FUNCTION notes.leak() RETURNS INT RETURN notes.vault_0.wipe()",
                    "SELECT GET_LOCK('any', 0), wipe()",
                    "RENAME TABLE vault.secret TO notes.taken",
                    "ALTER TABLE notes.note RENAME vault_0.note",
                    "INSERT INTO store.rate VALUES (1)",
                    "TRUNCATE store.rate",
                    "SHOW TABLES FROM vault",
                    "SHOW TABLES FROM mysql")) {
                assertThat(clerk.outcome(sql)).as(sql).isNotZero();
            }
            assertThat(owner.value("SELECT id FROM vault.secret")).isEqualTo("7");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"store", "store:-80", "notes"})
    void nobodyReachesAServersFilesOrSettings(String target) {
        try (Client owner = client("app", "notes").run("USE `" + target + "`")) {
            for (String sql : List.of(
                    "SELECT LOAD_FILE('absent')",
                    "SELECT `load_file`('absent')",
                    "SELECT /*! load_file */ ('absent')",
                    "SET @file = LOAD_FILE('absent')",
                    "CREATE VIEW files AS SELECT LOAD_FILE('absent')",
                    "CREATE FUNCTION files() RETURNS BLOB RETURN `LOAD_FILE`('absent')",
                    "SHOW COLLATION WHERE `LOAD_FILE`('absent') IS NULL",
                    "SELECT 1 INTO OUTFILE 'absent'",
                    "LOAD DATA INFILE 'absent' INTO TABLE notes.note",
                    "CREATE TABLE files (id INT) DATA DIRECTORY = '/absent'",
                    "SET GLOBAL max_connections = 1000",
                    "SET @a = 1, @@global.max_connections = 1000",
                    "SET /*!80000 GLOBAL */ max_connections = 1000",
                    "SET @@GLOBAL . max_connections = 1000",
                    "SET NAMES utf8mb4, GLOBAL max_connections = 1000",
                    "PREPARE wide FROM 'SET GLOBAL max_connections = 1000'",
                    "CREATE PROCEDURE wide() SET GLOBAL max_connections = 1000",
                    "CREATE TABLE files (id INT) INDEX DIRECTORY '/absent'",
                    "SET binlog_row_image = MINIMAL",
                    "SET sql_log_off = 1",
                    "SET ROLE ALL",
                    "FLUSH PRIVILEGES",
                    "SELECT * FROM performance_schema.threads")) {
                assertThatThrownBy(() -> owner.run(sql))
                        .as(sql)
                        .isInstanceOf(Client.Refused.class)
                        .hasMessageNotContaining("secure-file-priv");
            }
        }
    }

    @Test
    void theVschemaMayKeepLookupsAndSequencesOutOfAUsersSight() {
        try (Client clerk = client("clerk", "store")) {
            clerk.run("INSERT INTO item (code, size) VALUES (55, 9)", "UPDATE item SET code = 56 WHERE code = 55");
            assertThat(clerk.number("SELECT id FROM item WHERE code = 56")).isGreaterThanOrEqualTo(100);
            assertThat(CLUSTER.proxy().column("vault", "SELECT code FROM item_code"))
                    .contains("56")
                    .doesNotContain("55");
            clerk.run("DELETE FROM item WHERE code = 56", "ALTER TABLE item COMMENT 'things'");
            assertThat(clerk.number("SELECT COUNT(*) FROM rate")).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"store", "store:-80"})
    void aReadOnlyUserChangesNothing(String target) {
        try (Client owner = client("app", "store").run("USE `" + target + "`");
                Client reader = client("reader", "store").run("USE `" + target + "`")) {
            owner.run("UPDATE item SET size = 4 WHERE id = 1");
            reader.run(
                    "SET SESSION TRANSACTION READ WRITE",
                    "START TRANSACTION READ WRITE",
                    "SELECT * FROM item WHERE id = 1");
            for (String sql : List.of(
                    "UPDATE item SET size = 4 WHERE id = 1",
                    "DELETE FROM item",
                    "INSERT INTO item VALUES (9, 9, 9)",
                    "WITH c AS (SELECT 1) DELETE FROM item",
                    "SELECT * FROM item FOR UPDATE",
                    "PREPARE change_it FROM 'DELETE FROM item'",
                    "VEXPLAIN /*vt+ EXECUTE_DML_QUERIES */ QUERIES DELETE FROM item",
                    "TRUNCATE item",
                    "CREATE TABLE other (id INT)",
                    "LOCK TABLES item WRITE",
                    "OPTIMIZE TABLE item",
                    "SELECT NEXT VALUE FROM vault.item_ids",
                    "CALL vault.wipe_all()")) {
                assertThat(reader.outcome(sql)).as(sql).isEqualTo(1142);
            }
            reader.run("ROLLBACK");
        }
    }

    @Test
    void aReadOnlyUserCallsNoFunctionThatTheProxyHasYetToSee() {
        Shard vault = CLUSTER.shards("vault").getFirst();
        ConfigFile config = CLUSTER.config().set("control.schema_refresh", "1h");
        try (Client reader = new Client(CLUSTER.startProxy(config).as("reader", "reader-secret"), "vault")) {
            assertThat(reader.value("SELECT id FROM secret")).isEqualTo("7");
            vault.server()
                    .endpoint()
                    .execute(
                            vault.database(),
                            "CREATE FUNCTION fresh() RETURNS INT BEGIN DELETE FROM secret; RETURN 1; END",
                            "CREATE VIEW freshly AS SELECT fresh() AS done");

            assertThat(reader.outcome("SELECT fresh()")).isEqualTo(1142);
            assertThat(reader.outcome("SELECT * FROM freshly")).isEqualTo(1142);
            assertThat(reader.outcome("SHOW COLLATION WHERE fresh()")).isEqualTo(1235);
            assertThat(reader.value("SELECT id FROM secret")).isEqualTo("7");
        }
    }

    @Test
    void aReadOnlyUserReadsButCallsNoFunction() {
        try (Client reader = client("reader", "vault")) {
            for (String sql : List.of(
                    "SELECT wipe()",
                    "SELECT wípe()",
                    "SET @done = wipe()",
                    "SELECT * FROM wiping",
                    "SELECT * FROM wiping_twice")) {
                assertThat(reader.outcome(sql)).as(sql).isEqualTo(1142);
            }
            assertThat(reader.value("SELECT * FROM secrets")).isEqualTo("7");
            assertThat(reader.number("SELECT COUNT(*) FROM store.item a JOIN store.item b ON a.size = b.id"))
                    .isEqualTo(2);
            reader.run("LOCK TABLES secret READ", "UNLOCK TABLES");
            assertThat(reader.value("SHOW GRANTS")).startsWith("GRANT SELECT");
        }
    }

    @Test
    void aFunctionIsLookedForInTheSessionsKeyspaceAlone() {
        try (Client reader = client("reader", "notes")) {
            assertThat(reader.outcome("SELECT wipe() FROM vault.rate")).isEqualTo(1305);
            assertThat(reader.outcome("SHOW COLUMNS FROM vault.rate WHERE wipe()"))
                    .isEqualTo(1235);
            reader.run("USE vault");
            assertThat(reader.outcome("SHOW COLLATION WHERE wipe()")).isEqualTo(1235);
            reader.run("USE information_schema");
            assertThat(reader.outcome("SELECT wipe()")).isEqualTo(1305);
            assertThat(reader.value("SELECT * FROM vault.secret")).isEqualTo("7");
        }
    }

    @Test
    void anErrorAmongRowsNamesTheKeyspace() {
        try (Client clerk = client("clerk", "store")) {
            for (String condition : List.of("id = 1", "id > 0")) {
                assertThatThrownBy(() -> clerk.rows("SELECT id + 18446744073709551615 FROM item WHERE " + condition))
                        .hasMessageContaining("`store`.`item`");
            }
        }
    }

    private static Client client(String user, String database) {
        return new Client(CLUSTER.proxy().as(user, user + "-secret"), database);
    }
}
