package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No write may leave the copies of a reference table different. */
class ReferenceCopiesTest {
    private static final String COLUMNS = " (id INT PRIMARY KEY, n INT, note VARCHAR(200))";
    private static final String NUMBERED =
            "CREATE TABLE numbered (id INT AUTO_INCREMENT PRIMARY KEY, n INT UNIQUE, note VARCHAR(9))";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded("copying", 4, """
                    sharded: true
                    vindexes: {by_id: {type: hash}}
                    tables:
                      spread: {column_vindexes: [{column: id, name: by_id}]}
                      fixed: {pinned: ff}
                      copied: {type: reference}
                      numbered: {type: reference, source: origin.numbered}
                      sourced: {type: reference, source: origin.sourced}
                    """)
                    .with(Stream.of("spread", "fixed", "copied", "sourced")
                            .map(table -> "CREATE TABLE " + table + COLUMNS)
                            .toArray(String[]::new))
                    .with(NUMBERED),
            new Keyspace("origin", List.of("-"), "tables: {sourced: {}, numbered: {}}", List.of())
                    .with(
                            "CREATE TABLE sourced" + COLUMNS,
                            NUMBERED,
                            "CREATE TABLE parent (id INT PRIMARY KEY, note VARCHAR(9))",
                            "INSERT INTO parent (id) VALUES (0), (1), (2)",
                            "ALTER TABLE sourced ADD FOREIGN KEY (n) REFERENCES parent (id)"
                                    + " ON DELETE CASCADE ON UPDATE SET NULL",
                            "CREATE VIEW plain AS SELECT id, note FROM sourced",
                            "CREATE VIEW nested AS SELECT * FROM plain",
                            "CREATE VIEW parents AS SELECT * FROM parent",
                            "CREATE VIEW joined AS SELECT p.note AS own, s.note FROM parent p JOIN sourced s ON n = p.id"));

    @BeforeEach
    void fill(Twin twin) {
        for (String table : List.of("spread", "fixed", "copied", "origin.sourced")) {
            twin.ask("DELETE FROM " + table).ok();
            twin.askReference(Sql.text("DELETE FROM " + table)).ok();
            twin.assertSame(Inserts.numbered(table, 10, id -> id % 3 + ", NULL"));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE spread, copied FROM spread JOIN copied USING (id)",
                "DELETE copied, spread FROM copied JOIN spread USING (id) WHERE spread.n = 1",
                "DELETE FROM spread, copied USING spread LEFT JOIN copied ON copied.id = spread.n WHERE spread.id = 4",
                "DELETE fixed, copied FROM fixed JOIN copied USING (id) WHERE fixed.n = 1",
                "DELETE spread, s FROM spread JOIN origin.sourced s USING (id)",
                "DELETE copied, s FROM copied JOIN origin.sourced s USING (id) WHERE s.n = 2",
                "UPDATE spread JOIN copied USING (id) SET spread.n = 7, copied.n = 8"
            })
    void aWriteOfSeveralTablesReachesEveryCopy(String write, Twin twin) {
        twin.assertSame(write);
        twin.assertAllSame("TABLE spread", "TABLE fixed", "TABLE copied", "TABLE origin.sourced");
        assertCopiesAgree();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE copied SET note = PS_CURRENT_THREAD_ID()",
                "INSERT INTO origin.sourced VALUES (11, 0, PS_CURRENT_THREAD_ID())",
                "UPDATE copied SET note = CONCAT(CONNECTION_ID(), DATABASE(), NOW(6), @@port)",
                "DELETE FROM copied WHERE RAND() < 0.5"
            })
    void aValueThatDependsOnTheServerIsComputedOnce(String write, Twin twin) {
        twin.ask(write).ok();
        assertCopiesAgree();
    }

    /** The extra index makes one copy read its rows in another order, as other statistics could. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM copied WHERE id IN (SELECT id FROM (SELECT id, ROW_NUMBER() OVER () place FROM copied) x"
                        + " WHERE place = 1)",
                "DELETE copied FROM copied JOIN (SELECT ANY_VALUE(id) id, COUNT(n) FROM copied) x USING (id)",
                "DELETE FROM copied WHERE id = (SELECT LEFT(ids, 1) FROM (SELECT GROUP_CONCAT(id) ids FROM copied) x)"
            })
    void aChoiceAmongRowsIsMadeOnce(String write, Twin twin) {
        Shard odd = CLUSTER.shards("copying").getLast();
        odd.execute("CREATE INDEX other_order ON copied (n)");
        try {
            assertThat(twin.ask(write).ok().affectedRows()).isOne();
        } finally {
            odd.execute("DROP INDEX other_order ON copied");
        }
        assertCopiesAgree();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE origin.plain SET note = 'x'",
                "INSERT INTO origin.nested VALUES (11, 'x')",
                "DELETE FROM origin.nested WHERE id = 1",
                "UPDATE origin.joined SET note = 'x'",
                "DELETE FROM origin.parent WHERE id = 1",
                "REPLACE INTO origin.parents VALUES (1, 'x')",
                "UPDATE origin.parent SET id = 7 WHERE id = 1"
            })
    void aChangeThatWouldReachOnlyTheSourceIsRefused(String write, Twin twin) {
        twin.assertRefused(write, "copies");
        assertCopiesAgree();
    }

    @Test
    void tablesBesideTheSourceCanStillBeWritten(Twin twin) {
        twin.assertAllSame(
                "UPDATE origin.joined SET own = 'x'",
                "UPDATE origin.parents SET note = 'y'",
                "INSERT INTO origin.parent VALUES (3, 'z')",
                "TABLE origin.parent");
    }

    @Test
    void aSourceAndItsCopiesGetTheSameIds(Twin twin) {
        twin.assertSame("INSERT INTO origin.numbered (n) VALUES (1)");
        // It uses up an id, which no copy may give to the next row.
        twin.assertSameError("INSERT INTO origin.numbered (n) VALUES (1)", 1062);
        twin.assertAllSame(
                "INSERT INTO origin.numbered (n) VALUES (2)",
                "INSERT INTO origin.numbered (id) VALUES (9), (7)",
                "TABLE origin.numbered",
                "TRUNCATE origin.numbered",
                "INSERT INTO origin.numbered (n) VALUES (3)");
        twin.ask("INSERT INTO numbered (n) VALUES (4)").ok();
        assertAgree("numbered", Stream.concat(CLUSTER.shards("origin").stream(), CLUSTER.shards("copying").stream()));
    }

    private static void assertCopiesAgree() {
        assertAgree("copied", CLUSTER.shards("copying").stream());
        assertAgree("sourced", Stream.concat(CLUSTER.shards("origin").stream(), CLUSTER.shards("copying").stream()));
    }

    private static void assertAgree(String table, Stream<Shard> holders) {
        String rows = "SELECT CONCAT_WS(',', id, n, note) FROM " + table + " ORDER BY id";
        assertThat(holders.map(shard -> shard.column(rows)).distinct()).hasSize(1);
    }
}
