package io.shardgate.integration.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.ShardQuery;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KeyspaceTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.sharded("library", List.of("-08", "08-4e80", "4e80-d0", "d0-"), """
                            sharded: true
                            vindexes: {by_id: {type: hash}}
                            tables:
                              book: {column_vindexes: [{column: id, name: by_id}]}
                              genre: {type: reference}
                              notice: {pinned: "50"}
                            """)
                            .with(
                                    "CREATE TABLE book (id INT PRIMARY KEY, genre_id INT)",
                                    Inserts.numbered("book", 30, id -> String.valueOf(id % 4)),
                                    "CREATE TABLE genre (id INT PRIMARY KEY, name VARCHAR(10))",
                                    "INSERT INTO genre VALUES (1, 'verse'), (2, 'drama'), (3, 'prose'), (9, 'unused')",
                                    "CREATE TABLE notice (id INT PRIMARY KEY, genre_id INT)",
                                    Inserts.numbered("notice", 8, id -> String.valueOf(id % 3))),
                    Keyspace.unsharded("office")
                            .with(
                                    "CREATE TABLE clerk (id INT PRIMARY KEY, boss INT)",
                                    Inserts.numbered("clerk", 9, id -> String.valueOf(id / 3)),
                                    "CREATE TABLE book (id INT PRIMARY KEY)",
                                    "INSERT INTO book VALUES (500)"))
            .set(
                    "routing_rules.rules",
                    List.of(
                            Map.of("from_table", "staff", "to_tables", List.of("office.clerk")),
                            Map.of("from_table", "office.volume", "to_tables", List.of("library.book")),
                            Map.of("from_table", "library.retired", "to_tables", List.of())));

    @Test
    void unevenShardsTakeTheRowsOfTheirRanges(Twin twin) {
        // The keyspace ids of 1 to 5 start with 166b, 06e7, 4eb1, d2fd and 70bb.
        assertThat(CLUSTER.shards("library"))
                .map(shard -> shard.column("SELECT id FROM book WHERE id <= 5"))
                .containsExactly(List.of("2"), List.of("1"), List.of("3", "5"), List.of("4"));
        assertThat(twin.shardsReached("SELECT * FROM book WHERE id IN (2, 3)")).containsExactly("-08", "4e80-d0");
    }

    @Test
    void oneSessionReachesSeveralKeyspaces(Twin twin) {
        twin.assertAllSame("SELECT * FROM book", "SELECT * FROM office.book", "SELECT office.book.id FROM office.book");
        twin.assertAllSame("USE office", "SELECT * FROM book", "SELECT library.book.* FROM library.book WHERE id = 4");
        twin.assertAllSame("BEGIN", "DELETE FROM book", "DELETE FROM library.book WHERE id = 4", "ROLLBACK");
        twin.assertAllSame("SELECT * FROM book", "SELECT * FROM library.book");
    }

    @Test
    void anUnshardedKeyspaceTakesAnyQueryOnUnlistedTables(Twin twin) {
        String sql = """
                SELECT b.id, AVG(c.id), RANK() OVER (ORDER BY b.id DESC)
                FROM office.clerk c JOIN office.clerk b ON c.boss = b.id GROUP BY b.id
                """;

        twin.assertSame(sql);
        assertThat(twin.shardQueries(sql)).extracting(ShardQuery::keyspace).containsExactly("office");
    }

    @Test
    void aReferenceTableIsReadOnce(Twin twin) {
        twin.assertAllSame("SELECT * FROM genre", "SELECT COUNT(*) FROM genre");

        assertThat(twin.shardQueries("SELECT * FROM genre")).hasSize(1);
    }

    @Test
    void aReferenceTableIsWrittenEverywhereAndCountedOnce(Twin twin) {
        twin.assertAllSame(
                "INSERT INTO genre VALUES (20, 'a'), (21, 'b')", "UPDATE genre SET name = 'c' WHERE id = 21");
        twin.assertSame("DELETE FROM genre WHERE id = 20");

        assertThat(CLUSTER.shards("library"))
                .allSatisfy(shard -> assertThat(shard.column("SELECT name FROM genre WHERE id >= 20"))
                        .containsExactly("c"));
    }

    @Test
    void aReferenceTableJoinsOnEachShard(Twin twin) {
        String join = "SELECT * FROM book b LEFT JOIN genre g ON g.id = b.genre_id";

        twin.assertAllSame(
                join, join + " WHERE b.id = 4", "SELECT * FROM book WHERE genre_id IN (SELECT id FROM genre)");
        assertThat(twin.shardQueries(join)).hasSize(4);
        assertThat(twin.shardsReached(join + " WHERE b.id = 4")).containsExactly("d0-");
    }

    @Test
    void aPinnedTableLivesOnOneShard(Twin twin) {
        String sql = "SELECT name, AVG(n.id) FROM genre g LEFT JOIN notice n ON n.genre_id = g.id GROUP BY name";

        twin.assertSame(sql);
        assertThat(twin.shardsReached(sql)).containsExactly("4e80-d0");
        assertThat(CLUSTER.shardsWithRows("library", "SHOW TABLES LIKE 'notice'"))
                .containsExactly("4e80-d0");
    }

    @Test
    void routingRulesRedirectReadsAndWrites(Twin twin) {
        // As in Vitess, a rule for a bare name applies when no keyspace is selected.
        assertThat(CLUSTER.twin("")
                        .ask("SELECT staff.boss FROM staff WHERE id = 7")
                        .column(0))
                .containsExactly("2");
        assertThat(twin.shardsReached("SELECT * FROM office.volume WHERE id = 4"))
                .containsExactly("d0-");

        twin.assertSame(Sql.text("INSERT INTO office.volume VALUES (31, 1), (32, 2)")
                .onReference("INSERT INTO library.book VALUES (31, 1), (32, 2)"));
        twin.assertSame("SELECT * FROM library.book");
    }

    @Test
    void aRuleWithoutATargetDisablesItsTable(Twin twin) {
        assertThat(twin.ask("SELECT * FROM retired").failure().message()).contains("retired", "disabled");
    }

    @Test
    void unknownNamesFailAsOnMysql(Twin twin) {
        assertThat(twin.assertSameError("SELECT * FROM nothing", 1146).message())
                .contains("'library.nothing'");
        assertThat(twin.assertSameError("SELECT * FROM office.nothing", 1146).message())
                .contains("'office.nothing'");
        twin.assertSameError("SELECT * FROM nowhere.book", 1049);
        twin.assertSameError("SELECT * FROM library_0.book", 1049);
    }

    @Test
    void showListsKeyspacesAndTheirTables(Twin twin) {
        assertThat(twin.ask("SHOW DATABASES").column(0))
                .contains("library", "office")
                .noneMatch(name -> name.matches("library_.*|office_.*|_shardgate"));
        for (String sql : List.of("SHOW TABLES", "SHOW FULL TABLES FROM office", "SHOW TABLES LIKE '%o%'")) {
            twin.assertSameOrdered(sql);
        }
    }

    @Test
    void showDescribesTheSharding(Twin twin) {
        assertThat(twin.ask("SHOW VITESS_SHARDS LIKE 'library/%'").column(0))
                .containsExactly("library/-08", "library/08-4e80", "library/4e80-d0", "library/d0-");
        assertThat(twin.ask("SHOW VSCHEMA TABLES").column(0)).contains("book", "genre", "notice");
        assertThat(twin.ask("SHOW VSCHEMA KEYSPACES").column(0)).containsExactly("library", "office");

        Answer vindexes = twin.ask("SHOW VSCHEMA VINDEXES ON book");
        assertThat(vindexes.columnNames()).containsExactly("Columns", "Name", "Type", "Params", "Owner");
        assertThat(vindexes.rows()).containsExactly(List.of("'id'", "'by_id'", "'hash'", "''", "''"));
    }
}
