package io.shardgate.integration.execution;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

class OrderedMergeTest {
    private static final String TEXTS = """
            ''; ' '; 'a'; 'A'; 'a '; 'a\\t'; 'a\\0'; 'á'; 'Ä'; 'ae'; 'b'; 'B  '; 'ch'; 'cz'; 'd'; 'll'; 'lz'; 'ß'; 'ss';
            'st'; 'z'; 'Å'; 'ö'; '_'; '10'; '9'; 'ÿ'; '€'
            """;
    private static final String WIDE_TEXTS = TEXTS + "; '中'; 'あ'; 'ア'; 'ｚ'; '🦉'; '🍎'; 'ǅ'; 'İ'; 'ı'";

    /** Column types, each with values that tempt a merge to order them by their text or bytes. */
    static final List<Kind> KINDS = List.of(
            new Kind("TINYINT", "-128; -10; -9; 0; 9; 10; 127"),
            new Kind("INT(5) ZEROFILL", "0; 9; 10; 99999; 100000"),
            new Kind("BIGINT", "-9223372036854775808; -1; 9007199254740992; 9007199254740993; 9223372036854775807"),
            new Kind("BIGINT UNSIGNED", "0; 9223372036854775807; 9223372036854775808; 18446744073709551615"),
            new Kind("DECIMAL(40, 20)", "-10; -9.5; -0.00000000000000000001; 0; 1.00000000000000000001; 1; 9; 10"),
            new Kind("FLOAT", "-1e30; -1; 0; 1e-30; 1.0000001; 1.0000002; 1; 16777216; 16777218; 1e30"),
            new Kind("DOUBLE", "-1e308; -1e-300; -0e0; 0; 0.3; 0.30000000000000004; 9; 10; 1e15; 1e308"),
            new Kind(
                    "DOUBLE PRECISION",
                    "-1.2345678901234567e-100; -1.234567890123457e-100; -1.7976931348623157e308; 1"),
            new Kind("BIT(64)", "0; 1; 128; 255; 256; 18446744073709551615"),
            new Kind("YEAR", "0; 1901; 1999; 2000; 2155"),
            new Kind("DATE", "'0001-01-01'; '1999-12-31'; '2000-01-01'; '9999-12-31'"),
            new Kind("TIME(2)", "'-838:59:59'; '-100:00:00'; '-09:00:00'; '-00:00:00.01'; 0; '99:00:00'; '100:00:00'"),
            new Kind("DATETIME(6)", "'2020-01-01'; '2020-01-01 00:00:00.000001'; '2020-01-01 00:00:01'; '1000-01-01'"),
            new Kind(
                    "TIMESTAMP(3) NULL",
                    "'1970-01-01 00:00:01'; '2020-06-01'; '2020-06-01 00:00:00.001'; '2038-01-19'"),
            new Kind("ENUM('small', 'medium', 'large', '1')", "'large'; 'small'; '1'; 'medium'"),
            new Kind("SET('z', 'm', 'a')", "''; 'z'; 'm'; 'a'; 'z,m'; 'z,a'; 'z,m,a'"),
            new Kind("BINARY(3)", "''; 'a'; 'a '; 'B'; x'ff'; x'7f'; x'80'"),
            new Kind("VARBINARY(5)", "''; x'00'; 'a'; 'a '; x'6100'; 'B'; x'ff'; x'7f'; x'80'"),
            new Kind("BLOB", "''; x'00'; 'a'; 'a '; 'B'; x'ff'"),
            new Kind("JSON", "'null'; '-1'; '9'; '10'; '9.5'; '\"10\"'; '\"a\"'; '\"B\"'; 'true'; 'false'"),
            new Kind("CHAR(4)", WIDE_TEXTS),
            new Kind("TEXT", WIDE_TEXTS),
            Kind.text("utf8mb4_0900_ai_ci", WIDE_TEXTS),
            Kind.text("utf8mb4_0900_as_cs", WIDE_TEXTS),
            Kind.text("utf8mb4_0900_bin", WIDE_TEXTS),
            Kind.text("utf8mb4_bin", WIDE_TEXTS),
            Kind.text("utf8mb4_general_ci", WIDE_TEXTS),
            Kind.text("utf8mb4_unicode_ci", WIDE_TEXTS),
            Kind.text("utf8mb4_sv_0900_ai_ci", WIDE_TEXTS),
            Kind.text("utf8mb4_es_trad_0900_ai_ci", WIDE_TEXTS),
            Kind.text("utf8mb4_ja_0900_as_cs_ks", WIDE_TEXTS),
            Kind.text("utf16_bin", WIDE_TEXTS),
            Kind.text("gb18030_chinese_ci", WIDE_TEXTS),
            Kind.text("utf8mb3_general_ci", TEXTS),
            Kind.text("latin1_swedish_ci", TEXTS),
            Kind.text("latin1_german2_ci", TEXTS),
            Kind.text("latin1_bin", TEXTS));

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("merging", "sample", "score")
            .with(
                    KINDS.stream()
                            .map(kind -> columnOf(kind) + " " + kind.type())
                            .collect(joining(", ", "CREATE TABLE sample (id INT PRIMARY KEY, ", ")")),
                    Inserts.numbered(
                            "sample",
                            120,
                            id -> KINDS.stream().map(kind -> kind.value(id)).collect(joining(", "))),
                    "CREATE TABLE score (id INT PRIMARY KEY, team VARCHAR(10), points INT)",
                    Inserts.numbered(
                            "score",
                            60,
                            id -> "'" + "aAbBcé".charAt(id % 6) + "', " + (id % 9 == 0 ? "NULL" : id * 7 % 11))));

    record Kind(String type, String values) {
        static Kind text(String collation, String values) {
            return new Kind("VARCHAR(8) COLLATE " + collation, values);
        }

        String value(int id) {
            String[] literals = (values + "; NULL").split(";");
            return literals[id % literals.length];
        }

        @Override
        public String toString() {
            return type;
        }
    }

    @ParameterizedTest
    @FieldSource("KINDS")
    void ordersEveryTypeAndCollationAsMysqlDoes(Kind kind, Twin twin) {
        String column = columnOf(kind);
        twin.assertSameOrdered("SELECT id, " + column + " FROM sample ORDER BY " + column + ", id");
        twin.assertSameOrdered("SELECT id FROM sample ORDER BY " + column + " DESC, id LIMIT 100");
        twin.assertSame(Sql.prepared("SELECT " + column + ", id FROM sample ORDER BY 1, 2 DESC")
                .ordered());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM score ORDER BY team DESC, points, id DESC",
                "SELECT * FROM score ORDER BY 3, 1",
                "SELECT s.* FROM score s ORDER BY s.points DESC, s.id",
                "SELECT id, points * -1 AS penalty FROM score ORDER BY penalty, id",
                "SELECT id AS points, points AS id FROM score ORDER BY id, points",
                "SELECT -id AS id FROM score ORDER BY score.id",
                "SELECT -id AS points FROM score ORDER BY +points",
                "SELECT -id AS ' points' FROM score ORDER BY points",
                "SELECT id, +points FROM score ORDER BY +(2), id",
                "SELECT team FROM score ORDER BY points IS NULL, id % 5, id",
                "SELECT id FROM score ORDER BY CONCAT(team, points), id",
                "SELECT id FROM score ORDER BY team COLLATE utf8mb4_bin, id",
                "SELECT id FROM score ORDER BY CAST(points AS CHAR), id",
                "SELECT id FROM score ORDER BY points / 3 DESC, id",
                "SELECT id FROM score ORDER BY FIELD(team, 'c', 'a'), id",
                "SELECT id FROM score WHERE id IN (9, 1, 4, 3) ORDER BY id DESC",
                "SELECT id FROM score WHERE points > 99 ORDER BY team"
            })
    void ordersByExpressionsAliasesAndPositions(String sql, Twin twin) {
        twin.assertSameOrdered(sql);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0",
                "1",
                "7",
                "60",
                "61",
                "5, 10",
                "10 OFFSET 55",
                "5 OFFSET 60",
                "0 OFFSET 3",
                "58, 18446744073709551615"
            })
    void appliesLimitAndOffsetToTheWhole(String limit, Twin twin) {
        int rows = twin.assertSameOrdered("SELECT * FROM score ORDER BY points DESC, id LIMIT " + limit)
                .rows()
                .size();

        assertThat(twin.ask("SELECT id FROM score LIMIT " + limit).rows())
                .hasSize(rows)
                .doesNotHaveDuplicates();
    }

    @Test
    void ordersByTheColumnNotByItsConversionForTheClient(Twin twin) {
        twin.assertSame("SET character_set_results = ascii");
        twin.assertSameOrdered("SELECT id, team FROM score ORDER BY team, id");
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 1023, 4000})
    void comparesAsMuchOfAKeyAsTheSessionSorts(int length, Twin twin) {
        twin.assertSame("SET max_sort_length = " + length);
        twin.assertSameOrdered(
                "SELECT id FROM score ORDER BY CONVERT(CONCAT(REPEAT('x', 1023), 99 - id) USING latin1), id");
    }

    @Test
    void reportsABadOrderAsMysqlDoes(Twin twin) {
        twin.assertSameError("SELECT id FROM score ORDER BY 2", 1054);
        twin.assertSameError("SELECT id FROM score ORDER BY missing", 1054);
    }

    private static String columnOf(Kind kind) {
        return "c" + KINDS.indexOf(kind);
    }
}
