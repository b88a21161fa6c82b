package io.shardgate.integration.execution;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement's later runs take shortcuts that its first can't: the event loop, and what it has left in caches. */
class RepeatedStatementTest {
    private static final int RUNS = 4;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("repeated", "page", "visit")
            .with(
                    "CREATE TABLE page (id INT PRIMARY KEY, parent INT, title VARCHAR(200))",
                    Inserts.numbered("page", 2000, id -> id / 10 + ", REPEAT('t', 190)"),
                    "CREATE TABLE visit (id INT AUTO_INCREMENT PRIMARY KEY, seconds TINYINT)"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id FROM page WHERE parent = 7",
                "SELECT * FROM page",
                "SELECT id, 1 / (id - 72) FROM page WHERE parent = 7",
                "SELECT EXP(id * 10) FROM page WHERE parent = 7 AND id IN (70, 71, 1)",
                "SELECT parent, COUNT(*) FROM page GROUP BY parent",
                "SELECT a.id, b.title FROM page a JOIN page b ON b.id = a.parent WHERE a.id = 70"
            })
    void readsAlikeEachTime(String sql, Twin twin) {
        for (String boundary : List.of("BEGIN", "COMMIT")) {
            twin.assertSame(boundary);
            for (int run = 0; run < RUNS; run++) {
                twin.assertSameOutcome(Sql.text(sql));
                twin.assertSameOutcome(Sql.prepared(sql));
            }
        }
    }

    @Test
    void namesAColumnAfterItsOwnLiteral(Twin twin) {
        for (String literal : List.of("'a'", "'longer'", "'a'")) {
            twin.assertSame("SELECT CONCAT(b.id, %s) FROM page a JOIN page b ON b.id = a.parent WHERE a.id = 70"
                    .formatted(literal));
        }
    }

    @Test
    void findsEachItemOfLongPreparedListsOnce(Twin twin) {
        for (int size : List.of(150, 151, 700)) {
            twin.assertSame(Sql.prepared(
                    "SELECT id FROM page WHERE id IN (?" + ", ?".repeat(size - 1) + ")",
                    IntStream.range(0, size).boxed().toArray()));
        }
    }

    @Test
    void preparesAStatementForEachSqlMode(Twin twin) {
        for (String mode : List.of("''", "'PIPES_AS_CONCAT'", "''", "'PIPES_AS_CONCAT'")) {
            twin.assertSame("SET sql_mode = " + mode);
            assertThat(twin.ask(Sql.prepared("SELECT id || 'x' FROM page WHERE parent = ? AND id < 72", 7))
                            .column(0))
                    .containsExactlyInAnyOrderElementsOf(mode.equals("''") ? List.of("1", "1") : List.of("70x", "71x"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "2.5", "1e-1", "'1x'", "'T' COLLATE utf8mb4_bin"})
    void preparesAStatementForEachTypeOfUserVariable(String earlier, Twin other, Twin twin) {
        Sql read = Sql.prepared("SELECT id, LEFT(title, 1) = @wanted FROM page WHERE parent = 7");
        other.assertSame("SET @wanted = " + earlier);
        other.ask(read);

        twin.assertSame("SET @wanted = 'T'");
        twin.assertSame(read);
        twin.assertSame("SET @wanted = 'other'");
        twin.assertSame(read);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.5", "-1", "1e3", "99999999999999999999"})
    void forgetsTheTypeOfANumberGivenAsAString(String earlier, Twin other, Twin twin) {
        String sum = "SELECT id + ? FROM page WHERE parent = 7";
        other.ask(Sql.prepared(sum, earlier));

        twin.assertSame(Sql.prepared(sum, "1"));
    }

    @Test
    void typesParametersAlikeEachTimeOverCopiedRows(Twin twin) {
        String join = "SELECT GROUP_CONCAT(a.id), MAX(b.id) * ?, MAX(b.id / 4) * ? FROM page a"
                + " JOIN page b ON b.id = a.parent WHERE a.title > '' AND a.id + 0 = 70";
        for (int run = 0; run < 4 * RUNS; run++) {
            twin.assertSame(Sql.prepared(join, "2", 2));
        }
    }

    @Test
    void takesOverAConnectionThatWasLeftInUtf16(Twin other, Twin twin) {
        String count = "SELECT COUNT(*) FROM page";
        other.assertSame("SET character_set_connection = utf16");
        twin.assertSame("SET sql_mode = 'ANSI_QUOTES', time_zone = '+01:00'");
        for (int run = 0; run < RUNS; run++) {
            other.assertSame(count);
            twin.assertSame(count);
        }
    }

    @Test
    void numbersLoneRowsAsMysqlDoes(Twin twin) {
        for (int run = 1; run <= 10 * RUNS; run++) {
            twin.assertSame("INSERT INTO visit VALUES (%d, 1)".formatted(run % 7 == 0 ? run * 100 : 0));
            twin.assertSame(Sql.prepared("INSERT INTO visit (seconds) VALUES (?)", run));
            twin.assertSame("SELECT LAST_INSERT_ID() + 0e0");
            twin.assertSameError("INSERT INTO visit VALUES (1, 1)", 1062);
        }
        twin.assertSame("SELECT * FROM visit");
    }
}
