package io.shardgate.integration.execution;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WriteTest {
    private static final String EVERYTHING = "SELECT * FROM stock";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("writes", "stock")
            .with("CREATE TABLE stock (id INT PRIMARY KEY, units TINYINT NOT NULL DEFAULT 0, note VARCHAR(12))"));

    @BeforeEach
    void refill(Twin twin) {
        twin.assertAllSame("DELETE FROM stock", Inserts.numbered("stock", 20, id -> id + ", NULL"));
    }

    @ParameterizedTest
    @CsvSource({"INSERT, 21, 1", "INSERT, 1, 1", "INSERT, 21, 999", "INSERT IGNORE, 11, 999", "REPLACE, 11, 1"})
    void takesAPreparedInsertOfManyRows(String verb, int firstId, int unitsOfOneRow, Twin twin) {
        Object[] values = IntStream.range(0, 470)
                .flatMap(row -> IntStream.of(firstId + row, row == 400 ? unitsOfOneRow : 2))
                .boxed()
                .toArray();

        twin.assertSameOutcome(
                Sql.prepared(verb + " stock (id, units) VALUES (?, ?)" + ", (?, ?)".repeat(469), values));

        twin.assertSame(EVERYTHING);
    }

    @Test
    void putsEachRowOnTheShardOfItsKeyspaceId() {
        // Vitess's hash gives 16.., 06.., 4e.., d2.. and 70.. for 1 to 5.
        assertThat(CLUSTER.shards("writes"))
                .map(shard -> shard.column("SELECT id FROM stock WHERE id <= 5"))
                .containsExactly(List.of("1", "2"), List.of("3", "5"), List.of(), List.of("4"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO stock VALUES (21, 1, 'one')",
                "INSERT stock (note, id) VALUE ('),(', 21), ('it''s', 22), (NULL, 23), ('\\\\', 24)",
                "INSERT INTO writes.stock SET units = 2 + 3, id = 21",
                "INSERT INTO stock VALUES (21, DEFAULT, CONCAT('a', 'b')), (22, 7, UPPER('c')), (-23, 0, '')",
                "INSERT INTO stock (id) VALUES ('21'), (21.5), (23.4), ('24.5'), (27e0), (' 26')",
                "INSERT INTO stock (id, note) VALUES (21, 'padded          '), (22, 'padded           '), (23, 'fits')",
                "UPDATE stock SET units = units + 1 WHERE id = 4",
                "UPDATE stock SET units = 4 WHERE id = 4",
                "UPDATE stock SET units = 3, note = NULL WHERE id IN (1, 3, 4, 99)",
                "UPDATE stock s SET s.note = CONCAT('#', s.id) WHERE s.units % 3 = 0",
                "UPDATE stock SET units = units--1 WHERE id = 1",
                "UPDATE stock SET units = 0 WHERE id = NULL",
                "UPDATE stock SET units = 0 WHERE id = 4 ORDER BY units LIMIT 1",
                "DELETE FROM stock WHERE id = 4",
                "DELETE FROM stock\n\n\nWHERE id = 4",
                "DELETE FROM stock WHERE id IN (1, 3, 4, 99)",
                "DELETE s FROM stock s WHERE units > 12",
                "DELETE FROM stock WHERE units > 100",
                "DELETE FROM stock"
            })
    void writesAsMysqlDoes(String sql, Twin twin) {
        twin.assertSame(sql);

        for (String id : twin.assertSame(EVERYTHING).column(0)) {
            twin.assertSame(EVERYTHING + " WHERE id = " + id);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            INSERT INTO stock VALUES (4, 0, NULL)                            | 1062
            INSERT INTO stock (id) VALUES (21), (22), (23), (24), (4)        | 1062
            INSERT INTO stock (id, units) VALUES (21, 1), (22, 1), (23, 999) | 1264
            INSERT INTO stock (id, units) VALUES (21, 1), (22)               | 1136
            INSERT INTO stock (id, missing) VALUES (21, 1)                   | 1054
            INSERT INTO stock (id, units) VALUES (21, NULL)                  | 1048
            UPDATE stock SET units = units + 108                             | 1264
            DELETE FROM stock WHERE missing = 1                              | 1054
            """)
    void aFailedWriteChangesNoShard(String sql, int error, Twin twin) {
        twin.assertSameError(sql, error);
        twin.assertSame(EVERYTHING);
    }

    @Test
    void countsFoundRowsForAClientThatAsks() {
        Twin twin = CLUSTER.twin("writes", "useAffectedRows=false");

        assertThat(twin.assertSame("UPDATE stock SET units = 3 WHERE id < 6")
                        .ok()
                        .affectedRows())
                .isEqualTo(5);
        assertThat(twin.assertSame("UPDATE stock SET units = 3 WHERE id = 4")
                        .ok()
                        .affectedRows())
                .isEqualTo(1);
    }

    @Test
    void splitsPreparedWrites(Twin twin) {
        twin.assertSame(
                Sql.prepared("INSERT INTO stock VALUES (?, ?, 'a'), (?, 2, ?), (23, ?, ?)", 21, 1, 22, "b", 3, null));
        twin.assertSame(Sql.prepared("UPDATE stock SET note = ? WHERE id IN (?, ?, ?)", "x", 1, 4, 22));
        twin.assertSame(Sql.prepared("DELETE FROM stock WHERE units > ?", 10));
        twin.assertSame(EVERYTHING);
    }

    @ParameterizedTest
    @ValueSource(strings = {"COMMIT", "ROLLBACK"})
    void aTransactionSeesItsWritesAndHidesThemUntilItEnds(String ending, Twin writer, Twin reader) {
        writer.assertAllSame(
                "START TRANSACTION",
                "UPDATE stock SET units = 0 WHERE id = 1",
                "INSERT INTO stock (id) VALUES (21), (22), (23)",
                "DELETE FROM stock WHERE id = 4",
                EVERYTHING);
        reader.assertSame(EVERYTHING);

        writer.assertSame(ending);
        reader.assertSame(EVERYTHING);
    }

    @Test
    void withoutAutocommitEachStatementJoinsATransaction(Twin writer, Twin reader) {
        writer.assertAllSame("SET autocommit = 0", "DELETE FROM stock WHERE id < 5", "ROLLBACK");
        writer.assertSame("DELETE FROM stock WHERE id > 15");
        reader.assertSame(EVERYTHING);

        writer.assertSame("SET autocommit = 1");
        assertThat(reader.assertSame(EVERYTHING).rows()).hasSize(15);
    }

    @Test
    void aTransactionOutlivesAFailedStatement(Twin twin) {
        twin.assertAllSame("BEGIN", "DELETE FROM stock WHERE id = 1");
        twin.assertSameError("INSERT INTO stock (id) VALUES (2)", 1062);
        twin.assertSameError("INSERT INTO stock (id) VALUES (21), (22), (23), (4)", 1062);
        twin.assertAllSame("COMMIT", EVERYTHING);
    }

    @Test
    void beginCommitsTheOpenTransaction(Twin twin) {
        twin.assertAllSame("BEGIN", "DELETE FROM stock WHERE id IN (1, 4)", "BEGIN", "ROLLBACK", EVERYTHING);
    }

    @Test
    void aLockingReadHoldsItsLock(Twin holder, Twin other) {
        holder.assertAllSame("BEGIN", "SELECT * FROM stock WHERE id = 4 FOR UPDATE");
        other.assertSameError("SELECT * FROM stock WHERE id = 4 FOR UPDATE NOWAIT", 3572);
        holder.assertSame("COMMIT");
        other.assertSame("SELECT * FROM stock WHERE id = 4 FOR UPDATE NOWAIT");
    }

    @Test
    void aClientThatVanishesIsRolledBack(Twin leaver, Twin other) throws SQLException {
        leaver.ask("BEGIN").ok();
        leaver.ask("DELETE FROM stock").ok();
        leaver.proxy().abort(Runnable::run);

        assertThat(other.assertSame("UPDATE stock SET units = units + 1").ok().affectedRows())
                .isEqualTo(20);
    }
}
