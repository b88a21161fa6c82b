package io.shardgate.integration.statistics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MatchingRowsTest {
    private static final Pattern ESTIMATE = Pattern.compile("Estimate: (\\d+) rows");
    private static final String JOIN =
            "VEXPLAIN SELECT /*+ BROADCAST(s) */ l.id FROM large l JOIN %s s ON s.other = l.other WHERE ";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("estimated", "large", "small")
            .with(
                    "CREATE TABLE large (id INT PRIMARY KEY, indexed INT, rising INT, other INT, KEY (indexed))",
                    Inserts.numbered("large", 20_000, id -> id % 100 + ", " + id + ", " + id % 997),
                    "CREATE TABLE small (id INT PRIMARY KEY, kind INT, other INT)",
                    Inserts.numbered("small", 500, id -> id % 25 + ", " + id)));

    @ParameterizedTest
    @CsvSource({
        "large, s.indexed = 7, 200",
        "large, s.rising > 15000, 5000",
        "large, s.rising MOD 10 = 3, 2000",
        "large, s.indexed < 80 AND s.rising MOD 8 = 0, 2000",
        "small, s.kind = 3, 20"
    })
    void estimatesACondition(String table, String condition, int rows, Twin twin) {
        assertThat(estimate(twin.ask(JOIN.formatted(table) + condition))).isCloseTo(rows, withinPercentage(40));
    }

    @Test
    void usesTheParameters(Twin twin) {
        assertThat(estimate(twin.ask(Sql.prepared(JOIN.formatted("large") + "s.indexed IN (?, ?)", 1, 2))))
                .isCloseTo(400, withinPercentage(40));
        assertThat(estimate(twin.ask(Sql.prepared(JOIN.formatted("large") + "s.rising MOD ? = 1", 20))))
                .isCloseTo(1000, withinPercentage(40));
    }

    @Test
    void opensNoSnapshot(Twin twin) {
        twin.ask("BEGIN").ok();
        twin.ask("UPDATE small SET other = other").ok();
        estimate(twin.ask(JOIN.formatted("large") + "s.rising MOD 7 = 1"));
        CLUSTER.proxy().execute("estimated", "UPDATE large SET other = -1 WHERE id <= 40");
        assertThat(twin.ask("SELECT COUNT(*) FROM large WHERE other = -1").column(0))
                .containsExactly("40");
        twin.ask("ROLLBACK").ok();
    }

    private static int estimate(Answer plan) {
        Matcher matcher = ESTIMATE.matcher(plan.rows().toString());
        assertThat(matcher.find()).as("%s", plan.rows()).isTrue();
        return Integer.parseInt(matcher.group(1));
    }
}
