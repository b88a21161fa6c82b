package io.shardgate.integration.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Program;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** More data than the heap holds. {@code -Dstreams.megabytes} says how much. */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class LargeStreamsTest {
    private static final int MEGABYTES = Integer.getInteger("streams.megabytes", 140);
    private static final int ROW_BYTES = 1024;
    private static final int ROWS = MEGABYTES * 1024;
    private static final int ROWS_PER_INSERT = 16_384;
    private static final int MOST_RESIDENT_MEGABYTES = 400;
    private static final String KEYSPACE = "streams";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById(KEYSPACE, "tag", "parcel")
            .with(
                    "CREATE TABLE tag (id INT PRIMARY KEY)",
                    "CREATE TABLE parcel (id INT PRIMARY KEY, tag_id INT, body VARCHAR(1024))"));

    private static Program process;
    private static Endpoint proxy;

    @BeforeAll
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    static void launchAndFill() throws SQLException {
        ConfigFile config = CLUSTER.config();
        process = CLUSTER.launchProxy(config, "-Xmx128m");
        proxy = config.listener();
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            for (int first = 1; first <= ROWS; first += ROWS_PER_INSERT) {
                statement.execute(IntStream.range(first, Math.min(first + ROWS_PER_INSERT, ROWS + 1))
                        .mapToObj(id -> "(" + id + ")")
                        .collect(Collectors.joining(",", "INSERT INTO tag VALUES ", "")));
            }
        }
        CLUSTER.shards(KEYSPACE).parallelStream().forEach(shard -> {
            try (Connection connection = shard.server().endpoint().connect(shard.database(), "socketTimeout=0")) {
                connection
                        .createStatement()
                        .execute("INSERT INTO parcel SELECT id, " + (ROWS + 1) + " - id, REPEAT(MD5(id), 32) FROM tag");
            } catch (SQLException e) {
                throw new AssertionError(e);
            }
        });
    }

    @Test
    void anOrderedScatterWaitsForAClientThatStalls() throws Exception {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet rows = statement.executeQuery("SELECT id, body FROM parcel ORDER BY id");
            int read = 0;
            while (rows.next()) {
                if (read % (ROWS / 2) == 0) {
                    // Long enough for the shards to send more than the heap, were they let.
                    Thread.sleep(1500);
                }
                assertThat(rows.getInt(1)).isEqualTo(++read);
                assertThat(rows.getBytes(2).length).isEqualTo(ROW_BYTES);
            }
            assertThat(read).isEqualTo(ROWS);
        }
        assertSmall("ordered scatter");
    }

    @Test
    void anExchangeMovesEveryRow() throws SQLException {
        long receivedBefore = bytesThatShardsReceived();

        String joined = ask(
                "SELECT /*+ REDISTRIBUTE(p) */ SUM(CRC32(CONCAT(p.body, t.id))) FROM parcel p JOIN tag t ON t.id = p.tag_id");

        assertThat(bytesThatShardsReceived() - receivedBefore).isGreaterThan((long) ROWS * ROW_BYTES);
        assertThat(joined).isEqualTo(ask("SELECT SUM(CRC32(CONCAT(body, tag_id))) FROM parcel"));
        assertSmall("exchange");
    }

    private static String ask(String sql) throws SQLException {
        try (Connection connection = connect();
                ResultSet rows = connection.createStatement().executeQuery(sql)) {
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }

    private static Connection connect() throws SQLException {
        return proxy.connect(KEYSPACE, "socketTimeout=" + MEGABYTES * 1000);
    }

    private static long bytesThatShardsReceived() {
        String sql =
                "SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Bytes_received'";
        return CLUSTER.shardServers().stream()
                .mapToLong(server ->
                        Long.parseLong(server.endpoint().column("", sql).getFirst()))
                .sum();
    }

    /** Only Linux tells the peak. */
    private static void assertSmall(String work) {
        process.peakResidentMegabytes().ifPresent(peak -> {
            System.out.printf("After a %d MB %s the proxy's peak is %d MB resident%n", MEGABYTES, work, peak);
            assertThat(peak).isLessThanOrEqualTo(MOST_RESIDENT_MEGABYTES);
        });
    }
}
