package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.MysqlClient;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Variables, parameters and listings in their less usual forms. */
class SessionCornersTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.hashedById("corners", "word")
                            .with(
                                    "CREATE TABLE word (id INT PRIMARY KEY, name VARCHAR(9) COLLATE utf8mb4_bin, price DECIMAL(5, 2))",
                                    "INSERT INTO word VALUES (1, 'a', 1), (4, 'B', 2), (9, 'c', 3), (10, 'd', 4)"),
                    Keyspace.unsharded("corner_programs")
                            .with("CREATE TABLE pair (id INT PRIMARY KEY)", "INSERT INTO pair VALUES (1), (2), (3)"))
            .set("users.reader.password", "reader-secret")
            .set("users.reader.read_only", true);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "(SELECT MAX(id) FROM word WHERE id > 50)",
                "(SELECT name FROM word WHERE id = 50)",
                "(SELECT price FROM word WHERE id = 50)",
                "CAST(NULL AS UNSIGNED)",
                "CAST(NULL AS DOUBLE)",
                "CAST(NULL AS DATE)",
                "CAST(NULL AS CHAR CHARACTER SET latin1)",
                "NULL"
            })
    void aNullVariableKeepsItsType(String value, Twin twin) {
        twin.assertAllSame("SET @w = " + value, "SELECT " + value + " INTO @x", "SET @y = 1", "SET @y = NULL");
        twin.assertSameRows("SELECT MAX(COALESCE(@w, id)), MAX(COALESCE(@x, id)), MAX(COALESCE(@y, id)) FROM word");
        twin.assertSame("SELECT @w, @y, COLLATION(@w) FROM word WHERE id = 4");
    }

    @ParameterizedTest
    @ValueSource(strings = {"EXIT", "CONTINUE"})
    void aHandlerCutsAProceduresRowsShort(String kind, Twin twin) {
        String procedure = "corner_programs.on_" + kind;
        twin.assertSame("CREATE PROCEDURE " + procedure + "() BEGIN DECLARE " + kind
                + " HANDLER FOR SQLEXCEPTION SELECT 'caught';"
                + " SELECT (SELECT id FROM pair WHERE id < p.id) AS n FROM pair p; SELECT 'last'; END");
        // Connector/J can't read MySQL's own reply.
        for (Sql call : List.of(Sql.text("CALL " + procedure), Sql.prepared("CALL " + procedure))) {
            assertThat(twin.ask(call).facts(true))
                    .filteredOn(fact -> fact.startsWith("row ") || fact.startsWith("error "))
                    .startsWith("row NULL", "row 1", "row 'caught'")
                    .hasSize(kind.equals("EXIT") ? 3 : 4);
        }
    }

    @ParameterizedTest
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    @ValueSource(
            strings = {
                "SELECT GROUP_CONCAT(? ORDER BY ?)",
                "SELECT GROUP_CONCAT(id ORDER BY ?, id), ? FROM word",
                "SELECT GROUP_CONCAT(id ORDER BY ?), ? FROM word WHERE id = 4"
            })
    void preparesWhatMysqlDescribesInPart(String sql, Twin twin) {
        twin.assertAllSame("PREPARE p FROM '" + sql + "'", "SET @n = 7");
        Answer expected = twin.askReference(Sql.text("EXECUTE p USING @n, @n"));
        assertThat(twin.ask("EXECUTE p USING @n, @n").rows()).isEqualTo(expected.rows());
        assertThat(twin.ask(Sql.prepared(sql, 7, 7)).column(0)).isEqualTo(expected.column(0));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 1 LIMIT ?",
                "SELECT id FROM word ORDER BY id LIMIT ?",
                "SELECT id FROM word ORDER BY id LIMIT 1 OFFSET ?",
                "SELECT id FROM word ORDER BY id LIMIT 1, ?",
                "UPDATE word SET price = price ORDER BY id LIMIT ?",
                "SELECT NTILE(?) OVER (ORDER BY id) FROM word",
                "SELECT LAG(COALESCE(id, 0), ?) OVER (ORDER BY id) FROM word",
                "SELECT SUM(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND ? FOLLOWING) FROM word"
            })
    void executeCountsRowsWithIntegersAlone(String sql, Twin twin) {
        twin.assertSame("PREPARE p FROM '" + sql + "'");
        for (String value : List.of("'x'", "'2'", "2.0", "2e0")) {
            twin.assertSame("SET @n = " + value);
            twin.assertSameError("EXECUTE p USING @n", 1210);
        }
        twin.assertAllSame("SET @n = 2", "EXECUTE p USING @n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"WHERE id = 4 LIMIT ?", "ORDER BY id LIMIT ?", "ORDER BY id LIMIT ?, 2"})
    void theBinaryProtocolConvertsALimit(String rest, Twin twin) {
        for (Object value :
                Arrays.asList("x", "2", "1.9", "-1", -1, 2.0, new BigDecimal("2"), new BigDecimal("1.5"), null)) {
            twin.assertSameOutcome(
                    Sql.prepared("SELECT id FROM word " + rest, value).ordered());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"NAMES binary", "CHARACTER SET binary", "character_set_connection = binary", "NAMES latin1"})
    void listsUnderAnyCharacterSet(String setting) {
        String script = "USE corners; SET " + setting + """
                ; SHOW FULL TABLES; SHOW TABLES LIKE 'w%'; SHOW DATABASES LIKE 'corners'; SHOW TRIGGERS;
                SHOW TABLE STATUS LIKE 'none'; SHOW VARIABLES LIKE 'character\\_set\\_res%';
                SELECT column_name, column_type FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY 1;""";
        assertThat(MysqlClient.run(CLUSTER.proxy(), script).successText())
                .isEqualTo(MysqlClient.run(CLUSTER.reference(), script).successText());
    }

    @ParameterizedTest
    @ValueSource(strings = {"?", "?, 1", "1 OFFSET ?"})
    void executeRejectsANegativeLimit(String limit, Twin twin) {
        twin.assertAllSame("PREPARE p FROM 'SELECT id FROM word LIMIT " + limit + "'", "SET @n = -1");
        twin.assertSameError("EXECUTE p USING @n", 1690);
    }

    @Test
    void aViewCannotBePreparedWithAParameter(Twin twin) {
        twin.assertSameError("PREPARE p FROM 'CREATE VIEW asked AS SELECT ?'", 1351);
    }

    @Test
    void aHintLendsNoPrivilege(Twin twin) {
        assertThat(twin.ask("SELECT /*+ SET_VAR(default_table_encryption = ON) */ 1")
                        .failure()
                        .number())
                .isEqualTo(1227);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT /*+ SET_VAR(sql_select_limit = 1) */ id FROM word ORDER BY id DESC",
                "SELECT /*+ SET_VAR(sql_select_limit = 1) SET_VAR(time_zone =) */ price, COUNT(*) FROM word GROUP BY 1 ORDER BY 1",
                "SELECT /*+ UNKNOWN(1) SET_VAR(sql_select_limit = 1) */ id FROM word ORDER BY id",
                "SELECT /*+ SET_VAR(timestamp = 100000) */ COUNT(*), NOW() FROM word WHERE YEAR(NOW()) = 1970",
                "SELECT /*+ SET_VAR(time_zone = '+05:30') */ a.id FROM word a JOIN word b ON a.price = b.id WHERE MINUTE(FROM_UNIXTIME(a.id)) = 30 AND MINUTE(FROM_UNIXTIME(b.id)) = 30 ORDER BY 1"
            })
    void aHintedSettingHoldsAcrossShardsForItsStatementAlone(String sql, Twin twin) {
        for (String next : List.of("BEGIN", "COMMIT")) {
            assertThat(twin.ask(sql).rows())
                    .isEqualTo(twin.askReference(Sql.text(sql)).rows());
            twin.assertSameRows("SELECT id, FROM_UNIXTIME(id) FROM word ORDER BY id");
            assertThat(twin.ask("SELECT YEAR(NOW()) FROM word").column(0))
                    .hasSize(4)
                    .doesNotContain("1970");
            twin.assertSame(next);
        }
    }

    @Test
    void aHintedSettingThatCannotHoldAcrossShardsIsRefused(Twin twin) {
        twin.assertRefused("SELECT /*+ SET_VAR(sql_mode = 'ANSI') */ COUNT(*) FROM word", "SET_VAR");
        twin.assertRefused("SELECT /*+ SET_VAR(sql_auto_is_null = 1) */ COUNT(*) FROM word", "SET_VAR");
        twin.assertSame("SELECT @@sql_mode");
    }

    @Test
    void countsQuestions(Twin twin) {
        long own = status(twin, "SESSION", "Questions");
        long all = status(twin, "GLOBAL", "Questions");
        Twin another = CLUSTER.twin("corners");
        another.assertSame("SELECT 1");
        assertThat(status(twin, "GLOBAL", "Questions")).isGreaterThan(all + 1);
        assertThat(status(twin, "SESSION", "Questions")).isEqualTo(own + 3);
        twin.assertAllSame("SET long_query_time = 0.001", "DO SLEEP(0.01)");
        assertThat(status(twin, "SESSION", "Slow_queries")).isPositive();
        assertThat(status(another, "SESSION", "Slow_queries")).isZero();
        assertThat(status(another, "GLOBAL", "Slow_queries")).isPositive();
        assertThat(status(another, "GLOBAL", "Opened_tables")).isPositive();
        assertThat(twin.ask("SHOW STATUS LIKE 'Ssl_cipher'").column(1)).containsExactly("");
        assertThat(MysqlClient.run(CLUSTER.proxy(), "status").successText()).containsPattern("Questions: [1-9]");
    }

    private static long status(Twin twin, String scope, String name) {
        return Long.parseLong(twin.ask("SHOW " + scope + " STATUS LIKE '" + name + "'")
                .column(1)
                .getFirst());
    }

    /** MySQL tells which variables take a privilege, so one that a later version adds is noticed. */
    @Test
    void lendsNoPrivilegeToAReader() throws SQLException {
        Endpoint mysql = CLUSTER.reference();
        mysql.execute("", "CREATE USER unprivileged IDENTIFIED BY 'secret'");
        try (Twin twin = new Twin(
                CLUSTER.proxy().as("reader", "reader-secret").connect(""),
                mysql.as("unprivileged", "secret").connect(""))) {
            List<String> privileged = mysql.column("", "SHOW SESSION VARIABLES").stream()
                    .map(name -> "SET SESSION %s = @@session.%<s".formatted(name))
                    .filter(set -> !set.contains("resultset_metadata"))
                    .filter(set -> twin.askReference(Sql.text(set)).facts(true).contains("error 1227 (42000)"))
                    .toList();
            assertThat(privileged)
                    .hasSizeGreaterThan(20)
                    .allSatisfy(
                            set -> assertThat(twin.ask(set).failed()).as(set).isTrue());
        } finally {
            mysql.execute("", "DROP USER unprivileged");
        }
    }

    @Test
    void lendsAWriterOnlyWhatShapesItsOwnWork(Twin twin) {
        twin.assertSame("SET sql_require_primary_key = 0, innodb_strict_mode = 0");
        assertThat(twin.ask("SET original_commit_timestamp = 1").failure().number())
                .isEqualTo(1227);
    }

    @ParameterizedTest
    @ValueSource(strings = {"$$ return 1 $$", "'return 1'"})
    void refusesABodyInAnotherLanguage(String body, Twin twin) {
        twin.assertRefused(
                "CREATE FUNCTION corner_programs.script() RETURNS INT NO SQL LANGUAGE JAVASCRIPT AS " + body,
                "LANGUAGE");
    }
}
