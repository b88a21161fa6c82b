package io.shardgate.integration.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class TableTest {
    @Test
    void showsMediansRatiosAndCpuPerQuery() {
        List<Sample> samples = List.of(
                sample("MySQL", 4000, null),
                sample("HAProxy", 2000, Duration.ofMillis(80)),
                sample("Shardgate", 100, Duration.ofMillis(9)),
                sample("Shardgate", 9000, Duration.ofMillis(90)),
                sample("Shardgate", 3000, Duration.ofMillis(60)));

        assertThat(new Table(samples).render("clients: 16")).isEqualToNormalizingWhitespace("""
                clients: 16          MySQL  HAProxy  Shardgate
                queries/s            4,000    2,000      3,000
                  slowest round      4,000    2,000        100
                  fastest round      4,000    2,000      9,000
                x MySQL               1.00     0.50       0.75
                x HAProxy             2.00     1.00       1.50
                x Shardgate           1.33     0.67       1.00
                p99 latency, ms       0.25     0.50       0.33
                proxy CPU, us/query      -     40.0       20.0
                retried errors           1        1          3
                  per 1,000 commits   2.50     5.00       2.48
                """);
    }

    private static Sample sample(String target, int queries, Duration cpu) {
        return new Sample(
                target,
                new Workload.Run(queries, queries, 1000.0 / queries, 1, queries / 10),
                Optional.ofNullable(cpu));
    }
}
