package io.shardgate.vschema.key;

import static io.shardgate.vschema.key.Mappers.literal;
import static io.shardgate.vschema.key.Mappers.literals;
import static io.shardgate.vschema.key.Mappers.text;
import static io.shardgate.vschema.vindex.Functions.describe;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyMapperTest {
    /** Under the binary vindex the id is the key, so this pins the stored format. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
      int                         | 700.5                     | 00701                   | 701
      int                         | '0702'                    | 702                     | 702
      int                         | 2.5e0                     | 2                       | 2
      int                         | -0.4                      | 0                       | 0
      tinyint unsigned            | 300                       | 255                     | 255
      bigint unsigned             | '18446744073709551615'    | 18446744073709551615    | 18446744073709551615
      decimal(6,2)                | 1.495                     | 0001.50                 | 1.50
      double                      | -0e0                      | 000-0                   | 0
      float                       | 1234567                   | 1234570                 | 1234570
      year                        | '2021'                    | 2021                    | 2021
      date                        | 20210102                  | 2021-01-02              | 2021-01-02
      datetime(3)                 | '2021-1-2T3:04:05.1234'   | 2021-01-02 03:04:05.123 | 2021-01-02 03:04:05.123
      char(5) utf8mb4_bin         | 'é '                      | "é    "                 | é
      varchar(3) utf8mb4_0900_bin | 'ab cd'                   | "ab "                   | "ab "
      varchar(9) latin1_bin       | 0x80                      | €                       | €
      varchar(9) utf8mb4_bin      | 1.50                      | 1.50                    | 1.50
      enum('a','b') utf8mb4_bin   | 'b'                       | b                       | b
      """)
    void placesALiteralWhereItsStoredValueBelongs(String type, String literal, String stored, String key) {
        KeyMapper mapper = Mappers.of("binary", type);
        KeyspaceId expected = KeyspaceId.of(key.getBytes(UTF_8));
        assertThat(mapper.placeLiteral(literals(literal))).contains(expected);
        assertThat(mapper.placeStored(List.of(text(stored)))).isEqualTo(expected);
    }

    @Test
    void padsBinaryColumns() {
        assertThat(Mappers.of("xxhash", "binary(3)").placeLiteral(literals("'a'")))
                .contains(Mappers.of("xxhash", "varbinary(3)").placeStored(List.of(text("a\0\0"))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
      int                       | '7abc'
      int                       | NULL
      datetime                  | '2021-01-01 10:00:00.5'
      date                      | '2021-02-30'
      float(7,2)                | 1.005
      varchar(9) latin1_bin     | '中'
      enum('a','b') utf8mb4_bin | 2
      """)
    void leavesUncertainInsertsToMySql(String type, String literal) {
        assertThat(Mappers.of("xxhash", type).placeLiteral(literals(literal))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "'1'", "1.0", "1e0", "' 1'", "'+01.00 '", "0x01"})
    void spellingsOfANumberMeet(String literal) {
        assertThat(describe(Mappers.of("hash", "bigint").equalTo(literals(literal))))
                .isEqualTo("166b40b44aba4bd6");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
      hash              | bigint                           | '9007199254740993'
      hash              | bigint                           | 1e999
      hash              | decimal(20,2)                    | '1234567890123456'
      hash              | varchar(9) utf8mb4_0900_ai_ci    | 7
      hash              | varchar(9) utf8mb4_0900_ai_ci    | '７'
      xxhash            | varchar(9) utf8mb4_0900_ai_ci    | 'a'
      xxhash            | varchar(9) utf8mb4_bin           | 'a'
      xxhash            | timestamp                        | '2021-01-01'
      unicode_loose_md5 | varchar(9) utf8mb4_da_0900_ai_ci | 'a'
      unicode_loose_md5 | varchar(9) utf8mb4_general_ci    | 'ß'
      """)
    void asksEveryShardWhenUnsure(String vindex, String type, String literal) {
        assertThat(Mappers.of(vindex, type).equalTo(literals(literal))).isEqualTo(Destination.ALL);
    }

    @ParameterizedTest
    @CsvSource({
        "utf8mb4_0900_ai_ci, Café, cafe",
        "utf8mb4_0900_ai_ci, ї, і",
        "utf8mb4_0900_ai_ci, и\u0306, и",
        "utf8mb4_0900_ai_ci, a\u00a0, 'a '",
        "utf8mb3_general_ci, ß, s",
        "utf8mb4_general_ci, ΐ, ι",
        "utf8mb4_general_ci, 😀, \uFFFD",
        "utf8mb4_unicode_ci, Ⴀ, ა",
        "utf8mb4_unicode_520_ci, a\u06DE, a",
        "latin1_swedish_ci, Ü, y"
    })
    void usualSpellingFindsRowsThatTheCollationEquates(String collation, String stored, String usual) {
        KeyMapper mapper = Mappers.of("unicode_loose_xxhash", "varchar(9) " + collation);
        assertThat(mapper.equalTo(List.of(text(usual))))
                .isEqualTo(new Destination.Id(mapper.placeStored(List.of(text(stored)))));
    }

    @Test
    void handlesNull() {
        assertThat(Mappers.of("xxhash", "int").equalTo(literals("NULL"))).isEqualTo(Destination.NONE);
        assertThat(Mappers.of("xxhash", "int").isNull())
                .isEqualTo(new Destination.Id(Mappers.of("xxhash", "int").placeStored(literals("NULL"))));
        assertThat(Mappers.of("xxhash", "date").isNull()).isEqualTo(Destination.ALL);
        assertThatThrownBy(() -> Mappers.of("hash", "int").placeStored(literals("NULL")))
                .isInstanceOf(UnplaceableValueException.class)
                .hasMessageContaining("could not map NULL of c");
    }

    @Test
    void keepsAListWholeIfMySqlComparesItAsDoubles() {
        KeyMapper mapper = Mappers.of("hash", "bigint");
        assertThat(mapper.splitsList(literals("9007199254740993,7,NULL"))).isTrue();
        assertThat(mapper.splitsList(literals("'8',7"))).isTrue();
        assertThat(mapper.splitsList(literals("9007199254740993,'7'"))).isFalse();
    }

    @Test
    void prunesRanges() {
        KeyMapper numbers = Mappers.of("range {boundaries: [0, 100], keyspace_ids: [00, 40, 80]}", "int");
        assertThat(describe(numbers.between(literal("-5"), literal("'99'")))).isEqualTo("00..40");
        assertThat(describe(numbers.between(literal("100.5"), null))).isEqualTo("80-");
        KeyMapper dates = Mappers.of("range {boundaries: [2021-01-01], keyspace_ids: [00, 80]}", "date");
        assertThat(describe(dates.between(null, literal("'2020-12-31'")))).isEqualTo("..00");
        assertThat(Mappers.of("binary", "int").ordered()).isFalse();
        assertThat(Mappers.of("numeric", "int").between(literal("-1"), null)).isEqualTo(Destination.ALL);
    }

    @Test
    void routesPrefixes() {
        assertThat(describe(Mappers.of("cfc", "varbinary(9)").like(text("ab_d%"))))
                .isEqualTo("6162-6163");
        assertThat(Mappers.of("cfc", "varchar(9) utf8mb4_general_ci").like(text("ab%")))
                .isEqualTo(Destination.ALL);
        assertThat(describe(
                        Mappers.of("multicol {column_count: 2}", "int", "int").equalTo(literals("1,'x'"))))
                .isEqualTo("166b40b4-166b40b5");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
      hash              | int                           | decimal(9,2)                  | true
      xxhash            | int                           | bigint unsigned               | true
      xxhash            | int                           | decimal(9,2)                  | false
      xxhash            | int                           | varbinary(9)                  | false
      xxhash            | date                          | datetime                      | false
      xxhash            | varchar(9) utf8mb4_general_ci | varchar(9) utf8mb4_general_ci | false
      unicode_loose_md5 | char(3) utf8mb3_general_ci    | varchar(9) utf8mb4_general_ci | true
      unicode_loose_md5 | varchar(9) utf8mb4_bin        | varchar(9) utf8mb4_general_ci | false
      """)
    void colocatesOnlyWhereEqualValuesShareAKey(String vindex, String left, String right, boolean expected) {
        assertThat(Mappers.of(vindex, left).colocatesWith(Mappers.of(vindex, right)))
                .isEqualTo(expected);
    }

    @Test
    void colocationNeedsTheSameParameters() {
        KeyMapper mapper = Mappers.of("range {boundaries: [10]}", "int");
        assertThat(mapper.colocatesWith(Mappers.of("range {boundaries: '10.0'}", "int")))
                .isTrue();
        assertThat(mapper.colocatesWith(Mappers.of("range {boundaries: [11]}", "int")))
                .isFalse();
    }

    @Test
    void advisesABetterChoice() {
        assertThat(Mappers.of("xxhash", "varchar(9) utf8mb4_0900_ai_ci")
                        .advice()
                        .orElseThrow())
                .contains("unicode_loose_xxhash");
        assertThat(Mappers.of("xxhash", "bigint").advice()).isEmpty();
        assertThatThrownBy(() -> Mappers.of("xxhash", "timestamp").placeStored(List.of(text("2021-01-01 00:00:00"))))
                .hasMessageContaining("DATETIME");
    }
}
