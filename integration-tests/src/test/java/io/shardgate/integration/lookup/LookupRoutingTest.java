package io.shardgate.integration.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.ShardQuery;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LookupRoutingTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("looked", 4, """
                    sharded: true
                    vindexes:
                      by_id: {type: hash}
                      by_text: {type: unicode_loose_xxhash}
                      email: {type: consistent_lookup_unique, owner: person, params: {table: emails, from: email, to: ksid}}
                      team: {type: lookup, owner: person, params: {table: teams, from: team, to: ksid, read_lock: shared}}
                      badge: {type: lookup_hash_unique, owner: person, params: {table: badges, from: badge, to: id, read_lock: none}}
                      nick: {type: lookup_unicodeloosemd5_hash, owner: person, params: {table: nicks, from: nick, to: id}}
                      code: {type: lookup_cost, owner: person, params: {table: codes, from: code, to: ksid}}
                      born: {type: consistent_lookup, owner: person, params: {table: borns, from: "born,id", to: ksid}}
                      quiet: {type: lookup, owner: person, params: {table: quiets, from: quiet, to: ksid, write_only: "true"}}
                    tables:
                      person:
                        column_vindexes:
                          - {column: id, name: by_id}
                          - {column: email, name: email}
                          - {column: team, name: team}
                          - {column: badge, name: badge}
                          - {column: nick, name: nick}
                          - {column: code, name: code}
                          - {columns: [born, id], name: born}
                          - {column: quiet, name: quiet}
                      note: {column_vindexes: [{column: id, name: by_id}]}
                      emails: {column_vindexes: [{column: email, name: by_text}]}
                      teams: {column_vindexes: [{column: team, name: by_id}]}
                      badges: {type: reference}
                      codes: {pinned: "80"}
                      borns: {pinned: "00"}
                      quiets: {pinned: "00"}
                      nicks: {column_vindexes: [{column: nick, name: by_id}]}
                    """)
            .with(
                    "CREATE TABLE emails (email VARCHAR(30) PRIMARY KEY, ksid VARBINARY(8))",
                    "CREATE TABLE teams (team INT, ksid VARBINARY(8), PRIMARY KEY (team, ksid))",
                    "CREATE TABLE badges (badge BIGINT PRIMARY KEY, id BIGINT UNSIGNED)",
                    "CREATE TABLE nicks (nick BIGINT UNSIGNED, id BIGINT UNSIGNED, PRIMARY KEY (nick, id))",
                    "CREATE TABLE codes (code VARCHAR(9) COLLATE utf8mb4_bin, ksid VARBINARY(8), PRIMARY KEY (code, ksid))",
                    "CREATE TABLE borns (born DATE, id INT, ksid VARBINARY(8), PRIMARY KEY (born, id))",
                    "CREATE TABLE quiets (quiet INT, ksid VARBINARY(8), PRIMARY KEY (quiet, ksid))",
                    "CREATE TABLE note (id INT PRIMARY KEY, team INT)",
                    """
                    CREATE TABLE person (id INT PRIMARY KEY, email VARCHAR(30) UNIQUE, team INT, badge INT, nick VARCHAR(9),
                        code VARCHAR(9), born DATE, quiet INT, score INT)""",
                    Inserts.numbered(
                            "person",
                            40,
                            id ->
                                    "'u%1$d@x', %2$d, %1$d + 100, 'Né%1$d', 'C%1$d', '2000-01-01' + INTERVAL %1$d DAY, %1$d, 0"
                                            .formatted(id, id / 2)),
                    "INSERT INTO person (id) VALUES (41), (42)",
                    Inserts.numbered("note", 40, id -> id / 2 + "")));

    private static List<ShardQuery> onPerson(Twin twin, String sql) {
        return twin.shardQueries(sql).stream()
                .filter(sent -> sent.query().contains("person"))
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            email = 'u1@x'                      | 1
            email = 'Ü1@X'                      | 1
            email = 'nobody'                    | 1
            email = NULL                        | 1
            email <=> 'u1@x'                    | 1
            email IN ('u1@x', 'U1@X', NULL)     | 1
            email IN ('u1@x', 'u4@x', 'nobody') | 2
            email = 'u1@x' OR email = 'u4@x'    | 2
            (email, score) IN (('u1@x', 0), ('u4@x', 0)) | 2
            email = 'u1@x' AND id IN (1, 3, 4)  | 1
            team = 1                            | 2
            team = '1'                          | 2
            badge = 104                         | 1
            nick = 'NE4'                        | 1
            nick IN ('ne4', 'Né4', 'ne1')       | 2
            born = '2000-01-05'                 | 1
            born = DATE '2000-01-05'            | 1
            email = 0                           | 4
            email IN ('u1@x', 0)                | 4
            email = BINARY 'u1@x'               | 4
            email = _binary 'u1@x'              | 4
            email = 'U1@x' COLLATE utf8mb4_bin  | 4
            email IS NULL                       | 4
            email <=> NULL                      | 4
            team = 1e0                          | 4
            born = 20000105                     | 4
            code = 'c4'                         | 4
            quiet = 4                           | 4
            """)
    void asksOnlyTheShardsThatTheLookupVouchesFor(String condition, int shards, Twin twin) {
        String sql = "SELECT id FROM person WHERE " + condition;
        assertThat(twin.ask(sql).column(0))
                .containsExactlyInAnyOrderElementsOf(CLUSTER.reference().column("looked", sql));
        assertThat(onPerson(twin, sql)).hasSize(shards);
    }

    @Test
    void eachShardGetsItsOwnValues(Twin twin) {
        assertThat(onPerson(twin, "SELECT id FROM person WHERE email IN ('u1@x', 'u4@x', 'nobody')"))
                .extracting(sent -> sent.query().replaceFirst(".*IN ", ""))
                .containsExactly("('u1@x')", "('u4@x')");
    }

    @Test
    void takesParametersAndLongLists(Twin twin) {
        twin.assertSame(Sql.prepared("SELECT id FROM person WHERE email = ?", "u7@x"));
        twin.assertSame(Sql.prepared("SELECT id FROM person WHERE email IN (?, ?)", "u7@x", null));
        twin.assertSame(Sql.prepared("SELECT id FROM person WHERE email <=> ?", (Object) null));
        twin.assertSame(IntStream.range(-600, 700)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(",", "SELECT id FROM person WHERE badge IN (", ")")));
    }

    @Test
    void followsEqualitiesAndTakesJoinedTablesAlong(Twin twin) {
        String sql = "SELECT p.id FROM note n JOIN person p ON p.id = n.id AND p.team = n.team WHERE n.team = 1";
        twin.assertSame(sql);
        assertThat(onPerson(twin, sql)).hasSize(2);
        twin.assertAllSame(
                "SELECT n.id, p.id FROM note n LEFT JOIN person p ON p.id = n.id AND p.email = 'u1@x'",
                "SELECT n.id FROM note n JOIN person p ON p.team = n.team WHERE p.email = 'u4@x'",
                "SELECT COUNT(*), MAX(id) FROM person WHERE email = 'nobody'",
                "SELECT id FROM person WHERE email = 'u1@x' UNION SELECT id FROM person WHERE team = 9");
    }

    @Test
    void obeysHintsAndShowsItsPlan(Twin twin) {
        assertThat(onPerson(twin, "SELECT id FROM person IGNORE VINDEX (email) WHERE email = 'u1@x'"))
                .hasSize(4);
        assertThat(onPerson(twin, "SELECT id FROM person USE VINDEX (team) WHERE id = 2 AND team = 1"))
                .hasSize(2);
        assertThat(twin.shardQueries("SELECT id FROM person WHERE id = 1 AND email = 'u1@x'"))
                .hasSize(1);
        assertThat(String.join(
                        "\n",
                        twin.ask("VEXPLAIN SELECT id FROM person WHERE email = 'u1@x'")
                                .column(0)))
                .contains("vindex email on person(email), looked up in looked.emails");
    }

    @Test
    void locksAsReadLockSays(Twin twin) {
        assertThat(twin.shardQueries("UPDATE person SET score = 1 WHERE email = 'u1@x'")
                        .getFirst()
                        .query())
                .contains("`emails`")
                .endsWith("FOR UPDATE");
        assertThat(twin.shardQueries("SELECT id FROM person WHERE team = 1 FOR UPDATE")
                        .getFirst()
                        .query())
                .contains("`teams`")
                .endsWith("FOR SHARE");
        assertThat(onPerson(twin, "UPDATE person SET score = 1 WHERE email = 'u1@x'"))
                .hasSize(1);
        assertThat(onPerson(twin, "UPDATE person SET score = 1 WHERE badge = 101"))
                .hasSize(4);
        assertThat(onPerson(twin, "SELECT id FROM person WHERE email = 'u1@x' FOR UPDATE SKIP LOCKED"))
                .hasSize(4);
    }

    @Test
    void aTransactionFindsItsOwnWritesAndItsSnapshot(Twin twin) {
        Twin other = CLUSTER.twin("looked");
        twin.assertAllSame("BEGIN", "SELECT COUNT(*) FROM person");
        other.assertSame("UPDATE person SET id = 1004, email = 'moved' WHERE id = 30");
        twin.assertAllSame(
                "SELECT id FROM person WHERE email = 'u30@x'",
                "SELECT id FROM person WHERE email = 'moved'",
                "SELECT id FROM person WHERE email = 'moved' FOR UPDATE",
                "INSERT INTO person (id, email) VALUES (50, 'new')",
                "SELECT id FROM person WHERE email = 'new'",
                "ROLLBACK",
                "SELECT id FROM person WHERE email = 'new'");
        other.assertSame("UPDATE person SET id = 30, email = 'u30@x' WHERE email = 'moved'");
    }

    @Test
    void aRowThatKeepsMovingIsAlwaysFound(Twin twin) {
        String[] moves = IntStream.range(0, 60)
                .mapToObj(step ->
                        "UPDATE person SET id = %d WHERE email = 'u35@x'".formatted(step == 59 ? 35 : 2000 + step))
                .toArray(String[]::new);
        CompletableFuture<Void> moving =
                CompletableFuture.runAsync(() -> CLUSTER.proxy().execute("looked", moves));
        while (!moving.isDone()) {
            assertThat(twin.ask("SELECT badge FROM person WHERE email = 'u35@x'")
                            .column(0))
                    .containsExactly("135");
        }
        moving.join();
    }
}
