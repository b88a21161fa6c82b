package io.shardgate.integration.exchange;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.trino.tpcds.Results;
import io.trino.tpcds.Session;
import io.trino.tpcds.Table;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** TPC-DS query 1 with skew hints, on the columns that it reads. */
class TpcdsTest {
    private static final Session SCALE = Session.getDefaultSession().withScale(0.01);
    private static final int ROWS_PER_INSERT = 5000;
    private static final String IN_BODY = "skew(store_returns(sr_store_sk sr_customer_sk))";
    private static final String IN_SELECT = "skew(ctr1(ctr_customer_sk)(11))";
    private static final String VSCHEMA = """
            sharded: true
            vindexes: {hash: {type: hash}}
            tables:
              store_returns: {column_vindexes: [{column: sr_item_sk, name: hash}]}
              customer: {column_vindexes: [{column: c_customer_sk, name: hash}]}
              date_dim: {type: reference}
              store: {type: reference}
            """;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("tpcds", 4, VSCHEMA)
            .with(load(
                    Table.STORE_RETURNS,
                    "sr_item_sk, sr_ticket_number",
                    "sr_item_sk INT",
                    "sr_ticket_number BIGINT",
                    "sr_returned_date_sk INT",
                    "sr_customer_sk INT",
                    "sr_store_sk INT",
                    "sr_return_amt DECIMAL(7, 2)"))
            .with(load(Table.CUSTOMER, "c_customer_sk", "c_customer_sk INT", "c_customer_id CHAR(16)"))
            .with(load(Table.DATE_DIM, "d_date_sk", "d_date_sk INT", "d_year INT"))
            .with(load(Table.STORE, "s_store_sk", "s_store_sk INT", "s_state CHAR(2)")));

    @Test
    void queryOneGivesMysqlsAnswerAndIsExplained(Twin twin) {
        String hinted = queryOne("/*+ " + IN_BODY + " */", "/*+ " + IN_SELECT + "*/");

        assertMysqlsAnswer(twin, queryOne("", ""));
        assertMysqlsAnswer(twin, hinted);
        assertThat(explain(twin, hinted)).contains("Exchange (tier 3)", "Hint: " + IN_BODY, "Hint: " + IN_SELECT);
    }

    /** At this scale the planner redistributes nothing of its own accord. */
    @Test
    void theHintsActOnceRowsAreRedistributed(Twin twin) {
        String hinted = queryOne(
                "/*+ REDISTRIBUTE(store_returns) " + IN_BODY + " */", "/*+ REDISTRIBUTE(customer) " + IN_SELECT + "*/");

        assertMysqlsAnswer(twin, hinted);
        assertThat(explain(twin, hinted)).contains(IN_BODY + " used", IN_SELECT + " used");
    }

    private static void assertMysqlsAnswer(Twin twin, String sql) {
        assertThat(twin.ask(sql).rows())
                .isEqualTo(twin.askReference(Sql.text(queryOne("", ""))).rows())
                .hasSize(100);
    }

    private static String explain(Twin twin, String sql) {
        Answer plan = twin.ask("EXPLAIN " + sql);
        return String.join("\n", plan.column(0));
    }

    private static String queryOne(String bodyHint, String selectHint) {
        return """
                WITH customer_total_return AS (
                  SELECT %s sr_customer_sk AS ctr_customer_sk, sr_store_sk AS ctr_store_sk,
                    SUM(sr_return_amt) AS ctr_total_return
                  FROM store_returns, date_dim
                  WHERE sr_returned_date_sk = d_date_sk AND d_year = 2000
                  GROUP BY sr_customer_sk, sr_store_sk)
                SELECT %s c_customer_id
                FROM customer_total_return ctr1, store, customer
                WHERE ctr1.ctr_total_return > (
                    SELECT AVG(ctr_total_return) * 1.2 FROM customer_total_return ctr2
                    WHERE ctr1.ctr_store_sk = ctr2.ctr_store_sk)
                  AND s_store_sk = ctr1.ctr_store_sk AND s_state = 'TN' AND ctr1.ctr_customer_sk = c_customer_sk
                ORDER BY c_customer_id LIMIT 100""".formatted(bodyHint, selectHint);
    }

    private static String[] load(Table table, String primaryKey, String... columns) {
        String create = "CREATE TABLE %s (%s, PRIMARY KEY (%s))"
                .formatted(table.getName(), String.join(", ", columns), primaryKey);
        List<Integer> positions = Stream.of(columns)
                .map(column -> table.getColumn(column.substring(0, column.indexOf(' ')))
                        .getPosition())
                .toList();
        List<String> rows = generate(table)
                .map(row -> positions.stream()
                        .map(row::get)
                        .map(cell -> cell == null ? "NULL" : "'" + cell + "'")
                        .collect(Collectors.joining(", ", "(", ")")))
                .toList();
        Stream<String> inserts = Lists.partition(rows, ROWS_PER_INSERT).stream()
                .map(batch -> "INSERT INTO " + table.getName() + " VALUES " + String.join(", ", batch));
        return Stream.concat(Stream.of(create), inserts).toArray(String[]::new);
    }

    private static Stream<List<String>> generate(Table table) {
        return StreamSupport.stream(
                        Results.constructResults(table, SCALE.withTable(table)).spliterator(), false)
                .map(List::getFirst);
    }
}
