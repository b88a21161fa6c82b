package io.shardgate.integration.limits;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Polling;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The launcher's JVM exits when it runs out of memory, so each test ends by showing that the proxy still serves. */
class LimitsTest {
    private static final String KEYSPACE = "limits";
    private static final int MEGABYTE = 1 << 20;
    private static final int MOST_CONNECTIONS = 40;
    private static final int MOST_PREPARED = 200;
    private static final int NO_MEMORY = 1041;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.hashedById(KEYSPACE, "t", "wide")
                            .with(
                                    "CREATE TABLE t (id INT PRIMARY KEY, n INT, s VARCHAR(9))",
                                    Inserts.numbered("t", 8, id -> id + ", 'a'"),
                                    "CREATE TABLE wide (id INT PRIMARY KEY, body LONGBLOB)",
                                    "INSERT INTO wide VALUES (1, REPEAT('\\n', 1000000)), (4, REPEAT('\\n', 1000000)), (9, REPEAT('\\n', 4000000))"))
            .set("clients.max_packet", "20MB")
            .set("clients.max_connections", MOST_CONNECTIONS)
            .set("clients.max_prepared_statements", MOST_PREPARED)
            .set("clients.login_timeout", "2s")
            .asProcess("-Xmx128m");

    /** This much is refused unless all the memory has been given back. */
    @AfterEach
    void stillServes() {
        Twin twin = CLUSTER.twin(KEYSPACE);
        twin.assertSame("SELECT COUNT(*) FROM t");
        String large = "DO 1 /* " + text(6 * MEGABYTE) + " */";
        assertThat(Polling.until(() -> !CLUSTER.twin(KEYSPACE).ask(large).failed(), Duration.ofSeconds(5)))
                .isTrue();
    }

    static Stream<Arguments> tooMuch() {
        String doubling = "WITH c0 AS (SELECT n FROM t WHERE s <> %s), %s SELECT * FROM c%d";
        return Stream.of(
                Arguments.of("a long literal", "SELECT " + text(12 * MEGABYTE), NO_MEMORY, "-Xmx"),
                Arguments.of(
                        "a long list",
                        "SELECT 1 FROM t WHERE id IN (" + "1,".repeat(2_000_000) + "1)",
                        NO_MEMORY,
                        "-Xmx"),
                Arguments.of(
                        "many rows", "INSERT INTO t (id) VALUES " + "(1),".repeat(MEGABYTE) + "(1)", NO_MEMORY, "-Xmx"),
                Arguments.of(
                        "an OR chain", "SELECT 1 FROM t WHERE " + chain(" OR ", "id = #", 80_000), NO_MEMORY, "-Xmx"),
                Arguments.of(
                        "an AND chain", "SELECT 1 FROM t WHERE " + chain(" AND ", "n > #", 80_000), NO_MEMORY, "-Xmx"),
                Arguments.of("a UNION", chain(" UNION ", "SELECT n FROM t", 60_000), NO_MEMORY, "-Xmx"),
                Arguments.of("a wide variable", "SET @a = REPEAT('x', 6000000)", NO_MEMORY, "-Xmx"),
                Arguments.of("a wide row", "SELECT REPEAT('x', 60000000) FROM t", 1105, "-Xmx"),
                Arguments.of(
                        "a wide row that moves",
                        "SELECT COUNT(*) FROM wide a JOIN wide b USING (body)",
                        NO_MEMORY,
                        "-Xmx"),
                Arguments.of(
                        "text that multiplies",
                        doubling.formatted(text(MEGABYTE), chain(", ", "c$ AS (SELECT a.n FROM c# a, c# b)", 10), 10),
                        NO_MEMORY,
                        "-Xmx"),
                Arguments.of(
                        "stars that multiply",
                        doubling.formatted("''", chain(", ", "c$ AS (SELECT *, c#.* FROM c#)", 40), 40),
                        1117,
                        "16384"),
                Arguments.of(
                        "parentheses", "SELECT " + "(".repeat(100_000) + 1 + ")".repeat(100_000), 1064, "200 levels"),
                Arguments.of("CASE in CASE", "SELECT " + "CASE WHEN ".repeat(10_000), 1064, "200 levels"),
                Arguments.of(
                        "a chain of common tables",
                        doubling.formatted("''", chain(", ", "c$ AS (TABLE c#)", 2000), 2000),
                        1473,
                        "nesting"),
                Arguments.of("hints", "SELECT /*+ skew" + "(".repeat(MEGABYTE) + " */ 1", 1064, "bytes of hints"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void tooMuch(String what, String sql, int number, String cause, Twin twin) {
        Answer.Failure failure = twin.ask(sql).failure();

        assertThat(failure.message()).contains(cause);
        assertThat(failure.number()).isEqualTo(number);
        twin.assertSame("SELECT COUNT(*) FROM t");
    }

    @Test
    void queriesNestAndJoinAsFarAsInMysql(Twin twin) {
        IntFunction<String> nested =
                depth -> "SELECT n FROM (".repeat(depth) + "SELECT n FROM t" + " LIMIT 9) d".repeat(depth);
        twin.assertSame(nested.apply(63));
        twin.assertSameError(nested.apply(64), 1473);
        IntFunction<String> joined = tables ->
                "SELECT STRAIGHT_JOIN COUNT(*) FROM t t0 " + chain(" ", "JOIN t t$ ON t$.id = t#.n", tables - 1);
        twin.assertSame(joined.apply(61));
        twin.assertSameError(joined.apply(62), 1116);
        twin.assertSame("SELECT " + "ABS(".repeat(199) + "SUM(n)" + ")".repeat(199) + " FROM t GROUP BY s");
    }

    @Test
    void longStatementsOfRealUseFit(Twin twin) {
        twin.assertSame("SELECT COUNT(*) FROM wide a JOIN wide b USING (body) WHERE a.id < 9 AND b.id < 9");
        assertThat(twin.ask("SELECT * FROM t WHERE id IN (" + chain(",", "#", 100_000) + ")")
                        .rows())
                .hasSize(8);
        twin.assertSame("SELECT * FROM t WHERE " + chain(" OR ", "id = #", 5000));
        twin.assertSame(chain(" UNION ", "SELECT n FROM t WHERE id = #", 200));
    }

    @ParameterizedTest
    @CsvSource({"19, 1041", "21, 1153"})
    void aPacketThatIsTooLargeEndsItsConnection(int megabytes, int number) throws SQLException {
        try (Connection connection = CLUSTER.proxy().connect(KEYSPACE)) {
            assertRefused(number, () -> connection.createStatement().execute("DO " + text(megabytes * MEGABYTE)));
            assertThat(connection.isValid(10)).isFalse();
        }
    }

    @Test
    void manyLargeStatementsAtOnceAreServedOrRefused() throws Exception {
        String sql = "SELECT SLEEP(0.3) FROM t WHERE id = 1 AND s <> " + text(5 * MEGABYTE);
        assertThat(errorsOfConcurrentRuns(sql, 30)).contains(NO_MEMORY).isSubsetOf(0, NO_MEMORY);
    }

    @Test
    void theInsertsOfAParallelRestoreTakeTurns() {
        String sql = "INSERT IGNORE INTO t VALUES " + chain(",", "(1,#,'a') /* as wide as a usual row */", 24_000);
        assertThat(errorsOfConcurrentRuns(sql, 4)).containsOnly(0);
    }

    /** Each client's error number, or 0. */
    private static List<Integer> errorsOfConcurrentRuns(String sql, int count) {
        List<Twin> clients =
                Stream.generate(() -> CLUSTER.twin(KEYSPACE)).limit(count).toList();
        List<Future<Integer>> outcomes;
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            outcomes = clients.stream()
                    .map(client -> threads.submit(
                            () -> errorOf(() -> client.proxy().createStatement().execute(sql))))
                    .toList();
        }
        return outcomes.stream().map(Future::resultNow).toList();
    }

    @Test
    void cachesKeepNoHugeStatements(Twin twin) throws SQLException {
        for (int run = 0; run < 25; run++) {
            String name = "c" + run + "x".repeat(3 * MEGABYTE);
            assertThat(twin.ask("SELECT n FROM t WHERE id = 1 AND `" + name + "`")
                            .failure()
                            .number())
                    .isEqualTo(1054);
            twin.proxy()
                    .prepareStatement("SELECT n FROM t /* " + run + text(5 * MEGABYTE) + " */")
                    .close();
        }
    }

    @Test
    void preparedStatementsAreLimitedInNumber(Twin twin) throws SQLException {
        List<PreparedStatement> prepared = new ArrayList<>();
        for (int number = 0; number < MOST_PREPARED; number++) {
            prepared.add(twin.proxy().prepareStatement("SELECT n FROM t WHERE id = ?"));
            twin.ask("PREPARE s" + number + " FROM 'DO 1'").ok();
        }
        assertRefused(1461, () -> twin.proxy().prepareStatement("DO 1"));
        assertThat(twin.ask("PREPARE more FROM 'DO 1'").failure().number()).isEqualTo(1461);

        prepared.getFirst().close();
        twin.proxy().prepareStatement("DO 1").close();
        twin.ask("DEALLOCATE PREPARE s0").ok();
        twin.ask("PREPARE more FROM 'DO 1'").ok();
    }

    @Test
    void whatASessionKeepsIsLimitedInSizeAndShutsNobodyOut() throws SQLException {
        String large = "x".repeat(MEGABYTE);
        assertFillsUp((connection, number) -> connection.prepareStatement("DO '" + large + "'"));
        assertFillsUp((connection, number) ->
                connection.createStatement().execute("PREPARE s" + number + " FROM 'DO \"" + large + "\"'"));
        assertFillsUp(
                (connection, number) -> connection.createStatement().execute("SET @v" + number + " = '" + large + "'"));
    }

    @Test
    void longDataIsLimited(Twin twin) throws SQLException {
        try (PreparedStatement statement = twin.proxy().prepareStatement("SELECT LENGTH(?)")) {
            statement.setBinaryStream(1, new ByteArrayInputStream(new byte[150 * MEGABYTE]));
            assertRefused(NO_MEMORY, statement::execute);

            statement.setBinaryStream(1, new ByteArrayInputStream(new byte[4 * MEGABYTE]));
            assertThat(statement.executeQuery().next()).isTrue();
        }
    }

    @Test
    void clientsThatNeverLogInAreRefusedPastTheLimitAndThenDropped() throws IOException {
        List<Socket> silent = new ArrayList<>();
        for (int count = 0; count < MOST_CONNECTIONS + 1; count++) {
            silent.add(new Socket(CLUSTER.proxy().host(), CLUSTER.proxy().port()));
        }
        List<String> heard = new ArrayList<>();
        for (Socket socket : silent) {
            try (socket) {
                socket.setSoTimeout(20_000);
                heard.add(new String(socket.getInputStream().readAllBytes(), ISO_8859_1));
            }
        }
        assertThat(heard)
                .anyMatch(answer -> answer.contains("Too many connections"))
                .anyMatch(answer -> answer.contains("Shardgate"));
    }

    private interface Growth {
        void add(Connection connection, int number) throws SQLException;
    }

    private static void assertFillsUp(Growth growth) throws SQLException {
        try (Connection greedy = CLUSTER.twin(KEYSPACE).proxy()) {
            growth.add(greedy, 0);
            assertRefused(NO_MEMORY, () -> {
                for (int number = 1; number < MOST_PREPARED; number++) {
                    growth.add(greedy, number);
                }
            });
            CLUSTER.twin(KEYSPACE).assertSame(Sql.prepared("SELECT n FROM t WHERE id = ?", 1));
            greedy.unwrap(JdbcConnection.class).resetServerState();
        }
    }

    private static void assertRefused(int number, ThrowingCallable action) {
        assertThat(errorOf(action)).isEqualTo(number);
    }

    /** Zero for none. */
    private static int errorOf(ThrowingCallable action) {
        Throwable failure = catchThrowable(action);
        if (failure instanceof SQLException error && error.getErrorCode() != 0) {
            return error.getErrorCode();
        }
        assertThat(failure).isNull();
        return 0;
    }

    private static String text(int length) {
        return "'" + "x".repeat(length) + "'";
    }

    /** In each link, # is its number and $ the next. */
    private static String chain(String separator, String link, int count) {
        return IntStream.range(0, count)
                .mapToObj(number ->
                        link.replace("#", Integer.toString(number)).replace("$", Integer.toString(number + 1)))
                .collect(Collectors.joining(separator));
    }
}
