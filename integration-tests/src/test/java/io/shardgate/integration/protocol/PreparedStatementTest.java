package io.shardgate.integration.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PreparedStatementTest {
    private static final int ROWS = 200;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("prepared", "item", "typed", "document")
            .with(
                    "CREATE TABLE item (id BIGINT PRIMARY KEY, label VARCHAR(30), price DECIMAL(8, 2))",
                    Inserts.numbered("item", ROWS, id -> "'item " + id * 37 % 101 + "', " + id * 13 % 50 + ".25"),
                    "CREATE TABLE document (id INT PRIMARY KEY, body LONGTEXT, scan LONGBLOB)",
                    """
                    CREATE TABLE typed (id INT PRIMARY KEY,
                      tiny TINYINT, small SMALLINT, medium MEDIUMINT, plain INT, big BIGINT, huge BIGINT UNSIGNED,
                      single FLOAT, twice DOUBLE, exact DECIMAL(65, 30), flag BOOLEAN, bits BIT(11),
                      yr YEAR, day DATE, clock TIME(6), moment DATETIME(6), stamp TIMESTAMP(3) NULL,
                      fixed_text CHAR(4), words VARCHAR(300), essay MEDIUMTEXT, fixed_bytes BINARY(3), bytes BLOB,
                      choice ENUM('low', 'high'), choices SET('a', 'b', 'c'), doc JSON, place GEOMETRY)
                    """));

    private static int lastTypedId;

    static Stream<Arguments> values() {
        return Stream.of(
                Arguments.of("tiny", Byte.MIN_VALUE),
                Arguments.of("small", Short.MIN_VALUE),
                Arguments.of("medium", -8_388_608),
                Arguments.of("plain", Integer.MAX_VALUE),
                Arguments.of("big", Long.MIN_VALUE),
                Arguments.of("huge", new BigInteger("18446744073709551615")),
                Arguments.of("single", 1.1f),
                Arguments.of("twice", 1.1f),
                Arguments.of("twice", 0.1 + 0.2),
                Arguments.of("twice", Double.MAX_VALUE),
                Arguments.of("exact", new BigDecimal("-12345678901234567890123456789.000000000000000000000000000001")),
                Arguments.of("flag", true),
                Arguments.of("bits", 1029),
                Arguments.of("yr", 2155),
                Arguments.of("day", LocalDate.of(1000, 1, 1)),
                Arguments.of("clock", LocalTime.of(23, 59, 58, 123_456_000)),
                Arguments.of("clock", Duration.ofHours(-838)),
                Arguments.of("moment", LocalDateTime.of(9999, 12, 31, 23, 59, 59, 999_999_000)),
                Arguments.of("moment", LocalDateTime.of(2024, 2, 29, 0, 0)),
                Arguments.of("stamp", LocalDateTime.of(2038, 1, 19, 3, 14, 7, 500_000_000)),
                Arguments.of("fixed_text", "ab "),
                Arguments.of("words", ""),
                Arguments.of("words", "it's a \\ \"?\" \0 \u001a \n -- /* ü 🦉"),
                Arguments.of("essay", "long ".repeat(20_000)),
                Arguments.of("fixed_bytes", new byte[] {'\''}),
                Arguments.of("bytes", new byte[] {0, '\\', '\'', (byte) 0xff, (byte) 0xc3, '('}),
                Arguments.of("choice", "high"),
                Arguments.of("choices", "c,a"),
                Arguments.of("doc", "{\"b\": [1, 2.5, null], \"a\": \"\\u00e9\"}"),
                Arguments.of("place", HexFormat.of().parseHex("000000000101000000000000000000f03f0000000000000040")),
                Arguments.of("words", null));
    }

    @ParameterizedTest(name = "{index}: {0}")
    @MethodSource("values")
    void carriesEveryTypeThereAndBack(String column, Object value, Twin twin) {
        int id = nextTypedId();
        twin.assertSame(Sql.prepared("INSERT INTO typed (id, " + column + ") VALUES (?, ?)", id, value));

        twin.assertSame(Sql.prepared("SELECT * FROM typed WHERE id = ?", id));
        twin.assertSame("SELECT * FROM typed WHERE id = " + id);
        twin.assertSame(Sql.prepared("SELECT id FROM typed WHERE " + column + " <=> ?", value));
        twin.assertSame(
                Sql.prepared("SELECT * FROM typed ORDER BY id DESC LIMIT 3").ordered());
    }

    @Test
    void runsEveryKindOfRead(Twin twin) {
        twin.assertSame(Sql.prepared("SELECT * FROM item WHERE id = ?", "17"));
        twin.assertSame(Sql.prepared("SELECT * FROM item WHERE id = ?", (Object) null));
        twin.assertSame(Sql.prepared("SELECT * FROM item WHERE price > ? AND id IN (?, ?, ?, ?)", 3, 1, 3, 4, 999));
        twin.assertSame(Sql.prepared("SELECT id FROM item ORDER BY label, id LIMIT ? OFFSET ?", 7, 11)
                .ordered());
        twin.assertSame(Sql.prepared("SELECT COUNT(*), SUM(price) FROM item WHERE label LIKE ?", "item 1%"));
        twin.assertSame(Sql.prepared("SELECT '?', /* ? */ id FROM item WHERE id = ?", 5));
    }

    @Test
    void answersParametersInTheSelectListWithTheTypesThatMysqlDerives(Twin twin) {
        twin.assertSame(Sql.prepared("SELECT ?, ?, ?", 1, "two", new BigDecimal("3.0")));
        twin.assertSame(Sql.prepared("SELECT price * ? FROM item WHERE id = ?", 2, 4));
        twin.assertSame(Sql.prepared("SELECT CONCAT(label, ?) FROM item WHERE id < ?", "!", 9));
    }

    @Test
    void routesEachExecutionAnew(Twin twin) throws SQLException {
        try (PreparedStatement statement = twin.proxy().prepareStatement("SELECT id FROM item WHERE id = ?")) {
            for (int id = 1; id <= ROWS; id++) {
                // The types are sent only when they change.
                statement.setObject(1, id % 50 < 25 ? id : String.valueOf(id));
                assertThat(ids(statement)).containsExactly(id);
            }
        }
    }

    @Test
    void describesColumnsAndParametersBeforeExecuting(Twin twin) throws SQLException {
        String sql = "SELECT id, price AS cost FROM item i WHERE label = ? AND id > ? ORDER BY label";
        try (PreparedStatement actual = twin.proxy().prepareStatement(sql);
                PreparedStatement expected = twin.reference().prepareStatement(sql)) {
            assertThat(actual.getParameterMetaData().getParameterCount()).isEqualTo(2);
            assertThat(describe(actual)).hasSize(2).isEqualTo(describe(expected));
        }
    }

    @Test
    void reportsMistakesAndCarriesOn(Twin twin) {
        twin.assertSameError(Sql.prepared("SELECT missing FROM item WHERE id = ?", 1), 1054);
        twin.assertSameError(Sql.prepared("SELECT FROM item WHERE id = ?", 1), 1064);
        twin.assertSameError(Sql.prepared("INSERT INTO item (id) VALUES (?)", 1), 1062);
        twin.assertSameError("SELECT * FROM item WHERE id = ?", 1064);
        twin.assertSame(Sql.prepared("SELECT * FROM item WHERE id = ?", 1));
    }

    @Test
    void takesLongDataInPiecesAndForgetsItAfterwards(Twin twin) throws SQLException {
        byte[] scan = new byte[3_000_000];
        new Random(1).nextBytes(scan);
        for (Connection connection : List.of(twin.proxy(), twin.reference())) {
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO document VALUES (?, ?, ?)")) {
                insert.setInt(1, 1);
                insert.setCharacterStream(2, new StringReader("größer'\\".repeat(300_000)));
                insert.setBinaryStream(3, new ByteArrayInputStream(scan));
                insert.executeUpdate();
                insert.setInt(1, 4);
                insert.setString(2, "short");
                insert.setBinaryStream(3, new ByteArrayInputStream(new byte[] {1, 2}));
                insert.executeUpdate();
            }
        }

        assertThat(twin.assertSame("SELECT id, MD5(body), MD5(scan) FROM document")
                        .rows())
                .hasSize(2);
    }

    @Test
    void fetchesFromCursorsWhileOtherStatementsRun() throws SQLException {
        Twin twin = CLUSTER.twin("prepared", "useCursorFetch=true", "defaultFetchSize=7");
        try (PreparedStatement up = twin.proxy().prepareStatement("SELECT id FROM item ORDER BY id");
                PreparedStatement down = twin.proxy().prepareStatement("SELECT id FROM item ORDER BY id DESC");
                ResultSet ascending = up.executeQuery();
                ResultSet descending = down.executeQuery()) {
            for (int id = 1; id <= ROWS; id++) {
                assertThat(ascending.next() && descending.next()).isTrue();
                assertThat(List.of(ascending.getInt(1), descending.getInt(1))).containsExactly(id, ROWS + 1 - id);
                if (id % 40 == 0) {
                    twin.assertSame(Sql.prepared("SELECT label FROM item WHERE id = ?", id));
                }
            }
            assertThat(ascending.next() || descending.next()).isFalse();
        }
    }

    @Test
    void restartsACursorThatWasLeftHalfRead() throws SQLException {
        Twin twin = CLUSTER.twin("prepared", "useCursorFetch=true", "defaultFetchSize=2");
        try (PreparedStatement select = twin.proxy().prepareStatement("SELECT id FROM item WHERE id > ? ORDER BY id")) {
            select.setInt(1, 0);
            try (ResultSet abandoned = select.executeQuery()) {
                assertThat(abandoned.next()).isTrue();
            }
            select.setInt(1, ROWS - 2);
            assertThat(ids(select)).containsExactly(ROWS - 1, ROWS);
            select.setInt(1, ROWS);
            assertThat(ids(select)).isEmpty();
        }
    }

    private static int nextTypedId() {
        return ++lastTypedId;
    }

    private static List<Integer> ids(PreparedStatement statement) throws SQLException {
        List<Integer> ids = new ArrayList<>();
        try (ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                ids.add(rows.getInt(1));
            }
        }
        return ids;
    }

    private static List<String> describe(PreparedStatement statement) throws SQLException {
        var columns = statement.getMetaData();
        List<String> descriptions = new ArrayList<>();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            descriptions.add("%s.%s.%s %s(%d)"
                    .formatted(
                            columns.getCatalogName(i),
                            columns.getTableName(i),
                            columns.getColumnLabel(i),
                            columns.getColumnTypeName(i),
                            columns.getPrecision(i)));
        }
        return descriptions;
    }
}
