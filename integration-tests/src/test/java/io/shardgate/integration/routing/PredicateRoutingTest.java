package io.shardgate.integration.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.ShardQuery;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PredicateRoutingTest {
    private static final List<String> ALL_SHARDS = List.of("-40", "40-80", "80-c0", "c0-");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded("routes", 4, """
                    sharded: true
                    vindexes:
                      by_number: {type: hash}
                      by_bytes: {type: xxhash}
                    tables:
                      member: {column_vindexes: [{column: id, name: by_number}]}
                      loan: {column_vindexes: [{column: member_id, name: by_number}]}
                      badge: {column_vindexes: [{column: id, name: by_bytes}]}
                      tag: {column_vindexes: [{column: name, name: by_bytes}]}
                    """)
                    .with(
                            "CREATE TABLE member (id BIGINT PRIMARY KEY, age INT, name VARCHAR(20))",
                            Inserts.numbered("member", 40, id -> id % 7 + ", 'member " + id + "'"),
                            "INSERT INTO member VALUES (-5, 0, 'negative'), (0, 0, 'zero'), (9007199254740992, 1, 'even'),"
                                    + " (9007199254740993, 1, 'odd')",
                            "CREATE TABLE loan (number INT, member_id BIGINT, title VARCHAR(20), KEY (member_id))",
                            Inserts.numbered("loan", 90, id -> id % 30 + ", 'title " + id % 4 + "'"),
                            "CREATE TABLE badge (id INT PRIMARY KEY, colour INT)",
                            Inserts.numbered("badge", 20, id -> "0"),
                            "CREATE TABLE tag (name VARCHAR(10), n INT)",
                            "INSERT INTO tag VALUES ('red', 1), ('RED', 2), ('Réd', 3), ('7', 4), ('07', 5), ('7.0', 6), ('7up', 7)"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            id = 3                                    | 3
            3 = id                                    | 3
            member.id = 4 AND age >= 0                | 4
            routes.member.`ID` = 4                    | 4
            ((id) = (5))                              | 5
            id <=> 6                                  | 6
            id = -5                                   | -5
            id = 9007199254740993                     | 9007199254740993
            id IN (3)                                 | 3
            id IN (1, 2, 4, 4, NULL)                  | 1, 2, 4
            id = 1 OR id = 4                          | 1, 4
            id = 1 OR id IN (2, 3)                    | 1, 2, 3
            (id = 1 AND age = 1) OR (id = 4 AND age)  | 1, 4
            (id, age) = (4, 4)                        | 4
            (age, id) IN ((1, 1), (3, 3))             | 1, 3
            id IN (1, 3, 4) AND id = 3                | 3
            """)
    void reachesOnlyTheShardsOfItsKeys(String predicate, String ids, Twin twin) {
        String sql = "SELECT * FROM member WHERE " + predicate;

        assertThat(twin.assertSame(sql).rows()).isNotEmpty();
        assertThat(twin.shardsReached(sql)).isEqualTo(shardsOfMembers(ids));
    }

    @ParameterizedTest
    @ValueSource(strings = {"7", "'7'", "7.0", "'7.0'", "007", "+7", "7e0", "' 7'", "'0.7e1'"})
    void spellingsOfOneValueReachOneShard(String seven, Twin twin) {
        for (String table : List.of("member", "badge")) {
            String select = "SELECT * FROM " + table + " WHERE id = ";
            assertThat(twin.assertSame(select + seven).rows()).hasSize(1);
            assertThat(twin.shardsReached(select + seven)).isEqualTo(CLUSTER.shardsWithRows("routes", select + "7"));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id <> 3",
                "NOT id = 3",
                "id NOT IN (1, 2)",
                "id > 3",
                "id BETWEEN 2 AND 9",
                "id = 3 OR age = 2",
                "id = age",
                "id + 1 = 4",
                "id = 3 XOR age = 1",
                "(id = 3) IS NOT TRUE",
                "id = 3 = 0",
                "id = 1 || age = 2"
            })
    void scattersWhenNoKeyIsFixed(String predicate, Twin twin) {
        String sql = "SELECT * FROM member WHERE " + predicate;

        twin.assertSame(sql);
        assertThat(twin.shardsReached(sql)).isEqualTo(ALL_SHARDS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "member WHERE id = NULL",
                "member WHERE id IN (NULL)",
                "member WHERE id <=> NULL",
                "member WHERE id IS NULL",
                "member WHERE id = 7.5",
                "member WHERE id = 99999999999999999999999",
                "member WHERE id = 1 AND id = 4",
                "member WHERE id = TRUE",
                "member WHERE id = 0x07",
                "member WHERE id = b'111'",
                "member WHERE id = 3 + 4",
                "member WHERE id = - -7",
                "member WHERE id = '1' '2'",
                "member WHERE id = '7up'",
                "member WHERE id = 'none'",
                "member WHERE id = 9007199254740993e0",
                "member WHERE id IN ('9007199254740993', 7)",
                "member WHERE id = 3 /*!80000 OR id = 4 */",
                "member WHERE id = 2--2",
                "member WHERE id = 3\n\n\nOR id = 4",
                "tag WHERE name = 'red'",
                "tag WHERE name IN ('RED', 'blue')",
                "tag WHERE name = 'red' COLLATE utf8mb4_bin"
            })
    void findsWhatMysqlFindsEqual(String source, Twin twin) {
        twin.assertSame("SELECT * FROM " + source);
    }

    @Test
    void comparesATextKeyWithANumberOnEveryShard(Twin twin) {
        assertThat(twin.assertSame("SELECT * FROM tag WHERE name = 7").rows()).hasSize(4);
    }

    @Test
    void sendsEachShardOnlyItsOwnValues(Twin twin) {
        List<String> ids =
                IntStream.rangeClosed(11, 40).mapToObj(String::valueOf).toList();
        String sql = "SELECT name FROM member WHERE id IN (" + String.join(", ", ids) + ")";
        twin.assertSame(sql);

        List<ShardQuery> queries = twin.shardQueries(sql);
        for (Shard shard : CLUSTER.shards("routes")) {
            assertThat(queries)
                    .filteredOn(query -> query.shard().equals(shard.name()))
                    .singleElement()
                    .satisfies(query -> assertThat(query.query().split("\\W+"))
                            .filteredOn(ids::contains)
                            .containsExactlyInAnyOrderElementsOf(
                                    shard.column("SELECT id FROM member WHERE id BETWEEN 11 AND 40")));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM member m JOIN loan l ON l.member_id = m.id WHERE m.id = 4",
                "SELECT * FROM member m JOIN loan l ON l.member_id = m.id WHERE l.member_id = 4",
                "SELECT name, title FROM member, loan WHERE member_id = id AND id = 4",
                "SELECT * FROM member m LEFT JOIN loan l ON l.member_id = m.id WHERE m.id = 4",
                "SELECT * FROM member a JOIN member b USING (id) JOIN loan ON member_id = b.id WHERE a.id = 4",
                "SELECT * FROM member m JOIN loan l ON l.number = m.age WHERE m.id = 4 AND l.member_id = 4",
                "SELECT * FROM member m WHERE id = 4 AND EXISTS (SELECT 1 FROM loan WHERE member_id = m.id)",
                "SELECT * FROM loan WHERE number = member_id AND number = 4",
                "SELECT title, AVG(number) FROM loan WHERE member_id = 4 GROUP BY title",
                "SELECT * FROM (SELECT * FROM member WHERE id = 4) d",
                "SELECT id FROM member WHERE id = 4 UNION SELECT number FROM loan WHERE member_id = 4"
            })
    void sendsAStatementWholeToTheOneShardOfItsTables(String sql, Twin twin) {
        assertThat(twin.assertSame(sql).rows()).isNotEmpty();
        assertThat(twin.shardQueries(sql)).extracting(ShardQuery::shard).isEqualTo(shardsOfMembers("4"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM member m JOIN loan l ON l.member_id = m.id",
                "SELECT * FROM member m LEFT JOIN loan l ON l.member_id = m.id AND l.member_id = 4",
                "SELECT * FROM loan l RIGHT JOIN member m ON l.member_id = m.id AND m.id = 4",
                "SELECT * FROM member WHERE id IN (SELECT member_id FROM loan WHERE title = 'title 1')",
                "SELECT * FROM member m WHERE NOT EXISTS (SELECT 1 FROM loan WHERE member_id = m.id)",
                "SELECT id, (SELECT MAX(number) FROM loan WHERE member_id = m.id) FROM member m"
            })
    void sendsColocatedTablesOneQueryForEachShard(String sql, Twin twin) {
        twin.assertSame(sql);
        assertThat(twin.shardQueries(sql))
                .extracting(ShardQuery::shard)
                .containsExactlyInAnyOrderElementsOf(ALL_SHARDS);
    }

    @Test
    void aCachedPlanRoutesByTheNewLiterals(Twin twin) {
        for (int id = -6; id <= 41; id++) {
            twin.assertSame("SELECT name, " + id + ", 'x" + id + "' FROM member WHERE id = " + id);
        }
    }

    @Test
    void followsTheSessionsSqlMode(Twin twin) {
        List<String> reads = List.of(
                "SELECT * FROM member WHERE \"id\" = '4'",
                "SELECT * FROM member WHERE id = 1 || 2",
                "SELECT * FROM member WHERE NOT id IN (0, 4) AND id < 9",
                "SELECT * FROM member WHERE id = 1 AND name <> '\\' OR id = 4 -- '");
        for (String mode :
                List.of("''", "'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE'", "DEFAULT")) {
            twin.assertSame("SET sql_mode = " + mode);
            reads.forEach(twin::assertSame);
        }
    }

    private static List<String> shardsOfMembers(String ids) {
        return CLUSTER.shardsWithRows("routes", "SELECT 1 FROM member WHERE id IN (" + ids + ")");
    }
}
