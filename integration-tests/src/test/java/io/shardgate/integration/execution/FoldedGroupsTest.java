package io.shardgate.integration.execution;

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
import org.junit.jupiter.params.provider.ValueSource;

class FoldedGroupsTest {
    private static final List<String> WORDS =
            List.of("'a'", "'a '", "'A'", "'ß'", "'ss'", "'b\\t'", "'b'", "''", "NULL", "'é'", "'e  '");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("folded", "sale", "shop", "tag", "odd", "vacant")
            .with(
                    """
                    CREATE TABLE sale (id INT PRIMARY KEY, shop INT, units TINYINT, price DECIMAL(12, 5), code VARBINARY(8),
                      size ENUM('small', 'large', 'huge'), sold DATETIME(3), stamped TIMESTAMP NULL, took TIME, name VARCHAR(20),
                      plain VARCHAR(8), padded VARCHAR(8) COLLATE utf8mb4_unicode_ci, KEY (shop))""",
                    Inserts.numbered("sale", 120, FoldedGroupsTest::sale),
                    "CREATE TABLE shop (id INT PRIMARY KEY, town VARCHAR(20))",
                    Inserts.numbered("shop", 7, id -> "'town " + id % 3 + "'"),
                    "CREATE TABLE tag (id INT, word VARCHAR(8) COLLATE utf8mb4_bin)",
                    "INSERT INTO tag VALUES (1, 'a'), (1, 'a '), (4, 'b')",
                    "CREATE TABLE odd (id INT, day DATE, ligatures VARCHAR(255) COLLATE utf8mb4_unicode_ci)",
                    "SET sql_mode = ''",
                    Inserts.numbered(
                            "odd",
                            30,
                            id -> "'2024-0%d-00', CONCAT(REPEAT('ﬃ', 200), %d)".formatted(id % 3, 9 - id % 4)),
                    "SET sql_mode = DEFAULT",
                    "CREATE TABLE vacant (id INT PRIMARY KEY, units INT)"));

    private static String sale(int id) {
        String word = WORDS.get(id % WORDS.size());
        return "%s, %s, %d / 7 - 9, x'%02x00', %d, '2024-01-%02d 10:00:00.%03d', '2024-02-%02d', '%d:00:01', 'n%d', %s, %<s"
                .formatted(
                        id % 9 == 0 ? "NULL" : id % 7,
                        id % 7 == 3 || id % 5 == 0 ? "NULL" : id % 23 - 11,
                        id,
                        id % 5 * 60,
                        id % 3 + 1,
                        id % 4 + 1,
                        id % 2,
                        id % 28 + 1,
                        id % 9 - 4,
                        id * 37 % 101,
                        word);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT MIN(units), MAX(price), MIN(name), MAX(code), MAX(sold), MIN(stamped), MIN(took), AVG(price) FROM sale",
                "SELECT MIN(units), AVG(units), COUNT(units) FROM vacant",
                "SELECT MAX(units), AVG(units) FROM sale WHERE name IN ('n37', 'n10')",
                "SELECT shop, COUNT(*), SUM(units), AVG(units), MIN(name), MAX(took) FROM sale GROUP BY shop",
                "SELECT COUNT(*), SUM(units * price) FROM sale GROUP BY size, took",
                "SELECT shop FROM sale GROUP BY 1",
                "SELECT DISTINCT code, took FROM sale",
                "SELECT COUNT(*), MIN(id) FROM sale GROUP BY padded",
                "SELECT COUNT(*), MIN(id) FROM sale GROUP BY plain"
            })
    void foldsWithoutMovingRows(String sql, Twin twin) {
        twin.assertSame(sql);
        twin.assertSame(Sql.prepared(sql));

        assertThat(twin.ask("VEXPLAIN " + sql).toString()).containsIgnoringCase("tier 2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT DISTINCT name FROM sale ORDER BY name DESC LIMIT 7 OFFSET 3",
                "SELECT DISTINCT size, shop AS name FROM sale ORDER BY 2 DESC, size",
                "SELECT size, MAX(price) FROM sale GROUP BY size ORDER BY size DESC LIMIT 2",
                "SELECT SUM(id) FROM sale GROUP BY padded ORDER BY padded LIMIT 4",
                "SELECT shop, COUNT(*) FROM sale GROUP BY shop ORDER BY shop DESC",
                "SELECT h.town, AVG(s.price), MAX(s.name) FROM sale s JOIN shop h ON h.id = s.shop GROUP BY h.town ORDER BY h.town"
            })
    void keepsTheOrderAndTheLimit(String sql, Twin twin) {
        twin.assertSameOrdered(sql);
        twin.assertSame(Sql.prepared(sql).ordered());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 4, 9, 13, 30})
    void roundsAveragesAsMysqlDoes(int increment, Twin twin) {
        twin.assertSame("SET div_precision_increment = " + increment);

        twin.assertSame("SELECT AVG(units), AVG(price) FROM sale");
        twin.assertSame("SELECT shop, size, AVG(units), AVG(price), AVG(id) FROM sale GROUP BY shop, size");
    }

    @ParameterizedTest
    @ValueSource(strings = {"max_sort_length = DEFAULT", "max_sort_length = 4", "sql_select_limit = 4"})
    void takesStringsThatDifferInPaddingForOne(String setting, Twin twin) {
        twin.assertSame("SET " + setting);

        assertThat(twin.ask("SELECT DISTINCT padded FROM sale ORDER BY padded LIMIT 20")
                        .rows())
                .hasSize(7);
        assertThat(twin.ask("SELECT DISTINCT padded FROM sale ORDER BY padded LIMIT 4")
                        .rows())
                .hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT COUNT(*) FROM odd GROUP BY ligatures", "SELECT COUNT(*) FROM odd GROUP BY day"})
    void leavesToTheExchangeWhatSortsOtherwiseThanItGroups(String sql, Twin twin) {
        assertThat(twin.ask(sql).rows())
                .containsExactlyInAnyOrderElementsOf(
                        twin.askReference(Sql.text(sql)).rows());
    }

    @Test
    void takesThemForOneBesideTheShardingKey(Twin twin) {
        assertThat(twin.ask("SELECT DISTINCT id, word FROM tag ORDER BY word").rows())
                .hasSize(2);
    }
}
