package io.shardgate.integration.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Schema changes, ids and table locks while a second proxy is frozen or dies. That proxy never polls the schema. */
class StalledProxyTest {
    private static final Duration PATIENCE = Duration.ofSeconds(40);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("stalled", 2, """
                    sharded: true
                    vindexes: {by_hash: {type: hash}}
                    tables:
                      orders: &by_customer {column_vindexes: [{column: customer, name: by_hash}]}
                      person: *by_customer
                      seq: {type: sequence, pinned: "00"}
                      items:
                        <<: *by_customer
                        auto_increment: {column: id, sequence: seq}
                    """)
            .with(
                    "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, customer INT)",
                    "CREATE TABLE person (customer INT PRIMARY KEY, email VARCHAR(20))",
                    "CREATE TABLE items (id INT PRIMARY KEY, customer INT)",
                    "CREATE TABLE seq (id INT PRIMARY KEY, next_id BIGINT, cache BIGINT) COMMENT 'vitess_sequence'",
                    "INSERT INTO seq VALUES (0, 1, 1)",
                    "INSERT INTO person VALUES (1, 'ann')"));

    private static Program process;
    private static Endpoint second;

    @BeforeEach
    void awaitSecondProxy() {
        if (process == null || !process.handle().isAlive()) {
            ConfigFile config = CLUSTER.config();
            config.set("control.schema_refresh", "1h");
            process = CLUSTER.launchProxy(config);
            second = config.listener();
        }
    }

    @AfterEach
    void thaw() {
        if (process.handle().isAlive()) {
            signal("CONT");
            // Only a member can lock a table.
            assertThat(Polling.until(() -> errorOf(second, "LOCK TABLES items READ") == 0, PATIENCE))
                    .isTrue();
        }
    }

    private static void signal(String signal) {
        Program.signal(process.handle().pid(), signal);
    }

    /** 0 if the statement succeeds. */
    private static int errorOf(Endpoint proxy, String sql) {
        try (Connection connection = proxy.connect("stalled");
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
            return 0;
        } catch (SQLException e) {
            return e.getErrorCode();
        }
    }

    private static CompletableFuture<Integer> start(Endpoint proxy, String sql) {
        return CompletableFuture.supplyAsync(() -> errorOf(proxy, sql), Thread::startVirtualThread);
    }

    @Test
    void aProxyThatSleptThroughANewUniqueKeyAdmitsNoDuplicate() {
        second.execute("stalled", "INSERT INTO person VALUES (2, 'bob')");
        signal("STOP");
        // Customers 1 and 4 are on different shards.
        CompletableFuture<Integer> queued = start(second, "INSERT INTO person VALUES (4, 'ann')");
        assertThat(start(CLUSTER.proxy(), "ALTER TABLE person ADD UNIQUE (email)"))
                .succeedsWithin(PATIENCE)
                .isEqualTo(0);
        signal("CONT");

        assertThat(queued).succeedsWithin(PATIENCE).isNotEqualTo(0);
        assertThat(Polling.until(() -> errorOf(second, "INSERT INTO person VALUES (4, 'ann')") == 1062, PATIENCE))
                .isTrue();
        assertThat(CLUSTER.proxy().column("stalled", "SELECT customer FROM person WHERE email = 'ann'"))
                .containsExactly("1");
    }

    @ParameterizedTest
    @CsvSource({"orders, _shardgate.keyspace_id_counters", "items, seq"})
    void aProxyFrozenWhileItReservesIdsBlocksNobody(String table, String counter) throws SQLException {
        String insert = "INSERT INTO " + table + " (customer) VALUES (1), (4)";
        Shard home = CLUSTER.shards("stalled").getFirst();
        CompletableFuture<Integer> frozen;
        try (Connection blocker = home.server().endpoint().connect(home.database());
                Statement statement = blocker.createStatement()) {
            statement.execute("BEGIN");
            statement.execute("SELECT * FROM " + counter + " FOR UPDATE");
            frozen = start(second, insert);
            String waits = "SELECT 1 FROM performance_schema.data_lock_waits";
            assertThat(Polling.until(() -> !home.column(waits).isEmpty(), PATIENCE))
                    .isTrue();
            signal("STOP");
            statement.execute("COMMIT");
        }

        assertThat(start(CLUSTER.proxy(), insert)).succeedsWithin(PATIENCE).isEqualTo(0);
        signal("CONT");
        assertThat(frozen).succeedsWithin(PATIENCE);
        assertThat(CLUSTER.proxy().column("stalled", "SELECT id FROM " + table))
                .hasSize(frozen.join() == 0 ? 4 : 2)
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource({"STOP", "KILL"})
    void aTableLockEndsWithItsOwner(String signal) throws SQLException {
        try (Connection owner = second.connect("stalled");
                Statement statement = owner.createStatement()) {
            statement.execute("LOCK TABLES person WRITE");
            assertThatThrownBy(() ->
                            CLUSTER.proxy().execute("stalled", "SET lock_wait_timeout = 1", "SELECT * FROM person"))
                    .hasMessageContaining("Lock wait timeout");
            signal(signal);

            assertThat(start(CLUSTER.proxy(), "SELECT * FROM person"))
                    .succeedsWithin(PATIENCE)
                    .isEqualTo(0);
            if (signal.equals("STOP")) {
                signal("CONT");
            } else {
                process.kill();
            }
            assertThatThrownBy(() -> statement.execute("DELETE FROM person")).isInstanceOf(SQLException.class);
        }
        assertThat(CLUSTER.proxy().column("stalled", "SELECT * FROM person")).isNotEmpty();
    }
}
