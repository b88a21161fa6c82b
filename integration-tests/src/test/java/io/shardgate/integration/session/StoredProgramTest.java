package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.sql.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StoredProgramTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.unsharded("bank")
                    .with(
                            "CREATE TABLE account (id INT PRIMARY KEY AUTO_INCREMENT, balance INT, `end` INT)",
                            "CREATE TABLE audit (id INT, who VARCHAR(9))",
                            """
                            CREATE PROCEDURE deposit(IN amount INT, OUT total INT)
                            BEGIN
                              DECLARE step INT DEFAULT 0;
                              DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;
                              again: LOOP
                                SET step = step + CASE WHEN amount > 0 THEN 1 ELSE 2 END;
                                IF (step > 1) THEN LEAVE again; ELSEIF step < 0 THEN SET step = 0; END IF;
                              END LOOP again;
                              REPEAT SET step = step - LENGTH(REPEAT('x', 1)); UNTIL step < 1 END REPEAT;
                              CASE step WHEN 0 THEN INSERT INTO bank.account (balance) VALUES (amount); ELSE BEGIN END; END CASE;
                              SELECT a.id, a.balance, end FROM account a ORDER BY a.id DESC LIMIT 1;
                              SELECT 'second;';
                              SELECT SUM(balance) INTO total FROM account;
                            END""",
                            """
                            /*!50003 CREATE*/ /*!50003 TRIGGER noted AFTER INSERT ON account FOR EACH ROW IF NEW.balance > 0 THEN
                              INSERT INTO audit VALUES (NEW.id, @who);
                            END IF */""",
                            "CREATE TABLE stamp (id INT)",
                            "CREATE TABLE stay (id INT)",
                            "INSERT INTO stay VALUES (1)",
                            "CREATE FUNCTION stamped() RETURNS INT BEGIN INSERT INTO stamp VALUES (1); RETURN 1; END",
                            "CREATE VIEW stamping AS SELECT stamped() AS done",
                            "CREATE FUNCTION doubled(n INT) RETURNS INT DETERMINISTIC RETURN n * 2"),
            Keyspace.unsharded("post")
                    .with(
                            "CREATE TABLE stamp (id INT)",
                            "CREATE FUNCTION stamped() RETURNS INT BEGIN INSERT INTO stamp VALUES (2); RETURN 1; END",
                            "CREATE VIEW stamping AS SELECT stamped() AS done"),
            Keyspace.hashedById("branches", "till").with("CREATE TABLE till (id INT PRIMARY KEY)"));

    @Test
    void runInAnUnshardedKeyspace(Twin twin) {
        twin.assertAllSame(
                "SET @who = 'ann'",
                "CALL deposit(5, @total)",
                "BEGIN",
                "CALL bank.deposit(doubled(4), @total)",
                "ROLLBACK",
                "SELECT @total, LAST_INSERT_ID(), doubled(id), who FROM audit");
        twin.assertSameError("CALL missing", 1305);
        twin.assertSameRows(
                "SELECT routine_schema, routine_name FROM information_schema.routines WHERE routine_schema = 'bank' ORDER BY 2");
        assertThat(twin.ask("SHOW CREATE TRIGGER noted").column(2).getFirst()).contains("END IF");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT stamped()",
                "SET @done = stamped()",
                "SELECT * FROM stamping",
                "SELECT done FROM stamping, branches.till",
                "DELETE FROM stay WHERE stamped() = 0"
            })
    void aFunctionsWritesBelongToTheTransaction(String sql, Twin twin) {
        twin.assertAllSame("DELETE FROM stamp", "DELETE FROM branches.till", "INSERT INTO branches.till VALUES (1)");
        twin.assertSame("BEGIN");
        assertThat(twin.ask(sql).failed()).isFalse();
        twin.assertAllSame("ROLLBACK", "SELECT * FROM stamp");

        twin.assertSame("START TRANSACTION READ ONLY");
        twin.assertSameError(sql, 1792);
        twin.assertAllSame("SELECT doubled(2)", "COMMIT");

        long prepared = preparedBranches();
        twin.assertAllSame("BEGIN", "DELETE FROM branches.till WHERE id = 1", "INSERT INTO branches.till VALUES (1)");
        assertThat(twin.ask(sql).failed()).isFalse();
        twin.askReference(Sql.text(sql));
        twin.assertAllSame("COMMIT", "SELECT * FROM stamp");
        assertThat(preparedBranches()).as("two phases").isEqualTo(prepared + 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"SET autocommit = 1", "SET autocommit = 0", "BEGIN"})
    void aFailedReadAcrossShardsUndoesItsFunctionsWrites(String start, Twin twin) {
        twin.assertAllSame("DELETE FROM stamp", "DELETE FROM branches.till", "INSERT INTO branches.till VALUES (1)");
        twin.assertAllSame(start, "INSERT INTO stamp VALUES (7)");

        twin.assertSameError("SELECT done + id + 9223372036854775806 FROM stamping, branches.till", 1690);

        twin.assertAllSame("COMMIT", "SELECT * FROM stamp", "COMMIT");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SET autocommit = 1", "SET autocommit = 0", "BEGIN"})
    void aRestartedReadKeepsItsFunctionsWritesOnce(String start, Twin twin) {
        twin.assertAllSame(
                "DELETE FROM stamp", "DELETE FROM branches.till", "INSERT INTO branches.till VALUES (1), (2)", start);

        // The condition overflows on till 2 when it is pushed down, but the join drops that row first.
        twin.assertSame("SELECT t.id FROM stamping s STRAIGHT_JOIN (SELECT id FROM branches.till"
                + " WHERE id + 9223372036854775806 > 0) t ON t.id <= s.done");

        twin.assertAllSame("COMMIT", "SELECT * FROM stamp", "COMMIT");
    }

    @Test
    void aReadWhoseFunctionsWriteOnTwoShardsCommitsInTwoPhases(Twin twin) {
        twin.assertAllSame("DELETE FROM stamp", "DELETE FROM post.stamp");
        long prepared = preparedBranches();

        twin.assertSameRows("SELECT COUNT(*) FROM stamping a, post.stamping b");

        twin.assertAllSame("SELECT * FROM stamp", "SELECT * FROM post.stamp");
        assertThat(preparedBranches()).isEqualTo(prepared + 1);
    }

    private static long preparedBranches() {
        String sql = "SELECT COUNT_STAR FROM performance_schema.events_statements_summary_global_by_event_name"
                + " WHERE EVENT_NAME = 'statement/sql/xa_prepare'";
        return CLUSTER.shardServers().stream()
                .mapToLong(server ->
                        Long.parseLong(server.endpoint().column("", sql).getFirst()))
                .sum();
    }

    @Test
    void giveOutputParametersToAPreparedCall(Twin twin) throws SQLException {
        twin.assertSame("CREATE PROCEDURE halve(INOUT n INT) SET n = n / 2");

        try (CallableStatement call = twin.proxy().prepareCall("{call halve(?)}")) {
            call.setInt(1, 84);
            call.registerOutParameter(1, Types.INTEGER);
            call.execute();
            assertThat(call.getInt(1)).isEqualTo(42);
        }
        twin.assertAllSame(
                "PREPARE s FROM 'CALL halve(?)'",
                "SET @n = 10",
                "EXECUTE s USING @n",
                "SELECT @n",
                "DROP PROCEDURE halve");
    }

    @Test
    void endWhereTheNextStatementStarts() {
        CLUSTER.twin("bank", "allowMultiQueries=true")
                .assertSame("CREATE PROCEDURE two() BEGIN SELECT 1; SELECT 2; END; CALL two; DROP PROCEDURE two");
    }

    @Test
    void loseTheirDefiner(Twin twin) {
        twin.ask("CREATE DEFINER = `someone`@`elsewhere` PROCEDURE owned() SELECT 1")
                .ok();

        assertThat(twin.ask("SHOW CREATE PROCEDURE owned").column(2).getFirst()).doesNotContain("someone");
        twin.ask("DROP PROCEDURE owned").ok();
    }

    @Test
    void areRefusedInAShardedKeyspace(Twin twin) {
        twin.assertRefused(
                "CREATE TRIGGER branches.moved BEFORE INSERT ON branches.till FOR EACH ROW SET NEW.id = 1",
                "sharded keyspace");
        twin.assertRefused("CREATE PROCEDURE branches.counted() SELECT COUNT(*) FROM till", "sharded keyspace");
        twin.assertRefused("CALL branches.counted", "sharded keyspace");
        twin.assertRefused("CALL deposit((SELECT COUNT(*) FROM branches.till), @total)", "subquery");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            SELECT * FROM mysql.user | database mysql
            SELECT * FROM account a JOIN audit b ON a.id = b.id, `later`.t | database later
            SELECT * FROM (account, (later.t)) | database later
            INSERT IGNORE INTO branches.till VALUES (1) | database branches
            SELECT later.f() | database later
            SELECT table_name FROM information_schema.tables | database information_schema
            PREPARE s FROM @text | PREPARE
            SELECT LOAD_FILE('x') | LOAD_FILE
            SELECT 1 INTO OUTFILE 'x' | OUTFILE
            DROP TABLE audit | DROP
            COMMIT | COMMIT
            SELECT DATABASE() | DATABASE
            DO GET_LOCK('x', 0) | GET_LOCK
            SET GLOBAL max_connections = 151 | GLOBAL
            SET sql_mode = '' | sql_mode
            SET @@time_zone = '+01:00' | time_zone
            SET @left = 1 | @left
            SELECT 1 INTO @left | @left
            """)
    void mayNotLeaveTheirKeyspaceOrStateBehind(String statement, String cause, Twin twin) {
        twin.assertRefused("CREATE PROCEDURE refused() BEGIN " + statement + "; END", cause);
    }
}
