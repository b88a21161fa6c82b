package io.shardgate.integration.exchange;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Rows, names, types, warnings and errors are MySQL's. What table a column claims depends on MySQL's choice of plan.
 */
class QueriesAcrossShardsTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Market.keyspace("market")
                    .with(
                            "CREATE VIEW takings AS SELECT state, SUM(total) AS amount FROM sale GROUP BY state",
                            "CREATE VIEW best AS SELECT amount FROM takings ORDER BY amount DESC LIMIT 2"),
            Keyspace.unsharded("ledger")
                    .with(
                            "CREATE TABLE sale (id INT PRIMARY KEY, booked DATE)",
                            Inserts.numbered("sale", 20, id -> "'2024-01-" + id + "'")));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT state, COUNT(*), AVG(total), MIN(total), MAX(id), BIT_XOR(id) FROM sale GROUP BY state ORDER BY state",
                "SELECT AVG(total), SUM(1 / id), COUNT(DISTINCT total), SUM(DISTINCT total), VAR_POP(id) > 0 FROM sale",
                "SELECT COUNT(*), MAX(total), BIT_AND(id), AVG(id) FROM sale WHERE total < 0",
                "SELECT id % 3 AS third, COUNT(*) FROM sale GROUP BY third HAVING AVG(id) > 1 ORDER BY third",
                "SELECT state, id % 2, SUM(total), GROUPING(state) FROM sale GROUP BY state, id % 2 WITH ROLLUP ORDER BY 4, 3, 2",
                "SELECT GROUP_CONCAT(DISTINCT total ORDER BY total DESC), JSON_OBJECTAGG(id, total) FROM sale",
                "SELECT DISTINCT quantity, article_id IS NULL FROM line ORDER BY 1, 2",
                "SELECT b.id, b.name, SUM(l.quantity) FROM buyer b JOIN sale s ON s.buyer_id = b.id JOIN line l ON l.sale_id = s.id GROUP BY b.id ORDER BY b.id",
                "SELECT * FROM sale s LEFT JOIN line l ON l.sale_id = s.id AND s.state = 'paid' WHERE l.quantity IS NULL OR l.quantity > 4 ORDER BY s.id, l.id",
                "SELECT * FROM line RIGHT JOIN article USING (id) ORDER BY id",
                "SELECT * FROM buyer NATURAL LEFT JOIN article ORDER BY id",
                "SELECT r.name, COUNT(b.id) FROM region r LEFT JOIN buyer b ON b.region_id = r.id GROUP BY r.id ORDER BY r.id",
                "SELECT a.id, COUNT(*) FROM article a JOIN sale s ON s.total BETWEEN a.price AND a.price + 2 GROUP BY a.id ORDER BY a.id",
                "SELECT a.id, top.id FROM article a, LATERAL (SELECT id FROM line WHERE article_id = a.id ORDER BY id DESC LIMIT 2) top ORDER BY 1, 2",
                "SELECT id, (SELECT COUNT(*) FROM line WHERE article_id = article.id) FROM article ORDER BY id",
                "SELECT id FROM article WHERE id NOT IN (SELECT article_id FROM line WHERE quantity = 1) ORDER BY id",
                "SELECT id FROM article WHERE id NOT IN (SELECT article_id FROM line WHERE quantity = 1 AND article_id > 3) ORDER BY id",
                "SELECT id FROM sale WHERE total > ALL (SELECT price FROM article) AND EXISTS (SELECT 1 FROM line WHERE sale_id = sale.id) ORDER BY id",
                "SELECT id FROM sale WHERE total * 3 >= (SELECT AVG(quantity) * 3 FROM line) ORDER BY id",
                "SELECT (SELECT SUM(b.id) FROM article LIMIT 1) FROM buyer b",
                "SELECT quantity FROM line UNION SELECT NULL UNION SELECT price FROM article ORDER BY 1",
                "(SELECT article_id FROM line EXCEPT ALL SELECT id FROM article) INTERSECT SELECT region_id FROM buyer ORDER BY 1",
                "SELECT id, RANK() OVER (PARTITION BY state ORDER BY total), SUM(total) OVER (ORDER BY id ROWS 2 PRECEDING) FROM sale ORDER BY id",
                "WITH n AS (SELECT article_id, COUNT(*) c FROM line GROUP BY 1) SELECT x.article_id, y.article_id FROM n x JOIN n y ON x.c > y.c ORDER BY 1, 2",
                "WITH RECURSIVE t (id, depth) AS (SELECT 1, 0 UNION ALL SELECT b.id, depth + 1 FROM t JOIN buyer b ON b.sponsor_id = t.id)"
                        + " SELECT one.id, two.depth FROM t one JOIN t two USING (id) ORDER BY 1",
                "WITH r AS (SELECT id, UUID() u FROM article) SELECT COUNT(*) FROM r a JOIN r b ON a.u = b.u",
                "SELECT j.n, COUNT(*) FROM line, JSON_TABLE(JSON_ARRAY(quantity, 1), '$[*]' COLUMNS (n INT PATH '$')) j GROUP BY j.n ORDER BY j.n",
                "SELECT x * 3 FROM (SELECT id, 1 / id AS x FROM article) d JOIN line ON line.id = d.id ORDER BY d.id",
                "SELECT * FROM (SELECT id FROM sale ORDER BY id DESC) d",
                "SELECT * FROM takings JOIN best USING (amount) ORDER BY amount",
                "SELECT l.id FROM line l JOIN article a ON a.id = l.article_id WHERE MATCH (title) AGAINST ('+pen' IN BOOLEAN MODE) ORDER BY 1",
                "SELECT market.sale.total, ledger.sale.booked FROM market.sale JOIN ledger.sale ON ledger.sale.id = market.sale.id ORDER BY 2",
                "SELECT SUM(name + 0) FROM buyer WHERE id < 9",
                "SELECT n FROM (SELECT COUNT(*) n FROM line GROUP BY quantity WITH ROLLUP) totals ORDER BY n",
                "SELECT l.id FROM line l LEFT JOIN article a ON a.id = l.article_id WHERE MATCH (title) AGAINST ('ink' IN BOOLEAN MODE) ORDER BY 1",
                "WITH w AS (SELECT id FROM ledger.sale) SELECT COUNT(*) FROM w x, w y, article WHERE x.id = y.id + article.id",
                "SELECT name FROM buyer WHERE id = (SELECT MAX(article_id) FROM line)"
            })
    void answersAsOneMysql(String sql, Twin twin) {
        assertSameAnswer(twin, Sql.text(sql));
        assertSameAnswer(twin, Sql.prepared(sql));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SELECT total, COUNT(*) FROM sale GROUP BY state | 1055",
                "SELECT id FROM sale JOIN line ON sale_id = sale.id | 1052",
                "SELECT nothing FROM sale GROUP BY state | 1054",
                "SELECT name FROM buyer WHERE id = (SELECT article_id FROM line) | 1242",
                "SELECT id, title FROM article UNION SELECT id FROM line | 1222",
                "SELECT DISTINCT state FROM sale ORDER BY total | 3065",
                "SELECT MAX(quantity) FROM line USE INDEX (absent) | 1176"
            })
    void failsAsOneMysql(String sql, int number, Twin twin) {
        twin.assertSameError(sql, number);
    }

    @Test
    void bindsParametersInEveryFragment(Twin twin) {
        assertSameAnswer(
                twin,
                Sql.prepared(
                        "SELECT a.id, SUM(l.quantity) + ? FROM line l JOIN article a ON a.id = l.article_id WHERE a.price > ? AND l.quantity IN (?, ?)"
                                + " GROUP BY a.id ORDER BY a.id LIMIT ?",
                        new BigDecimal("100"),
                        new BigDecimal("2.5"),
                        1,
                        4,
                        5));
    }

    @Test
    void keepsWhatAStatementLeavesInTheSession(Twin twin) {
        for (String sql : List.of(
                "SELECT SQL_CALC_FOUND_ROWS id FROM line ORDER BY id LIMIT 3",
                "SELECT FOUND_ROWS()",
                "SELECT MAX(total), COUNT(*) INTO @most, @count FROM sale",
                "SET @lines = (SELECT COUNT(DISTINCT quantity) FROM line)",
                "SELECT @most, @count, @lines",
                "SET sql_select_limit = 2",
                "SELECT state, COUNT(DISTINCT total) FROM sale GROUP BY state ORDER BY state")) {
            assertSameAnswer(twin, Sql.text(sql));
        }
    }

    @Test
    void refusesRelevance(Twin twin) {
        twin.assertRefused("SELECT id FROM article WHERE MATCH (title) AGAINST ('pen')", "full-text relevance");
    }

    static void assertSameAnswer(Twin twin, Sql sql) {
        Answer actual = twin.ask(sql);
        Answer expected = twin.askReference(sql);

        assertThat(expected.failed()).as("%s", sql).isFalse();
        assertThat(withoutOrigins(actual)).as("%s: %s", sql, actual.results()).isEqualTo(withoutOrigins(expected));
    }

    private static List<String> withoutOrigins(Answer answer) {
        return answer.facts(true).stream()
                .map(fact -> fact.replaceAll("(schema|table|originalTable)=\\w+, |originalName=.*?, (?=type=)", ""))
                .toList();
    }
}
