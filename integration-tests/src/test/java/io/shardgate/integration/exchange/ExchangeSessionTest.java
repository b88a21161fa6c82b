package io.shardgate.integration.exchange;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.ShardQuery;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An exchange inside the client's transaction, and what it leaves behind. */
class ExchangeSessionTest {
    private static final String JOIN =
            "SELECT s.id, l.quantity FROM sale s JOIN line l ON l.sale_id = s.id WHERE s.id > 70";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Market.keyspace("staged"));

    @Test
    void seesTheTransactionsOwnWritesAndLeavesNoneAfterRollback(Twin twin) {
        twin.assertAllSame(
                "BEGIN",
                "INSERT INTO sale VALUES (900, 1, 'open', 1), (901, 4, 'open', 1)",
                "INSERT INTO line VALUES (1, 900, 1, 9), (1, 901, 1, 8)");
        assertThat(twin.assertSame(Sql.text(JOIN)).column(0)).contains("900", "901");
        twin.assertSame("ROLLBACK");
        assertThat(twin.assertSame(Sql.text(JOIN)).column(0)).doesNotContain("900");
    }

    @Test
    void keepsItsSnapshotAndTakesNoLocksInAReadOnlyTransaction(Twin reader) {
        Twin writer = CLUSTER.twin("staged");
        reader.assertSame("START TRANSACTION READ ONLY");
        reader.assertSame(Sql.text(JOIN));

        writer.assertAllSame(
                "SET innodb_lock_wait_timeout = 1", "UPDATE line SET quantity = quantity + 1 WHERE sale_id = 71");

        reader.assertSame(Sql.text(JOIN));
        reader.assertSame("COMMIT");
        reader.assertSame(Sql.text(JOIN));
    }

    @Test
    void forUpdateLocksTheStoredRows(Twin locker) {
        Twin other = CLUSTER.twin("staged");
        locker.assertSame("BEGIN");
        locker.assertSame(Sql.text(JOIN + " FOR UPDATE"));

        other.assertSameError("SELECT * FROM line WHERE sale_id = 72 FOR UPDATE NOWAIT", 3572);
        locker.assertSame("ROLLBACK");
    }

    @Test
    void dropsItsTablesAfterSuccessErrorAndDisconnect(Twin twin) throws SQLException {
        twin.ask(JOIN);
        assertThat(twin.ask("SELECT (SELECT quantity FROM line) FROM sale").failed())
                .isTrue();
        Twin leaver = CLUSTER.twin("staged");
        leaver.ask("BEGIN");
        leaver.ask(JOIN);
        leaver.proxy().abort(Runnable::run);

        assertThat(Polling.until(() -> temporaryTables().isEmpty(), Duration.ofSeconds(10)))
                .as("%s", temporaryTables())
                .isTrue();
    }

    @Test
    void copiesDoNotWaitForTheTransactionToEnd(Twin twin) {
        twin.ask("BEGIN");
        twin.assertSame(Sql.text(JOIN));

        assertThat(Polling.until(() -> temporaryTables().isEmpty(), Duration.ofSeconds(10)))
                .as("%s", temporaryTables())
                .isTrue();
        twin.ask("COMMIT");
    }

    @Test
    void theGatheringShardVaries(Twin twin) {
        Set<String> coordinators = new HashSet<>();
        for (int run = 0; run < 40; run++) {
            // Outside a transaction, which would stay with the shard that it is likeliest to need.
            coordinators.add(ShardQuery.listedIn(twin.ask("VEXPLAIN QUERIES SELECT STD(total) FROM sale"))
                    .getLast()
                    .shard());
        }
        assertThat(coordinators).hasSizeGreaterThan(1);
    }

    @Test
    void aGroupingMovesOnlyItsGroups(Twin twin) {
        String plan = String.join(
                "\n",
                twin.ask("VEXPLAIN ANALYZE SELECT state, AVG(total) FROM sale GROUP BY state ORDER BY 2")
                        .column(0));

        assertThat(plan)
                .containsPattern("Read from staged/-40: 3 rows, \\d+ bytes, [\\d.]+ ms")
                .containsPattern("Received by \\S+: 12 rows");
    }

    @Test
    void aStatementPastTheSizeLimitIsRefused() {
        Endpoint small = CLUSTER.startProxy(CLUSTER.config().set("exchange.max_size", "1KB"));

        assertThatThrownBy(() -> small.column(
                        "staged", "SELECT COUNT(*) FROM line a JOIN line b ON a.id = b.quantity + b.article_id"))
                .hasMessageContaining("exchange.max_size");
        assertThat(small.column("staged", "SELECT MAX(id) FROM line")).containsExactly("150");
    }

    private static List<String> temporaryTables() {
        return CLUSTER.shardServers().stream()
                .flatMap(server ->
                        server
                                .endpoint()
                                .column("", "SELECT name FROM information_schema.innodb_temp_table_info")
                                .stream())
                .toList();
    }
}
