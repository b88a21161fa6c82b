package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Procedures that were on the server before the proxy, and that end or begin the transaction of their caller. */
class ProcedureTransactionTest {
    private static final String DEBIT = "UPDATE till SET cash = cash - 10 WHERE id = 1";
    private static final String CREDIT = "UPDATE branches.account SET balance = balance + 10 WHERE id = 1";
    private static final String STATE = """
            SELECT CONCAT_WS(' ', (SELECT SUM(cash) FROM till), (SELECT SUM(balance) FROM branches.account),
              (SELECT COUNT(*) FROM journal))""";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.unsharded("office")
                    .with(
                            "CREATE TABLE till (id INT PRIMARY KEY, cash INT)",
                            "INSERT INTO till VALUES (1, 100), (2, 0), (3, 0), (4, 0), (5, 0), (6, 0), (7, 0), (8, 0), (9, 0)",
                            "CREATE TABLE journal (id INT AUTO_INCREMENT PRIMARY KEY)"),
            Bank.keyspace("branches"));

    @BeforeAll
    static void defineOnTheServers() {
        String[] procedures = Stream.of(
                        "swallows() BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN END; UPDATE till SET cash = 1 WHERE id = 2; END",
                        "goes_on() BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; UPDATE till SET cash = 1 WHERE id = 2; INSERT INTO journal VALUES (); END",
                        "rolls_back() BEGIN ROLLBACK; INSERT INTO journal VALUES (); END",
                        "resignals() BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; RESIGNAL; END; INSERT INTO till VALUES (1, 0); END",
                        "commits() BEGIN INSERT INTO journal VALUES (); COMMIT; INSERT INTO journal VALUES (); END",
                        "begins() BEGIN START TRANSACTION; INSERT INTO journal VALUES (); END",
                        "manual_pinned() BEGIN CREATE TEMPORARY TABLE scratch (id INT); SET autocommit = 0; END",
                        "manual_write() BEGIN SET autocommit = 0; INSERT INTO journal VALUES (); END",
                        "automatic() SET autocommit = 1",
                        "saves() SAVEPOINT s",
                        "releases() RELEASE SAVEPOINT s",
                        "returns() ROLLBACK TO s",
                        "tries() BEGIN SAVEPOINT t; INSERT INTO journal VALUES (); ROLLBACK TO t; END",
                        "delegates() CALL begins()")
                .map(definition -> "CREATE PROCEDURE " + definition)
                .toArray(String[]::new);
        CLUSTER.reference().execute("office", procedures);
        CLUSTER.shards("office").getFirst().execute(procedures);
    }

    @ParameterizedTest
    @CsvSource({
        "BEGIN, swallows, COMMIT",
        "BEGIN, goes_on, ROLLBACK",
        "SET autocommit = 0, goes_on, ROLLBACK",
        "SET autocommit = 0, goes_on, COMMIT"
    })
    void aSwallowedDeadlockUndoesTheOtherShardsToo(String begin, String procedure, String end) {
        assertThat(afterDeadlock(CLUSTER.proxy(), begin, DEBIT, CREDIT, procedure, end))
                .isEqualTo(afterDeadlock(CLUSTER.reference(), begin, DEBIT, CREDIT, procedure, end));
    }

    @Test
    void aDeadlockSwallowedInABranchIsReported() {
        String before = CLUSTER.proxy().column("office", STATE).getFirst();
        assertThat(afterDeadlock(CLUSTER.proxy(), "BEGIN", CREDIT, DEBIT, "goes_on", "COMMIT"))
                .isEqualTo("1213 0 " + before);
    }

    @ParameterizedTest
    @CsvSource({
        "BEGIN, rolls_back, COMMIT",
        "BEGIN, resignals, COMMIT",
        "SET autocommit = 0, rolls_back, ROLLBACK",
        "SET autocommit = 0, rolls_back, COMMIT"
    })
    void aRollbackReachesEveryShard(String begin, String procedure, String end) {
        assertSameOutcome(begin, DEBIT, CREDIT, "CALL " + procedure + "()", CREDIT, end);
    }

    @ParameterizedTest
    @CsvSource({"BEGIN, commits", "SET autocommit = 0, commits", "BEGIN, begins", "DO 0, begins"})
    void aLoneWriterCommitsAndBeginsAsOnOneServer(String begin, String procedure) {
        for (String end : List.of("ROLLBACK", "COMMIT")) {
            assertSameOutcome(
                    begin, DEBIT, "SELECT SUM(balance) FROM branches.account", "CALL " + procedure + "()", CREDIT, end);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"commits", "begins", "delegates"})
    void aProcedureThatMayCommitIsRefusedOnceOtherShardsHaveWritten(String procedure) {
        String before = CLUSTER.proxy().column("office", STATE).getFirst();
        assertThat(outcome(CLUSTER.proxy(), "BEGIN", DEBIT, CREDIT, "CALL " + procedure + "()", "ROLLBACK"))
                .isEqualTo("[0, 0, 0, 1235, 0] " + before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"releases", "returns"})
    void aSavepointFromAnEarlierCallNeverSplitsTheTransaction(String procedure) {
        String before = CLUSTER.proxy().column("office", STATE).getFirst();
        String call = "CALL " + procedure + "()";
        assertThat(outcome(CLUSTER.proxy(), "BEGIN", DEBIT, "CALL saves()", CREDIT, call, "COMMIT"))
                .isEqualTo("[0, 0, 0, 0, 1105, 0] " + before);
        assertThat(outcome(CLUSTER.proxy(), "BEGIN", CREDIT, "CALL saves()", DEBIT, CREDIT, call, "COMMIT"))
                .isEqualTo("[0, 0, 0, 0, 0, 1105, 0] " + before);
    }

    @ParameterizedTest
    @CsvSource({"DO 0, manual_pinned", "BEGIN, manual_pinned", "DO 0, manual_write", "SET autocommit = 0, automatic"})
    void aProcedureSetsAutocommitForTheSession(String begin, String procedure) {
        for (String end : List.of("ROLLBACK", "COMMIT")) {
            assertSameOutcome(begin, "CALL " + procedure + "()", DEBIT, CREDIT, end, "SET autocommit = 1", DEBIT);
        }
    }

    @Test
    void aProceduresOwnSavepointsWork() {
        assertSameOutcome("BEGIN", DEBIT, "CALL tries()", CREDIT, "CALL tries()", "COMMIT");
        assertSameOutcome("BEGIN", CREDIT, "CALL tries()", DEBIT, "CALL tries()", "COMMIT");
        assertSameOutcome("BEGIN", "CALL saves()", DEBIT, "CALL returns()", CREDIT, "COMMIT");
    }

    private static void assertSameOutcome(String... statements) {
        assertThat(outcome(CLUSTER.proxy(), statements)).isEqualTo(outcome(CLUSTER.reference(), statements));
    }

    private static String outcome(Endpoint endpoint, String... statements) {
        try (Client client = new Client(endpoint, "office")) {
            return Stream.of(statements).map(client::outcome).toList() + " "
                    + endpoint.column("office", STATE).getFirst();
        }
    }

    /** The rival has changed more rows, so the caller is the victim in whichever order the two come to wait. */
    private static String afterDeadlock(
            Endpoint endpoint, String begin, String one, String other, String procedure, String end) {
        try (Client caller = new Client(endpoint, "office").run(begin, one, other);
                Client rival = new Client(endpoint, "office").run("BEGIN", "UPDATE till SET cash = 5 WHERE id > 1")) {
            CompletableFuture<Integer> call = caller.start("CALL " + procedure + "()");
            rival.run(DEBIT, "ROLLBACK");
            return call.join() + " " + caller.outcome(end) + " "
                    + endpoint.column("office", STATE).getFirst();
        }
    }
}
