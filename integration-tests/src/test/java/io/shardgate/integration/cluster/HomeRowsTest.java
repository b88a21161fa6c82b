package io.shardgate.integration.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.sidecar.SidecarSchema;
import io.shardgate.proxy.config.Config;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Id counters and lookup states of a keyspace whose first shard, which holds key 1, is not on the home. */
class HomeRowsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(40);
    private static final String COUNTERS = "_shardgate.keyspace_id_counters";
    private static final String STATES = "_shardgate.keyspace_lookup_states";
    private static final String BY_NUMBER = "SELECT id FROM account WHERE number = 1";

    /** As the released version wrote it. */
    private static final String DEFINITION =
            "lookup_unique away.numbers[number] to ksid, owner account, ignore_nulls false, on account[number]";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.unsharded("athome"),
                    Keyspace.sharded("away", 2, """
                    sharded: true
                    vindexes:
                      by_id: {type: hash}
                      by_number: {type: lookup_unique, owner: account, params: {table: numbers, from: number, to: ksid}}
                    tables:
                      account: {column_vindexes: [{column: id, name: by_id}, {column: number, name: by_number}]}
                      numbers: {column_vindexes: [{column: number, name: by_id}]}
                      orders: {column_vindexes: [{column: id, name: by_id}]}
                    """)
                            .with(
                                    "CREATE TABLE account (id INT PRIMARY KEY, number INT, visits INT)",
                                    "CREATE TABLE numbers (number INT PRIMARY KEY, ksid VARBINARY(8))",
                                    "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY)",
                                    "INSERT INTO account VALUES (1, 1, 0)"))
            .set("control.schema_refresh", "1h")
            .onOwnServers(() -> List.of(Servers.startDurable(), Servers.start()));

    private final MysqlServer home = CLUSTER.shardServers().getFirst();
    private final Shard first = CLUSTER.shards("away").getFirst();

    /** Leaves the rows of the released version on the first shard's server. */
    private void writeReleasedRows(long nextId) throws SQLException {
        try (Connection connection = first.server().endpoint().connect("")) {
            SidecarSchema.ID_COUNTERS.migrate(connection);
            SidecarSchema.LOOKUP_STATES.migrate(connection);
        }
        first.execute(
                "REPLACE INTO _shardgate.id_counters VALUES (DATABASE(), 'orders', %d, 0, 7, NULL, NULL)"
                        .formatted(nextId),
                "REPLACE INTO _shardgate.lookup_states VALUES (DATABASE(), 'by_number', '%s', TRUE, '')"
                        .formatted(DEFINITION));
    }

    private static void withNewProxy(Consumer<Endpoint> work) {
        ConfigFile config = CLUSTER.config();
        try (Proxy unused = Proxy.start(Config.load(config.write()))) {
            work.accept(config.listener());
        }
    }

    private static long nextId(Endpoint proxy) {
        proxy.execute("away", "INSERT INTO orders VALUES ()");
        return Long.parseLong(proxy.column("away", "SELECT MAX(id) FROM orders").getFirst());
    }

    private static boolean routesByLookup(Endpoint proxy) {
        assertThat(proxy.column("away", BY_NUMBER)).containsExactly("1");
        try (Twin twin = new Twin(proxy.connect("away"), CLUSTER.reference().connect("away"))) {
            return twin.shardQueries(BY_NUMBER).stream()
                    .anyMatch(query -> query.query().contains("numbers"));
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void theRowsOfTheReleasedVersionMoveToTheHomeAndAMoveCutShortUndoesNothing() throws SQLException {
        home.endpoint().execute("", "DELETE FROM " + COUNTERS, "DELETE FROM " + STATES);
        writeReleasedRows(5000);
        withNewProxy(proxy -> {
            assertThat(routesByLookup(proxy)).isTrue();
            assertThat(nextId(proxy)).isEqualTo(5000);
        });
        assertThat(first.column("SELECT 1 FROM _shardgate.id_counters UNION SELECT 1 FROM _shardgate.lookup_states"))
                .isEmpty();

        // As if the rows had been copied but not deleted, and the home's had changed since.
        writeReleasedRows(9000);
        home.endpoint().execute("", "UPDATE " + STATES + " SET complete = FALSE");
        try {
            withNewProxy(proxy -> {
                assertThat(routesByLookup(proxy)).isFalse();
                assertThat(nextId(proxy)).isBetween(5001L, 8999L);
            });
            assertThat(first.column("SELECT 1 FROM _shardgate.lookup_states")).isEmpty();
        } finally {
            refillLookup();
        }
    }

    private static void refillLookup() {
        CLUSTER.proxy().execute("away", "TRUNCATE account", "INSERT INTO account VALUES (1, 1, 0)");
    }

    @Test
    void noProxyRoutesByALookupOnceAChangeOfItsTableHasReturned() {
        withNewProxy(proxy -> {
            assertThat(routesByLookup(proxy)).isTrue();
            CLUSTER.proxy().execute("away", "DELETE FROM numbers");
            assertThat(routesByLookup(proxy)).isFalse();
            refillLookup();
            assertThat(routesByLookup(proxy)).isTrue();
        });
    }

    @Test
    void withTheHomeDownOnlyNewIdsFail() {
        Endpoint proxy = CLUSTER.proxy();
        home.kill();
        try {
            assertThat(proxy.column("away", BY_NUMBER)).containsExactly("1");
            proxy.execute("away", "UPDATE account SET visits = visits + 1 WHERE id = 1");
            // The proxy's last block of ids may not have lapsed yet.
            assertThat(Polling.until(() -> failureOfNextId(proxy).contains("needs the cluster's home"), PATIENCE))
                    .isTrue();
        } finally {
            home.restart();
        }
        assertThat(Polling.until(() -> failureOfNextId(proxy).isEmpty(), PATIENCE))
                .isTrue();
    }

    private static String failureOfNextId(Endpoint proxy) {
        try {
            nextId(proxy);
            return "";
        } catch (IllegalStateException e) {
            return e.getMessage();
        }
    }
}
