package io.shardgate.integration.exchange;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which query block a name or an aggregate belongs to. */
class OuterReferencesTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("nests", 4, """
        sharded: true
        vindexes: {by_id: {type: xxhash}}
        tables:
          team: {column_vindexes: [{column: id, name: by_id}]}
          prize: {column_vindexes: [{column: id, name: by_id}]}
          heap: {column_vindexes: [{column: id, name: by_id}]}
          tier: {type: reference}
        """)
            .with(
                    "CREATE TABLE team (id INT PRIMARY KEY, league INT)",
                    "INSERT INTO team VALUES (1, 10), (2, 20), (3, 20), (4, 30), (5, 30), (6, 30), (7, 30)",
                    "CREATE TABLE prize (id INT PRIMARY KEY, entrants INT)",
                    "INSERT INTO prize VALUES (3, 1), (11, 2), (12, 4), (13, 7)",
                    "CREATE TABLE tier (id INT PRIMARY KEY, size INT)",
                    "INSERT INTO tier VALUES (1, 1), (2, 2), (3, 7)",
                    "CREATE TABLE heap (id INT)",
                    "INSERT INTO heap VALUES (1), (2), (3), (4), (5), (6), (7), (8)"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT league, (SELECT MAX(id) FROM prize WHERE entrants = COUNT(*)) FROM team GROUP BY league",
                "SELECT (SELECT MAX(id) FROM tier WHERE size = COUNT(*)) FROM team",
                "SELECT (SELECT MAX(tier.id) FROM tier JOIN prize ON entrants = size AND size = SUM(1)) FROM team",
                "SELECT (SELECT (SELECT MAX(id) FROM tier WHERE size <= COUNT(*)) FROM prize LIMIT 1) FROM team",
                "SELECT (SELECT MAX(x) FROM (SELECT id AS x FROM tier WHERE size <= COUNT(*)) d) FROM team",
                "SELECT league FROM team GROUP BY league HAVING EXISTS (SELECT 1 FROM tier WHERE size = COUNT(*))",
                "SELECT league FROM team GROUP BY league ORDER BY (SELECT MAX(id) FROM prize WHERE entrants = COUNT(*)) DESC LIMIT 1",
                "SELECT id FROM team WHERE league < (SELECT SUM(team.id) * 2 FROM prize)",
                "SELECT (SELECT SUM(league) FROM tier LIMIT 1) FROM team"
            })
    void anAggregateCollapsesTheBlockThatMysqlChooses(String sql, Twin twin) {
        twin.assertSame(sql);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id FROM team WHERE EXISTS (SELECT 1 FROM prize HAVING id > 5)",
                "SELECT id FROM team WHERE EXISTS (SELECT id FROM prize HAVING id > 5)",
                "SELECT id FROM team WHERE EXISTS (SELECT id AS other FROM prize HAVING id > 12)",
                "SELECT id FROM team WHERE EXISTS (SELECT 1 FROM prize GROUP BY id HAVING id > 12)",
                "SELECT id FROM team WHERE EXISTS (SELECT 1 FROM team HAVING team.league = 20)",
                "SELECT id FROM team WHERE 4 IN (SELECT COUNT(*) FROM prize HAVING id < 3)",
                "SELECT league AS id, (SELECT MAX(entrants) FROM prize HAVING id > 10) FROM team",
                "SELECT league FROM team GROUP BY league HAVING EXISTS (SELECT 1 FROM team HAVING league > 10)"
            })
    void havingSeesItsOwnItemsAndGroupsAndThenTheBlocksAround(String sql, Twin twin) {
        twin.assertSame(sql);
    }

    @Test
    void anInnerAggregateSeesEachGroupsOwnValueWhateverOrderTheRowsArriveIn(Twin twin) {
        String sql = """
        SELECT h.id FROM heap h GROUP BY h.id HAVING EXISTS (
            SELECT 1 FROM tier WHERE EXISTS (
                SELECT 1 FROM prize GROUP BY prize.id HAVING SUM(h.id + tier.size) = prize.id - 1))
        """;
        // By a temporary table, MySQL 8.4 would give every group the answer of the last row.
        twin.assertSame(Sql.text(sql).onReference(sql.replace("SELECT h.id", "SELECT SQL_BIG_RESULT h.id")));
    }
}
