package io.shardgate.integration.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.protocol.a.NativeMessageBuilder;
import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CommandTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.hashedById("commands", "note")
                            .with(
                                    "CREATE TABLE note (id INT PRIMARY KEY, body VARCHAR(20))",
                                    Inserts.numbered("note", 10, id -> "'note " + id + "'")),
                    Keyspace.unsharded("annex")
                            .with("CREATE TABLE note (id INT PRIMARY KEY)", "INSERT INTO note VALUES (77)"))
            .set("users.second.password", "second-secret");

    @Test
    void answersPingInsideAndOutsideATransaction(Twin twin) throws SQLException {
        driver(twin.proxy()).ping();
        twin.assertAllSame("BEGIN", "DELETE FROM note WHERE id = 1");
        driver(twin.proxy()).ping();
        twin.assertAllSame("SELECT id FROM note", "ROLLBACK", "SELECT id FROM note");
    }

    @Test
    void changesKeyspaceByInitDb(Twin twin) throws SQLException {
        initDb(twin.proxy(), "annex");
        initDb(twin.reference(), "annex");
        twin.assertAllSame("SELECT DATABASE()", "SELECT * FROM note");

        assertThatExceptionOfType(CJException.class)
                .isThrownBy(() -> initDb(twin.proxy(), "nowhere"))
                .extracting(CJException::getVendorCode)
                .isEqualTo(1049);
        twin.assertSame("SELECT * FROM note");
    }

    @Test
    void changesKeyspaceByUse() {
        Twin twin = CLUSTER.twin("");
        twin.assertAllSame("SELECT DATABASE()", "SELECT 1 + 1", "SELECT * FROM annex.note");
        twin.assertAllSame("USE commands", "SELECT * FROM note", "USE `annex`", "SELECT * FROM note");
        twin.assertSameError("USE nowhere", 1049);
        twin.assertSameError("USE commands_0", 1049);
    }

    @Test
    void refusesToConnectToAnUnknownKeyspace() {
        assertThatExceptionOfType(SQLException.class)
                .isThrownBy(() -> CLUSTER.proxy().connect("commands_0"))
                .extracting(SQLException::getErrorCode)
                .isEqualTo(1049);
    }

    @Test
    void resetConnectionRollsBackAndForgetsTheSession(Twin twin) throws SQLException {
        dirty(twin);
        try (PreparedStatement prepared = twin.proxy().prepareStatement("SELECT id FROM note WHERE id = 2")) {
            session(twin.proxy()).resetSessionState();
            session(twin.reference()).resetSessionState();

            assertThatExceptionOfType(SQLException.class)
                    .isThrownBy(prepared::executeQuery)
                    .extracting(SQLException::getErrorCode)
                    .isEqualTo(1243);
        }
        twin.assertSame("SET NAMES utf8mb4");
        assertClean(twin);
    }

    @Test
    void changeUserRollsBackAndForgetsTheSession(Twin twin) throws SQLException {
        dirty(twin);
        driver(twin.proxy()).changeUser("second", "second-secret");
        driver(twin.reference())
                .changeUser(CLUSTER.reference().user(), CLUSTER.reference().password());
        assertClean(twin);
    }

    @Test
    void changeUserChecksThePassword(Twin twin) {
        assertThatExceptionOfType(SQLException.class)
                .isThrownBy(() -> driver(twin.proxy())
                        .changeUser("second", CLUSTER.proxy().password()))
                .extracting(SQLException::getErrorCode)
                .isEqualTo(1045);
    }

    @Test
    void answersEachOfSeveralStatements() {
        Twin twin = CLUSTER.twin("commands", "allowMultiQueries=true");
        Answer answer = twin.assertSame("""
                SELECT * FROM note WHERE id = 3; INSERT INTO note VALUES (20, 'a;b'), (21, 'c'); /* ; */
                SET @n = 20; SELECT body FROM note WHERE id >= @n; SELECT COUNT(*) FROM note;
                DELETE FROM note WHERE id >= 20;
                """);
        assertThat(answer.results()).hasSize(6);
    }

    @Test
    void stopsSeveralStatementsAtTheFirstError() {
        Twin twin = CLUSTER.twin("commands", "allowMultiQueries=true");
        twin.assertSameError(
                "INSERT INTO note VALUES (30, 'kept'); SELECT missing FROM note; INSERT INTO note VALUES (31, 'not')",
                1054);
        twin.assertSameError("DELETE FROM note WHERE id = 30; SELEKT 1; DELETE FROM note", 1064);
        assertThat(twin.assertSame("SELECT * FROM note").rows()).hasSize(10);
    }

    @Test
    void refusesSeveralStatementsUnlessTheClientAskedForThem(Twin twin) {
        twin.assertSameError("SELECT id FROM note WHERE id = 1; DELETE FROM note WHERE id = 1", 1064);
        twin.assertSame("SELECT id FROM note WHERE id = 1;");
    }

    @Test
    void answersQueriesWithoutAStatementAsMysqlDoes(Twin twin) {
        twin.assertSameError(";", 1065);
        twin.assertSame("/* nothing */");
    }

    private static void dirty(Twin twin) {
        twin.assertAllSame(
                "SET @kept = 5, time_zone = '+03:00', autocommit = 0", "UPDATE note SET body = 'lost' WHERE id < 5");
    }

    private static void assertClean(Twin twin) {
        twin.assertAllSame("SELECT @kept IS NULL, @@time_zone, @@autocommit, DATABASE()", "SELECT * FROM note");
    }

    private static void initDb(Connection connection, String database) throws SQLException {
        session(connection)
                .getProtocol()
                .sendCommand(new NativeMessageBuilder(false).buildComInitDb(null, database), false, 0);
    }

    private static JdbcConnection driver(Connection connection) throws SQLException {
        return connection.unwrap(JdbcConnection.class);
    }

    private static NativeSession session(Connection connection) throws SQLException {
        return (NativeSession) driver(connection).getSession();
    }
}
