package io.shardgate.integration.statistics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Polling;
import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.schema.TableSampler;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.execution.statistics.StatisticsStore;
import io.shardgate.routing.planner.statistics.ColumnStatistics;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.vschema.TableName;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SamplingTest {
    private static final String NUMBERS =
            "WITH RECURSIVE d(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 499),"
                    + " numbers(n) AS (SELECT a.i * 500 + b.i FROM d a, d b) ";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("sampled", "tiny", "events", "growing")
            .with(
                    "CREATE TABLE tiny (id INT PRIMARY KEY, name VARCHAR(9) CHARSET latin1, note JSON, place POINT)",
                    "INSERT INTO tiny (id, name) VALUES (1, 'é'), (2, 'é'), (3, 'b'), (4, NULL)",
                    "CREATE TABLE events (id BIGINT, line INT, kind INT, spread INT, PRIMARY KEY (id, line))",
                    "CREATE TABLE growing (id INT PRIMARY KEY)"));

    private static ControlPlane control;
    private static StatisticsStore store;

    @BeforeAll
    static void start() {
        Config config = Config.load(CLUSTER.config().write());
        control = ControlPlane.start(config);
        store = new StatisticsStore(control.schema(), new TableSampler(control.newestServing()));
    }

    @AfterAll
    static void stop() {
        store.close();
        control.close();
    }

    @Test
    void aSmallTableIsKnownExactly() {
        TableStatistics tiny = store.of(new TableName("sampled", "tiny"));
        assertThat(tiny.rows()).isEqualTo(4);
        assertThat(tiny.column("NAME"))
                .contains(new ColumnStatistics(
                        2, 0.25, 0.75, List.of(new ColumnStatistics.Common("_utf8mb4 x'c3a9'", 0.5))));
        assertThat(tiny.column("note").orElseThrow().nullShare()).isEqualTo(1);
    }

    @Test
    void findsAHotKeyInTheMiddleOfOneLargeShard() {
        CLUSTER.shards("sampled")
                .get(1)
                .execute("INSERT INTO events " + NUMBERS
                        + "SELECT IF(n < 150000, 50000, n DIV 4), n, n % 7, CRC32(n) % 20000 FROM numbers");
        CLUSTER.shards("sampled")
                .get(2)
                .execute("INSERT INTO events " + NUMBERS
                        + "SELECT 100000 + n DIV 4, n, n % 7, CRC32(n) % 20000 FROM numbers WHERE n < 50000");
        TableStatistics events = store.of(new TableName("sampled", "events"));
        ColumnStatistics id = events.column("id").orElseThrow();
        assertThat(events.rows()).isCloseTo(300_000, withinPercentage(20));
        assertThat(id.common().getFirst().literal()).isEqualTo("50000");
        assertThat(id.common().getFirst().share()).isCloseTo(0.5, within(0.15));
        assertThat(id.distinct()).isBetween(37_500 / 2.0, 37_500 * 2.0);
        assertThat(events.column("kind").orElseThrow().distinct()).isEqualTo(7);
        assertThat(events.column("spread").orElseThrow().distinct()).isCloseTo(20_000, withinPercentage(30));
    }

    @Test
    void plansAreRenewedAfterALoadButNotAfterAFewRows() {
        TableName growing = new TableName("sampled", "growing");
        assertThat(store.of(growing).rows()).isZero();
        long empty = store.generation();
        CLUSTER.proxy().execute("sampled", "INSERT INTO growing VALUES (-1), (-2)");
        store.refresh(growing);
        assertThat(store.of(growing).rows()).isEqualTo(2);
        assertThat(store.generation()).isEqualTo(empty);

        CLUSTER.shards("sampled")
                .getFirst()
                .execute("INSERT INTO growing " + NUMBERS + "SELECT n FROM numbers WHERE n < 5000");
        assertThat(Polling.until(() -> store.generation() != empty, Duration.ofSeconds(30)))
                .isTrue();
        assertThat(store.of(growing).rows()).isCloseTo(5002, withinPercentage(10));
    }
}
