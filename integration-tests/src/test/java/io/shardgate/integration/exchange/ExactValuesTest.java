package io.shardgate.integration.exchange;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every type crosses an exchange unchanged, whatever the session's settings. */
class ExactValuesTest {
    private static final List<String> COLUMNS = List.of(
            "big",
            "zeros",
            "exact",
            "single",
            "fixed",
            "wide",
            "bits",
            "label",
            "labels",
            "day",
            "moment",
            "stamp",
            "span",
            "era",
            "padded",
            "latin",
            "sixteen",
            "bytes",
            "document",
            "place",
            "computed",
            "hidden");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("exact", "sample", "typed_json")
            .with(
                    "SET sql_mode = 'ALLOW_INVALID_DATES'",
                    """
                    CREATE TABLE sample (id INT PRIMARY KEY, big BIGINT UNSIGNED, zeros INT(5) ZEROFILL, exact DECIMAL(65, 30),
                      single FLOAT, fixed DOUBLE(10, 3), wide DOUBLE, bits BIT(64), label ENUM('b', '2', 'it''s', 'é\\\\'), labels SET('y', 'x'),
                      day DATE, moment DATETIME(6), stamp TIMESTAMP(6) NULL, span TIME(3), era YEAR, padded CHAR(5) COLLATE utf8mb4_bin,
                      latin VARCHAR(9) CHARSET latin1, sixteen VARCHAR(9) CHARSET utf16, bytes BLOB, document JSON, place POINT,
                      computed INT AS (id * 2), hidden INT INVISIBLE DEFAULT 7)""",
                    """
                    INSERT INTO sample VALUES
                      (1, 18446744073709551615, 42, -0.000000000000000000000000000001, 1.2345678, 1.005, -1.7976931348623157e308, 0xFFFFFFFFFFFFFFFF,
                       '2', 'x,y', '2024-02-31', '9999-12-31 23:59:59.999999', '2038-01-19 03:14:07.999999', '-838:59:59', 0, 'a\\t', 'é€', 'ab😀',
                       x'00275cff', '{"a": [1, 2.5, "é", null]}', POINT(1, 2), DEFAULT),
                      (3, 0, 0, 0, 3.4e38, -0.001, -0e0, 0, 'é\\\\', '', '0000-00-00', '0000-00-00', 0, '00:00:00.5', 2155, '', '''', '', '', 'null', NULL, DEFAULT),
                      (4, NULL, NULL, NULL, 1e-40, NULL, 4.9e-324, NULL, 'none', NULL, NULL, NULL, '1970-01-01 00:00:01.000001', NULL, 1901, NULL, NULL, NULL, NULL, NULL, NULL, DEFAULT)""",
                    "CREATE TABLE typed_json (id INT PRIMARY KEY, document JSON)",
                    "INSERT INTO typed_json VALUES (1, JSON_OBJECT('price', 1.50)), (4, JSON_ARRAY(1))"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DO 0",
                "SET time_zone = '+05:30', sql_mode = 'TRADITIONAL,NO_BACKSLASH_ESCAPES,ANSI'",
                "SET character_set_results = latin1",
                "SET sql_mode = 'EMPTY_STRING_IS_NULL'"
            })
    void valuesArriveUnchanged(String settings, Twin twin) {
        twin.assertSameOutcome(Sql.text(settings));
        String values = COLUMNS.stream()
                .map(column -> "a.%s, HEX(a.%<s)".formatted(column))
                .collect(Collectors.joining(", "));
        String sql = "SELECT " + values + ", a.single + 0e0, a.label + 0, UNIX_TIMESTAMP(a.stamp), COLLATION(a.latin)"
                + " FROM sample a JOIN sample b ON a.id <= b.id ORDER BY a.id";

        twin.assertSame(Sql.text(sql).ordered());
    }

    @Test
    void partialAggregatesArriveUnchanged(Twin twin) {
        String extremes = Stream.of(
                        "big", "exact", "single", "fixed", "wide", "moment", "stamp", "span", "era", "padded", "latin",
                        "sixteen", "bytes")
                .map("MIN(%s), MAX(%<s)"::formatted)
                .collect(Collectors.joining(", "));

        twin.assertSame(Sql.text("SELECT " + extremes + ", MAX(single) + 0e0 FROM sample"));
        twin.assertSame(Sql.prepared("SELECT " + extremes + " FROM sample WHERE id > ?", 0));
    }

    @Test
    void jsonThatItsTextWouldChangeIsRefused(Twin twin) {
        twin.assertRefused("SELECT a.document FROM typed_json a JOIN typed_json b ON a.id <= b.id", "JSON");
    }
}
