package io.shardgate.integration.ids;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.cluster.ids.IdCounters;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AutoIncrementTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("ids", 4, """
            sharded: true
            vindexes: {by_hash: {type: hash}}
            tables:
              plain: &by_id {column_vindexes: [{column: id, name: by_hash}]}
              renamed: *by_id
              child: {column_vindexes: [{column: parent, name: by_hash}]}
              copied: {type: reference}
            """));

    private static Endpoint second;

    @BeforeAll
    static void startSecondProxy() {
        second = CLUSTER.startProxy(CLUSTER.config());
    }

    @BeforeEach
    void dropTables(Twin twin) {
        twin.assertSame("DROP TABLE IF EXISTS plain, renamed, child, copied");
    }

    private static String create(String table, String type) {
        return "CREATE TABLE %s (id %s AUTO_INCREMENT PRIMARY KEY, parent INT)".formatted(table, type);
    }

    private static void insertAndCompare(Twin twin, String table) {
        twin.assertAllSame(
                "INSERT INTO " + table + " (parent) VALUES (1), (2), (3)",
                "SELECT LAST_INSERT_ID()",
                "SELECT * FROM " + table);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "child", "copied"})
    void oneProxyNumbersRowsAsMysqlDoes(String table, Twin twin) {
        twin.assertSame(create(table, "INT"));
        insertAndCompare(twin, table);
        twin.assertSame("INSERT INTO " + table + " VALUES (5000, 4)");
        insertAndCompare(twin, table);
        twin.assertAllSame(
                "INSERT INTO " + table + " VALUES (70, 5), (-3, 6)", "DELETE FROM " + table + " WHERE id > 5000");
        insertAndCompare(twin, table);
        twin.assertSame("ALTER TABLE " + table + " AUTO_INCREMENT = 9000");
        insertAndCompare(twin, table);
        twin.assertAllSame("DELETE FROM " + table + " WHERE id > 100", "ALTER TABLE " + table + " AUTO_INCREMENT = 1");
        insertAndCompare(twin, table);
        twin.assertSame("TRUNCATE " + table);
        insertAndCompare(twin, table);
        twin.assertAllSame("DROP TABLE " + table, create(table, "INT") + " AUTO_INCREMENT = 40");
        insertAndCompare(twin, table);
    }

    @Test
    void anIdleProxyLeavesNoGap(Twin twin) throws InterruptedException {
        twin.assertSame(create("plain", "INT"));
        for (int round = 0; round < 3; round++) {
            insertAndCompare(twin, "plain");
            insertAndCompare(twin, "plain");
            Thread.sleep(IdCounters.LEASE);
        }
    }

    @Test
    void renameKeepsTheCounter(Twin twin) {
        twin.assertAllSame(
                create("renamed", "INT"),
                "INSERT INTO renamed VALUES (900, 0)",
                "DROP TABLE renamed",
                create("plain", "INT"));
        insertAndCompare(twin, "plain");
        twin.assertAllSame("DELETE FROM plain WHERE id = 3", "RENAME TABLE plain TO renamed");
        insertAndCompare(twin, "renamed");
    }

    @Test
    void honoursIncrementAndOffset(Twin twin) {
        twin.assertAllSame(create("plain", "INT"), "SET auto_increment_increment = 10, auto_increment_offset = 3");
        insertAndCompare(twin, "plain");
        twin.assertSame("INSERT INTO plain VALUES (57, 0)");
        insertAndCompare(twin, "plain");
        twin.assertSame("SET auto_increment_offset = 11");
        twin.assertRefused("INSERT INTO plain (parent) VALUES (1)", "auto_increment_offset");
    }

    @Test
    void jdbcGetsEveryGeneratedKey(Twin twin) throws SQLException {
        twin.assertSame(create("plain", "BIGINT"));
        List<String> keys = new ArrayList<>();
        try (Statement statement = twin.proxy().createStatement()) {
            statement.execute(
                    Inserts.numbered("plain", 100, row -> row + "").replaceAll("\\(\\d+,", "(NULL,"),
                    Statement.RETURN_GENERATED_KEYS);
            for (ResultSet rows = statement.getGeneratedKeys(); rows.next(); ) {
                keys.add(rows.getString(1));
            }
        }
        assertThat(twin.ask("SELECT id FROM plain ORDER BY parent").column(0))
                .hasSize(100)
                .isEqualTo(keys);
    }

    @ParameterizedTest
    @CsvSource({
        "TINYINT, 126, 1062",
        "INT UNSIGNED, 4294967294, 1062",
        "BIGINT, 9223372036854775806, 1062",
        "BIGINT UNSIGNED, 18446744073709551613, 1467"
    })
    void runsOutAsMysqlDoes(String type, String lastButOne, int error, Twin twin) {
        twin.assertAllSame(create("plain", type), "INSERT INTO plain VALUES (" + lastButOne + ", 0)");
        twin.assertAllSame("INSERT INTO plain (parent) VALUES (1)", "SELECT * FROM plain");
        twin.assertSameError("INSERT INTO plain (parent) VALUES (2)", error);
    }

    @Test
    void anIdOutOfRangeDoesNotUseUpTheCounter(Twin twin) {
        twin.assertSame(create("plain", "TINYINT"));
        twin.assertSameError("INSERT INTO plain VALUES (300, 0)", 1264);
        insertAndCompare(twin, "plain");
    }

    @Test
    void aMissingCounterStartsAboveTheShardsRows(Twin twin) {
        CLUSTER.shards("ids").forEach(shard -> shard.execute(create("child", "INT")));
        CLUSTER.shards("ids")
                .getFirst()
                .execute("DELETE FROM _shardgate.keyspace_id_counters", "INSERT INTO child VALUES (777, 1)");
        CLUSTER.reference().execute("ids", create("child", "INT"), "INSERT INTO child VALUES (777, 1)");

        insertAndCompare(twin, "child");
    }

    @Test
    void anImportSeldomWritesTheCounter(Twin twin) {
        twin.assertSame(create("plain", "BIGINT"));
        Set<String> tokens = new HashSet<>();
        for (long row = 1; row <= 300; row++) {
            twin.ask("INSERT INTO plain VALUES (" + row * 1000 + ", 0)").ok();
            tokens.addAll(CLUSTER.shards("ids")
                    .getFirst()
                    .column("SELECT next_id FROM _shardgate.keyspace_id_counters WHERE table_name = 'plain'"));
        }
        assertThat(tokens).hasSizeLessThan(100);
        assertThat(twin.ask("INSERT INTO plain (parent) VALUES (1)").ok().insertId())
                .isEqualTo(300_001);
    }

    @Test
    void anotherProxyStartsAgainAfterTruncate(Twin twin) {
        twin.assertSame(create("child", "INT"));
        String insert = "INSERT INTO child (parent) VALUES (1), (2), (3)";
        second.execute("ids", insert, insert, insert);
        twin.assertSame("TRUNCATE child");
        second.execute("ids", insert);

        assertThat(twin.ask("SELECT id FROM child ORDER BY id").column(0)).containsExactly("1", "2", "3");
    }

    @Test
    void generatedAndExplicitIdsThroughTwoProxiesNeverRepeat(Twin twin) throws Exception {
        twin.assertSame(create("child", "INT"));
        AtomicLong latest = new AtomicLong();
        List<Callable<Integer>> writers = new ArrayList<>();
        for (Endpoint proxy : List.of(CLUSTER.proxy(), second)) {
            writers.add(() -> write(proxy, 300, () -> "NULL", latest));
            // These aim just ahead of the generated ids, into the blocks that the proxies hold.
            writers.add(() -> write(proxy, 12, () -> Long.toString(latest.get() + 2), new AtomicLong()));
        }
        int written = 0;
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Integer> writer : threads.invokeAll(writers)) {
                written += writer.get();
            }
        }
        assertThat(written).isGreaterThan(590);
        assertThat(twin.ask("SELECT id FROM child").column(0)).hasSize(written).doesNotHaveDuplicates();
    }

    private static int write(Endpoint proxy, int rows, Supplier<String> id, AtomicLong latest) throws SQLException {
        int written = 0;
        try (Connection connection = proxy.connect("ids");
                Statement statement = connection.createStatement()) {
            for (int row = 0; row < rows; row++) {
                try {
                    statement.execute(
                            "INSERT INTO child VALUES (%s, %d)".formatted(id.get(), row),
                            Statement.RETURN_GENERATED_KEYS);
                    ResultSet key = statement.getGeneratedKeys();
                    key.next();
                    latest.set(key.getLong(1));
                    written++;
                } catch (SQLException e) {
                    assertThat(e.getErrorCode()).as(e.getMessage()).isIn(1062, 1213);
                }
            }
        }
        return written;
    }
}
