package io.shardgate.integration.random;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.JdbcStatement;
import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Plays steps on one pair of sessions, and after each compares the replies and all that is stored. */
final class Referee implements AutoCloseable {
    private static final int UNSUPPORTED = 1235;

    private final Twin twin;
    private final Inspector inspector;
    private final UnaryOperator<Sql> forMysql;
    private final List<Object> ofMysql = new ArrayList<>();

    /** How a step ended. {@code answer} is Shardgate's. */
    record Call(Answer answer, boolean refused, Optional<Fault> fault) {}

    /** {@code forMysql} gives an equivalent statement, which plain MySQL runs. */
    Referee(Twin twin, Inspector inspector, UnaryOperator<Sql> forMysql) {
        this.twin = twin;
        this.inspector = inspector;
        this.forMysql = forMysql;
    }

    Call play(Step step) throws SQLException {
        Sql sql = step.sql();
        offer(step.file(), twin.proxy());
        Answer actual = twin.ask(sql);
        Judge.requireServers(actual);
        // A refused statement must have changed nothing, so MySQL doesn't run it.
        boolean refused = actual.failed() && actual.failure().number() == UNSUPPORTED && !isMysqls(actual.failure());
        Optional<Fault> fault = Optional.empty();
        if (!refused) {
            offer(step.file(), twin.reference());
            Answer expected = twin.askReference(forMysql.apply(sql));
            Judge.requireServers(expected);
            ofMysql.add(facts(step, expected));
            fault = compare(step, actual, expected);
        } else if (step.kind() == Step.Kind.VIEW) {
            // Even a definition that fails ends the transaction.
            twin.assertSame("COMMIT");
        }
        if (fault.isEmpty() && !actual.failed() && !step.followUp().isEmpty()) {
            Sql followUp = Sql.text(step.followUp());
            List<String> expected = Judge.facts(twin.askReference(followUp), false, false);
            ofMysql.add(expected);
            fault = Fault.ifDifferent(
                    "wrong state of the session",
                    "the last query",
                    Judge.facts(twin.ask(followUp), false, false),
                    expected);
        }
        if (fault.isEmpty() && step.kind().mayChangeRows) {
            fault = inspector.inspect(isInTransaction(twin.reference()));
            ofMysql.add(inspector.rows());
        }
        return new Call(actual, refused, fault);
    }

    /** All that plain MySQL has answered and stored so far. */
    List<Object> ofMysql() {
        return ofMysql;
    }

    private static boolean isMysqls(Answer.Failure failure) {
        return failure.message().startsWith("This version of MySQL");
    }

    private static void offer(String file, Connection connection) throws SQLException {
        if (!file.isEmpty()) {
            try (Statement statement = connection.createStatement()) {
                statement
                        .unwrap(JdbcStatement.class)
                        .setLocalInfileInputStream(new ByteArrayInputStream(file.getBytes(UTF_8)));
            }
        }
    }

    private static boolean isInTransaction(Connection connection) throws SQLException {
        return connection
                .unwrap(JdbcConnection.class)
                .getSession()
                .getServerSession()
                .inTransactionOnServer();
    }

    private static Optional<Fault> compare(Step step, Answer actual, Answer expected) {
        List<String> ours = facts(step, actual);
        List<String> theirs = facts(step, expected);
        if (ours.equals(theirs)) {
            return Optional.empty();
        }
        String kind = actual.failed()
                ? Judge.nameOf(actual.failure())
                : expected.failed()
                        ? "no error " + expected.failure().number()
                        : actual.results()
                                        .getLast()
                                        .facts(false)
                                        .equals(expected.results().getLast().facts(false))
                                ? "wrong warnings"
                                : "wrong reply";
        String where = "the reply"
                + (actual.failed() ? "\n  Shardgate: " + actual.failure().message() : "")
                + (expected.failed() ? "\n  MySQL: " + expected.failure().message() : "");
        return Fault.ifDifferent(kind, where, ours, theirs);
    }

    /** A query's warnings and the widths of its types depend on MySQL's plan. */
    private static List<String> facts(Step step, Answer answer) {
        return step.kind() == Step.Kind.SELECT ? Judge.facts(answer, true, false) : answer.facts(false);
    }

    /** Returns when both sides have let go of their locks. */
    @Override
    public void close() throws SQLException {
        try (twin) {
            twin.ask("ROLLBACK");
            twin.askReference(Sql.text("ROLLBACK"));
        }
    }
}
