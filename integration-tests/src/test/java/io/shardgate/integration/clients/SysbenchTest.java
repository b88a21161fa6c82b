package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Sysbench;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("installed")
class SysbenchTest {
    private static final int ROWS = 5000;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded("sbtest", 4, Sysbench.VSCHEMA), Keyspace.sharded("inserts", 4, Sysbench.VSCHEMA));

    @BeforeAll
    static void load() {
        new Sysbench("oltp_point_select", ROWS, false).load(CLUSTER.proxy(), "sbtest");
    }

    @Test
    void spreadsItsRowsOverFourShards() {
        assertThat(CLUSTER.proxy().column("sbtest", "SELECT COUNT(*) FROM sbtest1"))
                .containsExactly(String.valueOf(ROWS));
        assertThat(CLUSTER.shardsWithRows("sbtest", "SELECT 1 FROM sbtest1 USE INDEX (k_1) LIMIT 1"))
                .hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void runsPointSelects(boolean prepared) {
        Sysbench.Report report = new Sysbench("oltp_point_select", ROWS, prepared)
                .run(List.of(CLUSTER.proxy()), "sbtest", 8, Duration.ofSeconds(2));

        assertThat(report.queries()).isPositive();
        assertThat(report.retriedErrors()).isZero();
    }

    @Test
    void keepsEveryInsertedRow() {
        Sysbench inserts = new Sysbench("oltp_insert", ROWS, false);
        inserts.load(CLUSTER.proxy(), "inserts");

        Sysbench.Report report = inserts.run(List.of(CLUSTER.proxy()), "inserts", 4, Duration.ofSeconds(2));

        assertThat(report.queries()).isPositive();
        assertThat(CLUSTER.proxy().column("inserts", "SELECT COUNT(*) FROM sbtest1"))
                .containsExactly(String.valueOf(report.queries()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void runsTransactionsThatReadAndWrite(boolean prepared) {
        Sysbench.Report report = new Sysbench("oltp_read_write", ROWS, prepared)
                .run(List.of(CLUSTER.proxy()), "sbtest", 4, Duration.ofSeconds(2));

        assertThat(report.queries()).isPositive();
        // Each transaction deletes a row and puts it back.
        assertThat(CLUSTER.proxy().column("sbtest", "SELECT COUNT(*) FROM sbtest1"))
                .containsExactly(String.valueOf(ROWS));
    }
}
