package io.shardgate.integration.exchange;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.ShardQuery;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables large enough for the cost model to tell its strategies apart. */
class DistributedJoinTest {
    private static final int EVENTS = 200_000;
    private static final int BATCH = 20_000;
    private static final String SMALL_TO_LARGE =
            "COUNT(*), SUM(e.amount * k.factor) FROM event e JOIN kind k ON k.code = e.kind_code";
    private static final String SKEWED = "COUNT(*), SUM(p.weight) FROM click c JOIN page p ON p.code = c.page_code";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.hashedById("joins", "event", "kind", "click", "page", "word")
                    .with("CREATE TABLE event (id INT PRIMARY KEY, kind_code INT NOT NULL, amount INT NOT NULL)")
                    .with(IntStream.range(0, EVENTS / BATCH)
                            .mapToObj(DistributedJoinTest::events)
                            .toArray(String[]::new))
                    .with(
                            "CREATE TABLE kind (id INT PRIMARY KEY, code INT NOT NULL, factor INT NOT NULL)",
                            Inserts.numbered("kind", 5000, id -> (id - 1) + ", " + id % 7),
                            "CREATE TABLE click (id INT PRIMARY KEY, page_code INT)",
                            Inserts.numbered(
                                    "click",
                                    20_000,
                                    id -> id % 2 == 0 ? "7" : id % 101 == 0 ? "NULL" : Integer.toString(id / 2)),
                            "CREATE TABLE page (id INT PRIMARY KEY, code DECIMAL(8, 1), weight INT)",
                            Inserts.numbered("page", 9000, id -> id + ", " + id % 5),
                            "CREATE TABLE word (id INT PRIMARY KEY, loose VARCHAR(9) COLLATE utf8mb4_general_ci, latin VARCHAR(9) CHARSET latin1, number DOUBLE,"
                                    + " padded VARCHAR(9) COLLATE utf8mb4_bin AS (loose), strict VARCHAR(9) COLLATE utf8mb4_0900_as_cs AS (latin))",
                            "INSERT INTO word (id, loose, latin, number) VALUES (1, 'é', 'E ', 1), (2, 'E  ', 'e', -0e0), (3, '1.0', '1', 0), (4, 'ß', 'S', NULL), (5, NULL, '0', 1)"));

    private static String events(int batch) {
        return IntStream.range(batch * BATCH, (batch + 1) * BATCH)
                .mapToObj(id -> "(%d, %d, %d)".formatted(id, id % 5000, id % 13))
                .collect(Collectors.joining(", ", "INSERT INTO event VALUES ", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "/*+ MAPJOIN(k) */"})
    void aMapJoinMovesUnderAQuarterOfWhatRedistributionDoes(String hint, Twin twin) {
        String broadcast = analyze(twin, "SELECT " + hint + SMALL_TO_LARGE);
        String redistributed = analyze(twin, "SELECT /*+ REDISTRIBUTE(e k) */ " + SMALL_TO_LARGE);

        assertSameRows(twin, hint, SMALL_TO_LARGE);
        assertThat(broadcast).contains("Broadcast into").doesNotContain("Redistribute");
        // Each shard gets all that was read for a broadcast.
        assertThat(4 * sum(broadcast, "rows, (\\d+) bytes, "))
                .isLessThan(sum(redistributed, "rows, (\\d+) bytes, ") / 4);
    }

    @Test
    void aMapJoinNeedsNoEquality(Twin twin) {
        String query = "COUNT(*) FROM event e JOIN kind k ON k.code < e.amount WHERE k.id < 20";

        assertSameRows(twin, "", query);
        assertThat(analyze(twin, "SELECT " + query)).contains("Broadcast into");
    }

    @Test
    void aSeekOnOneShardDrivesAScanOfAll(Twin twin) {
        String query = "e.id FROM kind k JOIN event e ON e.kind_code = k.code WHERE k.id = 9";
        List<ShardQuery> sent = twin.shardQueries("SELECT " + query);

        assertSameRows(twin, "", query);
        assertThat(sent.stream()
                        .filter(shard -> shard.query().contains("FROM kind"))
                        .map(ShardQuery::shard)
                        .distinct())
                .hasSize(1);
        assertThat(sent.stream()
                        .filter(shard -> shard.query().contains("event e"))
                        .map(ShardQuery::shard)
                        .distinct())
                .hasSize(4);
    }

    @Test
    void aHotKeyIsSpreadByAHintOrByStatisticsUnlessSkewIsOff(Twin twin) {
        twin.ask("SET auto_convert_join = OFF, skew_option = 'off'");
        assertThat(busiestOverMean(analyze(twin, "SELECT /*+ REDISTRIBUTE(c p) skew(c (page_code) (7)) */ " + SKEWED)))
                .isGreaterThan(2.3);

        twin.ask("SET skew_option = 'normal'");
        String hinted = analyze(twin, "SELECT /*+ REDISTRIBUTE(c p) skew(c (page_code) (7)) */ " + SKEWED);
        assertThat(hinted).contains("skew(c (page_code) (7)) used");
        assertThat(busiestOverMean(hinted)).isLessThan(1.15);

        assertThat(twin.ask("ANALYZE TABLE click").failed()).isFalse();
        assertThat(busiestOverMean(analyze(twin, "SELECT /*+ REDISTRIBUTE(c p) */ " + SKEWED)))
                .isLessThan(1.15);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/*+ REDISTRIBUTE(c p) skew(c (page_code) (7 NULL 7)) skew(p (code) (7 '8')) */",
                "/*+ REDISTRIBUTE(c p) skew(p (code) (7.0)) */",
                "/*+ BROADCAST(c) */",
                "/*+ MAPJOIN(p) */"
            })
    void hintsChangeNoAnswer(String hint, Twin twin) {
        assertSameRows(twin, hint, SKEWED);
        assertSameRows(twin, hint, SKEWED.replace(" JOIN", " LEFT JOIN"));
        assertSameRows(twin, hint, SKEWED.replace(" JOIN", " RIGHT JOIN"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a.loose = b.loose",
                "a.loose = b.latin",
                "a.latin = b.latin",
                "a.padded = b.strict",
                "a.number = b.id",
                "a.number = b.latin",
                "a.number = b.number"
            })
    void keysThatMysqlFindsEqualMeet(String condition, Twin twin) {
        String query = "a.id, b.id FROM word a LEFT JOIN word b ON " + condition;

        assertSameRows(twin, "/*+ REDISTRIBUTE(a b) */", query);
        assertThat(analyze(twin, "SELECT /*+ REDISTRIBUTE(a b) */ " + query)).contains("Redistribute by hash");
    }

    @Test
    void groupsAndPartitionsAreRedistributed(Twin twin) {
        assertSameRows(twin, "/*+ REDISTRIBUTE(click) */", "page_code, COUNT(*) FROM click GROUP BY page_code");
        assertSameRows(
                twin, "/*+ REDISTRIBUTE(click) */", "id, RANK() OVER (PARTITION BY page_code ORDER BY id) FROM click");
        assertSameRows(twin, "/*+ REDISTRIBUTE(word) */", "COUNT(*), MIN(id) FROM word GROUP BY loose");
    }

    @Test
    void aBroadcastFarLargerThanEstimatedFallsBack(Twin twin) {
        // The plan is cached for the first statement's values, which select few rows.
        String query = "SELECT COUNT(*) FROM event e JOIN kind k ON k.code = e.kind_code WHERE k.id < ";
        twin.ask("SET mapjoin_smalltable_size = 1000");
        assertThat(analyze(twin, query.replace("k.code = e.kind_code", "k.code = e.amount") + 30))
                .contains("Broadcast into");

        assertThat(analyze(twin, query.replace("k.code = e.kind_code", "k.code = e.amount") + 5000))
                .doesNotContain("Broadcast into");
        twin.assertSame(Sql.text(query.replace("k.code = e.kind_code", "k.code = e.amount") + 5000));
    }

    @Test
    void aHintThatCannotApplySaysWhy(Twin twin) {
        assertThat(twin.ask("SELECT /*+ MAPJOIN(nothing) */ id FROM kind WHERE id = 1")
                        .warnings())
                .hasSize(1);
        assertThat(twin.ask("SHOW WARNINGS").column(2))
                .singleElement()
                .asString()
                .contains("MAPJOIN(nothing) not used", "no table nothing");
    }

    private static void assertSameRows(Twin twin, String hint, String query) {
        assertThat(twin.ask("SELECT " + hint + " " + query).rows().stream()
                        .map(Object::toString)
                        .sorted()
                        .toList())
                .isEqualTo(twin.askReference(Sql.text("SELECT " + query)).rows().stream()
                        .map(Object::toString)
                        .sorted()
                        .toList())
                .isNotEmpty();
    }

    private static String analyze(Twin twin, String sql) {
        return String.join("\n", twin.ask("VEXPLAIN ANALYZE " + sql).column(0));
    }

    /** Over what the exchange of {@code click} delivers. */
    private static double busiestOverMean(String plan) {
        String exchange = plan.substring(plan.indexOf("Why: c:"));
        long[] received =
                numbers(exchange, "Received by \\S+: (\\d+) rows").limit(4).toArray();
        return Arrays.stream(received).max().orElseThrow()
                / Arrays.stream(received).average().orElseThrow();
    }

    private static long sum(String plan, String pattern) {
        return numbers(plan, pattern).sum();
    }

    private static LongStream numbers(String text, String pattern) {
        return Pattern.compile(pattern).matcher(text).results().mapToLong(match -> Long.parseLong(match.group(1)));
    }
}
