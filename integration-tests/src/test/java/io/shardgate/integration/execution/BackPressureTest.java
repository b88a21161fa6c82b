package io.shardgate.integration.execution;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Polling;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The proxy has far less memory than the results need, so it can pass them on only by pausing the shards. */
class BackPressureTest {
    private static final int ROWS = 4000;
    private static final int ROW_BYTES = 100_000;
    private static final String WIDE_ROWS = "SELECT id, REPEAT('x', " + ROW_BYTES + ") FROM feed";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("pressure", "feed")
                    .with("CREATE TABLE feed (id INT PRIMARY KEY, n INT)", Inserts.numbered("feed", ROWS, id -> "0")))
            .asProcess("-Xmx96m", "-XX:MaxDirectMemorySize=64m");

    @ParameterizedTest
    @ValueSource(strings = {"", " ORDER BY id"})
    void aStalledReaderPausesTheShardsAndNobodyElse(String order, Twin reader, Twin other) throws SQLException {
        try (Statement statement = streaming(reader);
                ResultSet rows = statement.executeQuery(WIDE_ROWS + order)) {
            assertThat(Polling.until(() -> shardsStillSending() == 4, Duration.ofSeconds(20)))
                    .isTrue();
            assertThat(Polling.until(() -> shardsStillSending() < 4, Duration.ofSeconds(2)))
                    .as("a shard finished although the client read nothing")
                    .isFalse();
            other.assertSame("SELECT COUNT(*) FROM feed");

            List<Integer> ids = new ArrayList<>();
            while (rows.next()) {
                ids.add(rows.getInt(1));
                assertThat(rows.getBytes(2).length).isEqualTo(ROW_BYTES);
            }
            if (order.isEmpty()) {
                ids.sort(null);
            }
            assertThat(ids).isEqualTo(IntStream.rangeClosed(1, ROWS).boxed().toList());
        }
    }

    @Test
    void aReaderThatLeavesInMidStreamFreesTheShards(Twin reader, Twin other) throws SQLException {
        assertThat(streaming(reader).executeQuery(WIDE_ROWS).next()).isTrue();
        reader.proxy().abort(Runnable::run);

        assertThat(Polling.until(() -> shardsStillSending() == 0, Duration.ofSeconds(20)))
                .isTrue();
        other.assertSame("SELECT COUNT(*) FROM feed");
    }

    private static Statement streaming(Twin twin) throws SQLException {
        Statement statement = twin.proxy().createStatement();
        statement.setFetchSize(Integer.MIN_VALUE);
        return statement;
    }

    private static long shardsStillSending() {
        String running =
                "SELECT 1 FROM performance_schema.processlist WHERE id <> CONNECTION_ID() AND info LIKE '%REPEAT(%'";
        return CLUSTER.shardServers().stream()
                .mapToLong(server -> server.endpoint().column("", running).size())
                .sum();
    }
}
