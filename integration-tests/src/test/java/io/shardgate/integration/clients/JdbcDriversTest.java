package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What both JDBC drivers do beyond plain statements, each with client-side and server-side preparing. */
class JdbcDriversTest {
    private static final int ROWS = 2000;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.hashedById("drivers", "reading", "sensor")
                    .with(
                            "CREATE TABLE sensor (id BIGINT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(20) NOT NULL, KEY by_name (name))",
                            "CREATE TABLE reading (id BIGINT, level DOUBLE, PRIMARY KEY (id), FOREIGN KEY (id) REFERENCES sensor (id))"));

    static Stream<String> urls() {
        return Stream.of(
                "jdbc:mysql://%s/drivers?rewriteBatchedStatements=true",
                "jdbc:mysql://%s/drivers?useServerPrepStmts=true&useCursorFetch=true&useInformationSchema=false",
                "jdbc:mariadb://%s/drivers?useServerPrepStmts=false",
                "jdbc:mariadb://%s/drivers?useServerPrepStmts=true");
    }

    @ParameterizedTest
    @MethodSource("urls")
    void batchesGiveTheirKeysAndResultsStream(String url) throws SQLException {
        try (Connection connection = connect(url, CLUSTER.proxy());
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.executeUpdate("DELETE FROM sensor");
            List<Long> keys = insertSensors(connection, url.contains("rewrite") ? ROWS : ROWS / 20);
            connection.commit();

            statement.setFetchSize(url.contains("rewrite") ? Integer.MIN_VALUE : 7);
            List<String> streamed = lines(statement.executeQuery("SELECT id, name FROM sensor ORDER BY id"), 2);
            connection.commit();

            assertThat(streamed)
                    .isEqualTo(IntStream.range(0, keys.size())
                            .mapToObj(index -> keys.get(index) + " sensor " + index)
                            .toList());
        }
    }

    @ParameterizedTest
    @MethodSource("urls")
    void metadataIsThatOfOneDatabase(String url) throws SQLException {
        assertThat(metadata(url, CLUSTER.proxy()))
                .isEqualTo(metadata(url, CLUSTER.reference()))
                .hasSizeGreaterThan(8);
    }

    @ParameterizedTest
    @MethodSource("urls")
    void aQueryTimeoutStopsTheStatement(String url) throws SQLException {
        try (Connection connection = connect(url, CLUSTER.proxy());
                Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(1);

            assertThatThrownBy(() -> statement.executeQuery(
                            "SELECT * FROM (VALUES ROW(1), ROW(2)) AS two WHERE SLEEP(column_0 * 30)"))
                    .isInstanceOf(SQLException.class);

            assertThat(lines(statement.executeQuery("SELECT DATABASE()"), 1)).containsExactly("drivers");
        }
    }

    private static List<Long> insertSensors(Connection connection, int count) throws SQLException {
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO sensor (name) VALUES (?)", Statement.RETURN_GENERATED_KEYS)) {
            for (int index = 0; index < count; index++) {
                insert.setString(1, "sensor " + index);
                insert.addBatch();
            }
            assertThat(insert.executeBatch()).hasSize(count);
            List<Long> keys = lines(insert.getGeneratedKeys(), 1).stream()
                    .map(Long::valueOf)
                    .toList();
            assertThat(keys).hasSize(count);
            return keys;
        }
    }

    private static List<String> metadata(String url, Endpoint endpoint) throws SQLException {
        try (Connection connection = connect(url, endpoint)) {
            DatabaseMetaData metadata = connection.getMetaData();
            return Stream.of(
                            lines(metadata.getTables("drivers", null, "%", null), 5),
                            lines(metadata.getColumns("drivers", null, "%", "%"), 23),
                            lines(metadata.getPrimaryKeys("drivers", null, "sensor"), 6),
                            lines(metadata.getImportedKeys("drivers", null, "reading"), 12),
                            lines(metadata.getIndexInfo("drivers", null, "sensor", false, true), 10),
                            List.of(metadata.getSQLKeywords(), connection.getCatalog()))
                    .flatMap(List::stream)
                    .toList();
        }
    }

    private static List<String> lines(ResultSet rows, int width) throws SQLException {
        try (rows) {
            List<String> lines = new ArrayList<>();
            while (rows.next()) {
                StringJoiner line = new StringJoiner(" ");
                for (int column = 1; column <= width; column++) {
                    line.add(rows.getString(column));
                }
                lines.add(line.toString());
            }
            return lines;
        }
    }

    private static Connection connect(String url, Endpoint endpoint) throws SQLException {
        return DriverManager.getConnection(
                url.formatted(endpoint.address()) + "&allowPublicKeyRetrieval=true",
                endpoint.user(),
                endpoint.password());
    }
}
