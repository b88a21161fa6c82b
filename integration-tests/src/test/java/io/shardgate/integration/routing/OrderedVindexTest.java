package io.shardgate.integration.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrderedVindexTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("ranges", 4, """
                    sharded: true
                    vindexes:
                      by_hundred: {type: range, params: {boundaries: [100, 200, 300]}}
                      by_number: {type: numeric}
                    tables:
                      reading: {column_vindexes: [{column: position, name: by_hundred}]}
                      serial: {column_vindexes: [{column: id, name: by_number}]}
                    """)
            .with(
                    "CREATE TABLE reading (id INT, position INT)",
                    Inserts.numbered("reading", 450, id -> String.valueOf(id - 50)),
                    "CREATE TABLE serial (id BIGINT UNSIGNED PRIMARY KEY)",
                    """
                    INSERT INTO serial VALUES (0), (4611686018427387903), (4611686018427387904), (9223372036854775808),
                      (18446744073709551615)
                    """));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "reading WHERE position = 200",
                "reading WHERE position < 0",
                "reading WHERE position < 100",
                "reading WHERE position <= 100",
                "reading WHERE position > 250",
                "reading WHERE 300 <= position",
                "reading WHERE position BETWEEN 150 AND 200",
                "reading WHERE position BETWEEN '110' AND '190'",
                "reading WHERE position >= 100 AND position < 200",
                "reading WHERE position > 120.5 AND position < 200.5",
                "reading WHERE position < 50 OR position > 350",
                "serial WHERE id BETWEEN 1 AND 4611686018427387904",
                "serial WHERE id >= 9223372036854775808"
            })
    void aRangeReachesOnlyTheShardsThatItOverlaps(String source, Twin twin) {
        String sql = "SELECT * FROM " + source;

        twin.assertSame(sql);
        assertThat(twin.shardsReached(sql))
                .isEqualTo(CLUSTER.shardsWithRows("ranges", sql))
                .hasSizeBetween(1, 3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "reading WHERE position BETWEEN 300 AND 100",
                "reading WHERE position NOT BETWEEN 50 AND 350",
                "reading WHERE position > NULL",
                "reading WHERE position < 99999999999999999999",
                "reading WHERE position > 99.5",
                "serial WHERE id > -1"
            })
    void oddBoundsLoseNoRow(String source, Twin twin) {
        twin.assertSame("SELECT * FROM " + source);
    }
}
