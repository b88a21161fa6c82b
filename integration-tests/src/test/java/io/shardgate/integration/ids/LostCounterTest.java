package io.shardgate.integration.ids;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.ids.IdCounters;
import io.shardgate.proxy.config.Config;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ids never repeat, whatever happens to what counts them. They don't place the rows, so no shard would notice. */
class LostCounterTest {
    private static final String COUNTERS = "_shardgate.keyspace_id_counters";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("lost", 4, """
                    sharded: true
                    vindexes: {by_hash: {type: hash}}
                    tables:
                      orders: &by_customer {column_vindexes: [{column: customer, name: by_hash}]}
                      notes: *by_customer
                      seq: {type: sequence, pinned: "00"}
                      items:
                        <<: *by_customer
                        auto_increment: {column: id, sequence: seq}
                    """)
            .with(
                    "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, customer INT)",
                    "CREATE TABLE notes LIKE orders",
                    "CREATE TABLE items (id INT PRIMARY KEY, customer INT)",
                    "CREATE TABLE seq (id INT PRIMARY KEY, next_id BIGINT, cache BIGINT) COMMENT 'vitess_sequence'",
                    "INSERT INTO seq VALUES (0, 1, 10)"));

    private static Endpoint second;

    @BeforeAll
    static void startSecondProxy() {
        second = CLUSTER.startProxy(CLUSTER.config());
        home().execute("CREATE TABLE _shardgate.saved LIKE " + COUNTERS);
    }

    private static Shard home() {
        return CLUSTER.shards("lost").getFirst();
    }

    private static void insert(Endpoint proxy, String table) {
        proxy.execute(
                "lost",
                IntStream.rangeClosed(1, 12)
                        .mapToObj(customer -> "INSERT INTO %s (customer) VALUES (%d)".formatted(table, customer))
                        .toArray(String[]::new));
    }

    private static List<Integer> ids(String table) {
        return CLUSTER.shards("lost").stream()
                .flatMap(shard -> shard.column("SELECT id FROM " + table).stream())
                .map(Integer::valueOf)
                .sorted()
                .toList();
    }

    /** Inserts through each proxy in turn, and requires that every new id is above these. */
    private static void assertGoesOnAbove(List<Integer> used, String table, Endpoint... proxies) {
        List<Integer> before = ids(table);
        Stream.of(proxies).forEach(proxy -> insert(proxy, table));
        List<Integer> after = ids(table);
        assertThat(after).doesNotHaveDuplicates().hasSize(before.size() + 12 * proxies.length);
        assertThat(after.get(before.size())).isGreaterThan(used.getLast());
    }

    private static void save() {
        home().execute("REPLACE INTO _shardgate.saved SELECT * FROM " + COUNTERS);
    }

    private static void restore() {
        home().execute("REPLACE INTO " + COUNTERS + " SELECT * FROM _shardgate.saved");
    }

    private static void awaitLapse() throws InterruptedException {
        Thread.sleep(IdCounters.LEASE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE %s SET next_id = 1",
                "DELETE FROM %s",
                "DROP TABLE %s",
                "UPDATE %s SET next_id = 2, token = 7"
            })
    void aRunningProxyNeverFollowsItsCounterDown(String damage) throws InterruptedException {
        insert(CLUSTER.proxy(), "orders");
        List<Integer> used = ids("orders");
        // As after a failover, the shards too have forgotten the last rows.
        CLUSTER.shards("lost")
                .forEach(shard -> shard.execute("DELETE FROM orders", "ALTER TABLE orders AUTO_INCREMENT = 1"));
        home().execute(damage.formatted(COUNTERS));
        awaitLapse();

        assertGoesOnAbove(used, "orders", CLUSTER.proxy());
    }

    @Test
    void aRestoredRowDoesNotPassForTheProxysOwnLastVisit() throws InterruptedException {
        insert(CLUSTER.proxy(), "orders");
        save();
        insert(second, "orders");
        restore();
        awaitLapse();

        assertGoesOnAbove(ids("orders"), "orders", CLUSTER.proxy(), second);
    }

    @Test
    void aNewProxyFindsThatTheCounterIsOldEvenIfTheRowsAreDeleted() {
        insert(second, "orders");
        save();
        insert(CLUSTER.proxy(), "orders");
        List<Integer> used = ids("orders");
        CLUSTER.proxy().execute("lost", "DELETE FROM orders");
        restore();

        assertGoesOnAbove(used, "orders", CLUSTER.startProxy(CLUSTER.config()));
    }

    @Test
    void aReloadRemembersHowFarTheIdsHadGot() {
        ConfigFile config = CLUSTER.config();
        try (Proxy proxy = Proxy.start(Config.load(config.write()))) {
            insert(config.listener(), "notes");
            List<Integer> used = ids("notes");
            CLUSTER.shards("lost")
                    .forEach(shard -> shard.execute("DELETE FROM notes", "ALTER TABLE notes AUTO_INCREMENT = 1"));
            home().execute("DELETE FROM " + COUNTERS + " WHERE table_name = 'notes'");
            proxy.reload(Config.load(config.write()));

            assertGoesOnAbove(used, "notes", config.listener());
        }
    }

    @Test
    void ddlStillLowersACounterThatWasLost() throws InterruptedException {
        insert(second, "notes");
        home().execute("DELETE FROM " + COUNTERS + " WHERE table_name = 'notes'");
        CLUSTER.proxy().execute("lost", "TRUNCATE notes");
        awaitLapse();
        insert(second, "notes");

        assertThat(ids("notes")).startsWith(1).endsWith(12);
    }

    @Test
    void rowsLoadedStraightIntoAShardAreSkipped() throws InterruptedException {
        insert(CLUSTER.proxy(), "orders");
        home().execute("INSERT INTO orders VALUES (%d, 1)"
                .formatted(ids("orders").getLast() + 2));
        awaitLapse();

        assertGoesOnAbove(ids("orders"), "orders", CLUSTER.proxy(), second);
    }

    @Test
    void rowsWrittenUnderAShardTargetAreSkippedAtOnce() {
        insert(CLUSTER.proxy(), "orders");
        int last = ids("orders").getLast();
        CLUSTER.proxy()
                .execute(
                        "lost",
                        "INSERT INTO orders (customer) VALUES (4)",
                        "USE `lost:-40`",
                        "INSERT INTO orders VALUES (%d, 1)".formatted(last + 2),
                        "USE lost",
                        "INSERT INTO orders (customer) VALUES (4)");

        assertThat(ids("orders")).endsWith(last + 1, last + 2, last + 3);
    }

    @Test
    void busyProxiesKeepApartWhileTheCounterIsDamaged() throws InterruptedException {
        AtomicBoolean done = new AtomicBoolean();
        List<CompletableFuture<Void>> writers = Stream.of(CLUSTER.proxy(), second)
                .map(proxy -> CompletableFuture.runAsync(() -> insertUntil(done, proxy), Thread::startVirtualThread))
                .toList();
        for (String damage : List.of("UPDATE %s SET next_id = next_id - 10", "DELETE FROM %s")) {
            awaitLapse();
            home().execute(damage.formatted(COUNTERS));
            awaitLapse();
            awaitLapse();
        }
        done.set(true);
        writers.forEach(CompletableFuture::join);

        assertThat(ids("orders")).isNotEmpty().doesNotHaveDuplicates();
    }

    private static void insertUntil(AtomicBoolean done, Endpoint proxy) {
        try (Connection connection = proxy.connect("lost");
                Statement statement = connection.createStatement()) {
            for (int customer = 0; !done.get(); customer++) {
                statement.execute("INSERT INTO orders (customer) VALUES (" + customer + ")");
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Test
    void aSequenceThatWentBackSkipsItsRows() throws InterruptedException {
        insert(CLUSTER.proxy(), "items");
        insert(second, "items");
        home().execute("UPDATE seq SET next_id = 1");
        List<Integer> used = ids("items");

        assertGoesOnAbove(used, "items", CLUSTER.startProxy(CLUSTER.config()));

        home().execute("UPDATE seq SET next_id = 1");
        awaitLapse();
        insert(CLUSTER.proxy(), "items");
        insert(second, "items");
        assertThat(ids("items")).doesNotHaveDuplicates().hasSize(60);
    }
}
