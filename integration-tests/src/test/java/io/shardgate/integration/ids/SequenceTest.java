package io.shardgate.integration.ids;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SequenceTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded("sequenced", 4, """
                    sharded: true
                    vindexes: {by_hash: {type: hash}}
                    tables:
                      item:
                        column_vindexes: [{column: id, name: by_hash}]
                        auto_increment: {column: id, sequence: sequences.seq}
                    """).with("CREATE TABLE item (id BIGINT PRIMARY KEY, next INT)"),
            new Keyspace("sequences", List.of("-"), "tables: {seq: {type: sequence}}", List.of()));

    @BeforeEach
    void createSequence(Twin twin) {
        CLUSTER.proxy()
                .execute(
                        "sequences",
                        "DROP TABLE IF EXISTS seq",
                        "CREATE TABLE seq (id INT PRIMARY KEY, next_id BIGINT, cache BIGINT) COMMENT 'vitess_sequence'",
                        "INSERT INTO seq VALUES (0, 1000, 10)",
                        "TRUNCATE sequenced.item");
    }

    @Test
    void handsOutConsecutiveValuesInMultiplesOfTheCache(Twin twin) {
        Answer first = twin.ask("SELECT NEXT VALUE FROM sequences.seq");
        assertThat(first.columnNames()).containsExactly("nextval");
        assertThat(first.column(0)).containsExactly("1000");
        assertThat(twin.ask("SELECT NEXT 25 VALUES FROM sequences.seq").column(0))
                .containsExactly("1001");
        assertThat(twin.ask(Sql.prepared("SELECT NEXT ? VALUES FROM sequences.seq", 2))
                        .column(0))
                .containsExactly("1026");
        assertThat(twin.ask("SELECT next_id FROM sequences.seq").column(0)).containsExactly("1040");
        assertThat(CLUSTER.startProxy(CLUSTER.config()).column("sequences", "SELECT NEXT VALUE FROM seq"))
                .containsExactly("1040");
    }

    @Test
    void fillsTheColumnThatTheVschemaNames(Twin twin) {
        assertThat(twin.ask("INSERT INTO item (next) VALUES (1), (2)").ok().insertId())
                .isEqualTo(1000);
        twin.ask("INSERT INTO item VALUES (NULL, 3), (0, 4), (7, 5)").ok();

        assertThat(twin.ask("SELECT id FROM item ORDER BY next").column(0))
                .containsExactly("1000", "1001", "1002", "1003", "7");
        assertThat(twin.ask("SELECT LAST_INSERT_ID()").column(0)).containsExactly("1002");
    }

    @Test
    void saysWhatIsWrong(Twin twin) {
        assertThat(twin.ask("SELECT NEXT 0 VALUES FROM sequences.seq").failure().message())
                .contains("count from 1");
        assertThat(twin.ask("SELECT NEXT 2 VALUES FROM item").failure().message())
                .contains("type sequence");
        twin.ask("DELETE FROM sequences.seq").ok();
        assertThat(twin.ask("INSERT INTO item (next) VALUES (1)").failure().message())
                .contains("needs a row with id 0");
    }

    @Test
    void aColumnMayStillBeNamedNext(Twin twin) {
        twin.ask("INSERT INTO item VALUES (1, 2)").ok();
        assertThat(twin.ask("SELECT next value FROM item").column(0)).containsExactly("2");
    }
}
