package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that were made straight on a shard, unchecked. Each shard has one connection, which all clients share. */
class StoredCodeStateTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.unsharded("legacy")
                            .with(
                                    "CREATE TABLE item (id INT PRIMARY KEY, n INT)",
                                    "INSERT INTO item VALUES (1, 0), (2, 0), (3, 0)",
                                    "CREATE TABLE relay (n INT)",
                                    "CREATE TABLE plain (n INT)",
                                    "CREATE TABLE zoned (n INT)",
                                    "CREATE TABLE entry (id INT PRIMARY KEY AUTO_INCREMENT, n INT)"),
                    Keyspace.unsharded("other"),
                    Keyspace.hashedById("spread", "part")
                            .with("CREATE TABLE part (id INT PRIMARY KEY)", "INSERT INTO part VALUES (1), (4)"))
            .set("pool.size", 1)
            .withSessionState();

    private static final String STATE = "SELECT @v, @@time_zone, @@foreign_key_checks, 1 / 3, YEAR(NOW()) = 1970";

    @BeforeAll
    static void createPrograms() {
        define(
                "legacy",
                "CREATE PROCEDURE assign() SELECT 'secret' INTO @v",
                "CREATE PROCEDURE fail() BEGIN SET @v = 1.50; SELECT * FROM missing; END",
                "CREATE PROCEDURE compose() BEGIN SET @s = CONCAT('SET @', 'v = 5'); PREPARE s FROM @s; EXECUTE s; DROP PREPARE s; END",
                "CREATE PROCEDURE configure() SET time_zone = '+03:00', foreign_key_checks = 0, div_precision_increment = 8",
                "CREATE PROCEDURE stop_clock() SET timestamp = 100000",
                "CREATE PROCEDURE seed() SET rand_seed1 = 1, rand_seed2 = 2",
                "CREATE PROCEDURE change_log() SET binlog_row_image = MINIMAL",
                "CREATE PROCEDURE note() BEGIN CREATE TEMPORARY TABLE IF NOT EXISTS notes (n INT); INSERT INTO notes VALUES (1); SELECT COUNT(*) FROM notes; END",
                "CREATE PROCEDURE prepare_one() PREPARE one FROM 'SELECT 1'",
                "CREATE PROCEDURE execute_one() EXECUTE one",
                "CREATE PROCEDURE page() SELECT SQL_CALC_FOUND_ROWS id FROM item ORDER BY id LIMIT 1",
                "CREATE PROCEDURE take_lock() DO GET_LOCK('legacy job', 0)",
                "CREATE FUNCTION bump() RETURNS INT NO SQL RETURN @v := COALESCE(@v, 0) + 1",
                "CREATE FUNCTION `std`(n INT) RETURNS INT NO SQL RETURN @v := n",
                "CREATE PROCEDURE limit_joins() SET max_join_size = 1",
                "CREATE FUNCTION counted() RETURNS INT NO SQL RETURN FOUND_ROWS()",
                "CREATE FUNCTION affected() RETURNS INT NO SQL RETURN ROW_COUNT()",
                "CREATE FUNCTION last_id() RETURNS INT NO SQL RETURN LAST_INSERT_ID()",
                "CREATE TRIGGER total BEFORE INSERT ON entry FOR EACH ROW SET @v = COALESCE(@v, 0) + NEW.n",
                "CREATE TRIGGER pass_on AFTER INSERT ON relay FOR EACH ROW INSERT INTO entry (n) VALUES (NEW.n)",
                "CREATE TRIGGER rezone BEFORE INSERT ON zoned FOR EACH ROW SET NEW.n = 1, time_zone = '+05:00'",
                "CREATE TRIGGER tidy BEFORE INSERT ON plain FOR EACH ROW BEGIN SET NEW.n = ABS(NEW.n); UPDATE item SET n = n + 1; END",
                "CREATE VIEW entries AS SELECT * FROM entry",
                "CREATE VIEW bumping AS SELECT bump() AS n",
                "CREATE VIEW previous AS SELECT ROW_COUNT() AS affected, LAST_INSERT_ID() AS id");
        define("other", "CREATE PROCEDURE take_lock() DO GET_LOCK('other job', 0)");
        define("spread", "CREATE TRIGGER total BEFORE INSERT ON part FOR EACH ROW SET @v = COALESCE(@v, 0) + 1");
        // The proxy reads a table's triggers again after its own DDL.
        for (String table : List.of("entry", "relay", "plain", "zoned", "spread.part")) {
            CLUSTER.proxy().execute("legacy", "ALTER TABLE " + table + " COMMENT ''");
        }
    }

    private static void define(String keyspace, String... statements) {
        CLUSTER.reference().execute(keyspace, statements);
        CLUSTER.shards(keyspace).forEach(shard -> shard.execute(statements));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CALL assign()",
                "CALL fail()",
                "CALL compose()",
                "CALL configure()",
                "CALL stop_clock()",
                "SELECT /*+ SET_VAR(timestamp = 100000) */ 1 FROM item",
                "SELECT bump() FROM item",
                "SELECT * FROM bumping",
                "SET @w = bump()",
                "SELECT std (3)",
                "SHOW TABLES WHERE std (3) = 0",
                "SHOW VARIABLES WHERE std (3) = 0",
                "SELECT /*+ SET_VAR(timestamp = 100000) */ IS_FREE_LOCK('none')",
                "INSERT INTO entry (n) VALUES (2), (3)",
                "INSERT INTO relay VALUES (2)",
                "INSERT INTO zoned VALUES (2)",
                "INSERT INTO entries (n) VALUES (2)"
            })
    void whatCodeLeavesIsItsOwnClients(String sql, Twin twin) {
        Twin another = CLUSTER.twin("legacy");
        twin.assertSameOutcome(Sql.text(sql));
        another.assertSame(STATE + " FROM item");
        twin.assertAllSame(STATE + " FROM item", STATE + " FROM spread.part WHERE id = 4", "BEGIN");
        twin.assertSameOutcome(Sql.prepared(sql));
        twin.assertAllSame(STATE, "COMMIT");
        another.assertSame(STATE + " FROM item");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "SELECT * FROM spread.part; counted()",
                "SELECT * FROM item WHERE id = 9; counted()",
                "SELECT 1 FROM item a, item b, item c, item d, item e, item f, item g; counted()",
                "SELECT * FROM spread.part; affected()",
                "DELETE FROM spread.part WHERE id > 50; affected()",
                "UPDATE item SET n = n + 1; affected()",
                "UPDATE item SET n = n + 1; affected FROM previous",
                "SET @w = 1; affected()",
                "DO LAST_INSERT_ID(7); last_id()",
                "DO LAST_INSERT_ID(7); id FROM previous"
            })
    void codeSeesItsOwnClientsLastStatement(String last, String question, Twin twin) {
        Twin another = CLUSTER.twin("legacy");
        for (Sql sql : new Sql[] {Sql.text("SELECT " + question), Sql.prepared("SELECT " + question)}) {
            twin.assertSame(last);
            another.assertAllSame("SELECT LAST_INSERT_ID(99) FROM item a, item b");
            twin.assertSame(sql);
        }
    }

    @Test
    void aProceduresCountOfRowsIsItsClients(Twin twin) {
        twin.ask("CALL page()");
        assertThat(twin.ask("SELECT FOUND_ROWS()").column(0)).containsExactly("3");
    }

    @Test
    void tablesStatementsAndLocksLastAsLongAsTheirSession() throws SQLException {
        try (Twin first = CLUSTER.twin("legacy")) {
            first.assertAllSame(
                    "CALL note()", "CALL note()", "CALL prepare_one()", "CALL execute_one()", "CALL take_lock()");
            first.assertAllSame(
                    "SELECT IS_FREE_LOCK('legacy job')", "SELECT RELEASE_LOCK('legacy job')", "CALL take_lock()");
        }
        Twin second = CLUSTER.twin("legacy");
        second.assertSameError("CALL execute_one()", 1243);
        second.assertSame("CALL note()");
        assertThat(second.ask("SELECT IS_FREE_LOCK('legacy job')").column(0)).containsExactly("1");
    }

    @Test
    void aTriggerThatKeepsToTablesCostsNoInspection(Twin twin) {
        String inspections = "SELECT SUM(COUNT_STAR) FROM performance_schema.events_statements_summary_by_digest"
                + " WHERE SCHEMA_NAME = DATABASE() AND DIGEST_TEXT LIKE '%RELEASE\\_ALL\\_LOCKS%'";
        Shard shard = CLUSTER.shards("legacy").getFirst();
        List<String> before = shard.column(inspections);
        twin.assertSame("INSERT INTO plain VALUES (-1)");
        assertThat(shard.column(inspections)).isEqualTo(before);
        twin.assertSame("INSERT INTO relay VALUES (1)");
        assertThat(shard.column(inspections)).isNotEqualTo(before);
    }

    @Test
    void whatExplainAssignsIsItsOwnClients(Twin twin) {
        assertThat(twin.ask("EXPLAIN SELECT * FROM item WHERE id = (SELECT @v := 1)")
                        .failed())
                .isFalse();
        CLUSTER.twin("legacy").assertSame("SELECT @v FROM item");
    }

    @Test
    void aLimitOnJoinsDoesNotStopTheInspection(Twin twin) {
        twin.assertAllSame("CALL limit_joins()", "CALL assign()", "SELECT @v, @@max_join_size");
    }

    @Test
    void noSeedReachesAnotherClient(Twin twin) {
        twin.assertSame("CALL seed()");
        assertThat(CLUSTER.twin("legacy").ask("SELECT RAND()").rows())
                .isNotEqualTo(twin.askReference(Sql.text("SELECT RAND()")).rows());
    }

    @Test
    void whatCannotBeKeptIsAnError(Twin twin) {
        twin.assertRefused("CALL other.take_lock()", "a named lock");
        assertThat(CLUSTER.shards("other").getFirst().column("SELECT IS_FREE_LOCK('other job')"))
                .containsExactly("1");
        twin.assertRefused("CALL change_log()", "binlog_row_image");
        twin.assertSame("SELECT @@binlog_row_image");
        twin.assertRefused("INSERT INTO spread.part VALUES (11), (12), (13), (14), (15), (16)", "@v");
        twin.assertAllSame("SELECT * FROM spread.part", "SELECT @v");
    }
}
