package io.shardgate.integration.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.ShardQuery;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A parcel's id, label and barcode hold one number, so each of its three vindexes finds the same shard. */
class VindexHintTest {
    private static final Pattern VINDEX_HINT = Pattern.compile("(?i)(USE|IGNORE)\\s+VINDEX\\s*\\([^)]*\\)");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("hints", 4, """
                    sharded: true
                    vindexes:
                      by_id: {type: hash}
                      by_label: {type: hash}
                      by_barcode: {type: hash}
                      range_order_id: {type: range, params: {boundaries: [10, 20, 30]}}
                    tables:
                      parcel:
                        column_vindexes:
                          - {column: id, name: by_id}
                          - {column: label, name: by_label}
                          - {column: barcode, name: by_barcode}
                      scan: {column_vindexes: [{column: parcel_id, name: by_id}]}
                      order: {column_vindexes: [{column: order_id, name: range_order_id}]}
                      depot: {type: reference}
                    """)
            .with(
                    "CREATE TABLE parcel (id INT PRIMARY KEY, label INT, barcode INT, grams INT, KEY by_grams (grams), KEY by_label (label))",
                    Inserts.numbered("parcel", 30, id -> id + ", " + id + ", " + id % 5),
                    "CREATE TABLE scan (number INT, parcel_id INT)",
                    Inserts.numbered("scan", 40, id -> String.valueOf(id % 10)),
                    "CREATE TABLE `order` (order_id INT PRIMARY KEY, order_date DATE)",
                    Inserts.numbered("`order`", 40, id -> "'2021-01-0" + (id % 3 + 1) + "'"),
                    "CREATE TABLE depot (id INT PRIMARY KEY)"));

    /** 1 and 2 hash to -40, 3 to 40-80 and 4 to c0-. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            parcel USE VINDEX (by_id) WHERE id = 4                                          | c0-
            parcel USE VINDEX (by_label) WHERE label = 4                                    | c0-
            parcel p USE VINDEX (by_label) WHERE p.label = 4                                | c0-
            hints.parcel AS p use vindex(`BY_LABEL`, by_label) WHERE label = 4              | c0-
            parcel USE VINDEX (by_label) WHERE id = 4 AND label IN (1, 4)                   | -40 c0-
            parcel IGNORE VINDEX (by_id) WHERE id = 4 AND label IN (1, 4)                   | -40 c0-
            parcel p IGNORE VINDEX (by_id) WHERE id = 4                                     | -40 40-80 80-c0 c0-
            parcel USE VINDEX (by_label, by_barcode) WHERE label IN (1, 4) AND barcode = 4  | c0-
            parcel USE VINDEX (by_barcode, by_label) WHERE label IN (1, 4) AND barcode = 4  | c0-
            parcel USE VINDEX (by_label) WHERE id = 4                                       | -40 40-80 80-c0 c0-
            parcel USE VINDEX (by_label) USE VINDEX (by_id) WHERE id = 4                    | c0-
            parcel USE VINDEX (by_label) USE VINDEX (by_id) WHERE label = 4                 | c0-
            parcel IGNORE VINDEX (by_label) IGNORE VINDEX (by_id) WHERE id = 4 AND label = 4 | -40 40-80 80-c0 c0-
            parcel USE VINDEX () WHERE id = 4                                               | -40 40-80 80-c0 c0-
            parcel IGNORE VINDEX () WHERE id = 4                                            | c0-
            parcel USE INDEX (by_grams) USE VINDEX (by_id) WHERE id = 4                     | c0-
            parcel p USE VINDEX (by_id) FORCE INDEX (by_grams) WHERE id = 4                 | c0-
            parcel IGNORE KEY (by_grams) IGNORE VINDEX (by_id) USE INDEX () WHERE id = 4    | -40 40-80 80-c0 c0-
            parcel USE VINDEX () JOIN scan ON parcel_id = id WHERE parcel_id = 4            | c0-
            parcel USE VINDEX () JOIN scan s USE VINDEX () ON parcel_id = id WHERE id = 4   | -40 40-80 80-c0 c0-
            (SELECT * FROM parcel USE VINDEX (by_label) WHERE label = 4) d                  | c0-
            (SELECT * FROM parcel IGNORE VINDEX (by_label) WHERE label = 4) d               | -40 40-80 80-c0 c0-
            scan WHERE parcel_id = 4 AND parcel_id IN (SELECT id FROM parcel USE VINDEX (by_id) WHERE id = 4) | c0-
            """)
    void narrowsTheVindexesThatRouteARead(String source, String shards, Twin twin) {
        String sql = "SELECT * FROM " + source;

        assertThat(twin.assertSame(hinted(sql)).rows()).isNotEmpty();
        assertRouted(twin, sql, shards);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE parcel USE VINDEX (by_label) SET grams = 9 WHERE label = 3       | 40-80
            UPDATE parcel AS p IGNORE VINDEX (by_id) SET p.grams = 9 WHERE id = 3   | -40 40-80 80-c0 c0-
            DELETE FROM parcel USE VINDEX (by_barcode) WHERE barcode = 3            | 40-80
            DELETE FROM parcel p IGNORE VINDEX (by_id) WHERE p.id = 3               | -40 40-80 80-c0 c0-
            DELETE p FROM parcel p USE VINDEX (by_label) WHERE id = 3               | -40 40-80 80-c0 c0-
            """)
    void narrowsTheVindexesThatRouteAWrite(String sql, String shards, Twin twin) {
        assertRouted(twin, sql, shards);

        twin.assertSame("BEGIN");
        assertThat(twin.assertSame(hinted(sql)).ok().affectedRows()).isEqualTo(1);
        twin.assertAllSame("SELECT * FROM parcel", "ROLLBACK");
    }

    @Test
    void worksInAPreparedStatement(Twin twin) {
        twin.assertSame(Sql.prepared("SELECT * FROM parcel USE VINDEX (by_label) WHERE label = ?", 4)
                .onReference("SELECT * FROM parcel WHERE label = ?"));
    }

    @Test
    void takesAReservedWordBeforeAHintAsATableName(Twin twin) {
        String sql = "SELECT * FROM order IGNORE VINDEX (range_order_id) WHERE order_date = '2021-01-01'";

        Answer answer =
                twin.assertSame(Sql.text(sql).onReference("SELECT * FROM `order` WHERE order_date = '2021-01-01'"));

        assertThat(answer.rows()).hasSize(13);
        assertThat(twin.shardsReached("SELECT * FROM order USE VINDEX (range_order_id) WHERE order_id = 15"))
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT * FROM parcel USE VINDEX (by_id) IGNORE VINDEX (by_label)   | VT09020: can not use multiple vindex hints for table parcel
            SELECT * FROM parcel p IGNORE VINDEX (nope) USE VINDEX (by_id)     | VT09020: can not use multiple vindex hints for table p
            SELECT * FROM parcel p USE VINDEX (by_id, nope)                    | VT09021: Vindex 'nope' does not exist in table 'hints.parcel'
            SELECT * FROM scan IGNORE VINDEX (by_label)                        | VT09021: Vindex 'by_label' does not exist in table 'hints.scan'
            SELECT * FROM depot USE VINDEX (by_id)                             | VT09021: Vindex 'by_id' does not exist in table 'hints.depot'
            DELETE FROM parcel USE VINDEX (by_grams)                           | VT09021: Vindex 'by_grams' does not exist in table 'hints.parcel'
            """)
    void refusesConflictingAndUnknownHints(String sql, String message, Twin twin) {
        assertThat(twin.ask(sql).failure()).isEqualTo(new Answer.Failure(1105, "HY000", message));
    }

    @Test
    void leavesMysqlsIndexesToMysql(Twin twin) {
        // by_label is the name of an index too.
        assertThat(twin.shardQueries("SELECT id FROM parcel IGNORE VINDEX (by_label) WHERE label = 4"))
                .isNotEmpty()
                .allSatisfy(query -> assertThat(query.query()).doesNotContainIgnoringCase("by_label"));
        assertThat(twin.shardQueries("SELECT id FROM parcel USE VINDEX (by_id) FORCE INDEX (by_grams) WHERE id = 4"))
                .singleElement()
                .satisfies(query -> assertThat(query.query()).contains("FORCE INDEX (by_grams)"));
        twin.assertSameError(hinted("SELECT id FROM parcel USE VINDEX (by_id) USE INDEX (nope)"), 1176);
        assertThat(twin.shardsReached("SELECT id FROM parcel IGNORE INDEX (by_label) WHERE label = 4"))
                .containsExactly("c0-");
    }

    @Test
    void leavesTheWordsAloneInStringsAndComments(Twin twin) {
        twin.assertSame("SELECT 'parcel USE VINDEX (nope)' FROM parcel /* USE VINDEX (nope) */ WHERE id = 4");
    }

    @Test
    void vexplainShowsTheVindexThatAHintChose(Twin twin) {
        String plan = String.join(
                "\n",
                twin.ask("VEXPLAIN SELECT * FROM parcel IGNORE VINDEX (by_id) WHERE id = 4 AND label = 4")
                        .column(0));

        assertThat(plan).contains("by_label", "c0-", "IGNORE VINDEX").doesNotContain("40-80");
    }

    private static Sql hinted(String sql) {
        return Sql.text(sql).onReference(VINDEX_HINT.matcher(sql).replaceAll(""));
    }

    private static void assertRouted(Twin twin, String sql, String shards) {
        assertThat(twin.shardQueries(sql))
                .allSatisfy(query -> assertThat(query.query()).doesNotContainIgnoringCase("vindex"))
                .extracting(ShardQuery::shard)
                .containsExactlyInAnyOrder(shards.split(" "));
    }
}
