package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlPrepareTest {
    @RegisterExtension
    static final Cluster CLUSTER =
            Cluster.of(Keyspace.hashedById("named", "sample").with("""
                    CREATE TABLE sample (id BIGINT PRIMARY KEY, f FLOAT, d DOUBLE, fixed DOUBLE(12, 3), z INT(5) ZEROFILL, u BIGINT UNSIGNED,
                        y YEAR, day DATE, at DATETIME(3), t TIME(2), word VARCHAR(9), bits BIT(9))""", """
                    INSERT INTO sample VALUES
                    (1, 1.2345678, 1e15, 1.5, 42, 18446744073709551615, 2024, '2024-02-29', '2024-01-02 03:04:05.060', '-838:59:58.5', 'é', 257),
                    (2, -1e-20, 1e-15, -0.001, 123456, 0, 0, '1000-01-01', '2024-01-02', '0:0:0', '', 0),
                    (3, 16777216, 1234567890123456.7, 0, 0, 1, NULL, NULL, NULL, NULL, NULL, NULL),
                    (4, 3e38, -1.7976931348623157e308, 1, 1, 1, 1901, NULL, NULL, '25:00:00', 'x', 1),
                    (5, 1e14, 1.5e-16, 1, 1, 1, 1901, NULL, NULL, NULL, 'x', 1)"""));

    @Test
    void spellsEveryTypeAsMysqlDoes(Twin twin) {
        twin.assertAllSame(
                "PREPARE s FROM 'SELECT *, d / 1e300, id / 3e0 FROM sample WHERE id >= ? ORDER BY id'", "SET @n = 0");

        assertThat(twin.assertSameOrdered("EXECUTE s USING @n").rows()).hasSize(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"3", "'4'", "2.0", "1e0", "NULL", "CAST(5 AS UNSIGNED)", "_latin1 '1'", "x'32'"})
    void routesByItsVariables(String value, Twin twin) {
        twin.assertAllSame(
                "SET @sql = CONCAT('SELECT id, word FROM sample ', 'WHERE id = ?'), @id = " + value,
                "PREPARE S FROM @sql",
                "EXECUTE s USING @id");
    }

    @Test
    void aParameterKeepsTheWidestNumericTypeThatItHad(Twin twin) {
        twin.assertSame("PREPARE s FROM 'SELECT 7 + ?, 3 / ? FROM sample WHERE id < 5'");

        for (String value : List.of("4", "2.5", "6", "'1.5'", "2e0", "8.0")) {
            twin.assertSame("SET @n = " + value);
            twin.assertSameRows("EXECUTE s USING @n, @n");
        }
    }

    @Test
    void runsOtherKindsOfStatement(Twin twin) {
        twin.assertAllSame(
                "SET @zone = '-07:00', @one = 1, @word = 'x'",
                "PREPARE s FROM 'SET time_zone = ?'",
                "EXECUTE s USING @zone",
                "SELECT @@time_zone",
                "PREPARE s FROM 'UPDATE sample SET word = ? WHERE id > 3'",
                "EXECUTE s USING @word",
                "PREPARE s FROM 'SELECT id FROM sample ORDER BY id LIMIT ? OFFSET ?'",
                "EXECUTE s USING @one, @one",
                "PREPARE s FROM 'CREATE TABLE made (id INT PRIMARY KEY)'",
                "EXECUTE s",
                "DROP TABLE made");
    }

    @Test
    void failsAsMysqlDoes(Twin twin) {
        twin.assertSame("PREPARE s FROM 'SELECT ?'");
        twin.assertSameError("EXECUTE s", 1210);
        twin.assertSameError("PREPARE s FROM 'SELECT nothing FROM sample'", 1054);
        twin.assertSameError("EXECUTE s USING @a", 1243);
        twin.assertSameError("DEALLOCATE PREPARE s", 1243);
        twin.assertSameError("PREPARE s FROM 'SELECT 1; SELECT 2'", 1064);
        twin.assertSameError("PREPARE s FROM 'EXECUTE s'", 1295);
        twin.assertRefused("PREPARE s FROM 'SELECT * FROM mysql.user'", "mysql");
    }

    @Test
    void readsDiagnostics(Twin twin) {
        twin.assertAllSame("DO 1 / 0");
        twin.ask("GET DIAGNOSTICS @count = NUMBER").ok();
        twin.ask("GET DIAGNOSTICS CONDITION 1 @code = MYSQL_ERRNO, @text = MESSAGE_TEXT")
                .ok();

        assertThat(twin.ask("SELECT CONCAT_WS(' ', @count, @code, @text)").column(0))
                .containsExactly("1 1365 Division by 0");
    }
}
