package io.shardgate.integration.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.membership.Hold;
import io.shardgate.proxy.cluster.membership.TableHold;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.proxy.config.Config;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Holds that one proxy asks for, as the clients of both proxies see them. Row 1 is on the first shard, row 4 on the second. */
class TableHoldTest {
    private static final Duration PATIENCE = Duration.ofSeconds(40);
    private static final Duration BRIEF = Duration.ofMillis(50);
    private static final Set<TableName> SEAT = Set.of(new TableName("held", "seat"));

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
                    Keyspace.hashedById("held", "seat", "hall", "badge")
                            .with(
                                    "CREATE TABLE seat (id INT PRIMARY KEY, n INT)",
                                    "CREATE TABLE hall (id INT PRIMARY KEY)",
                                    "CREATE TABLE badge (id INT PRIMARY KEY, code INT)",
                                    "INSERT INTO badge VALUES (4, 7)",
                                    "INSERT INTO seat VALUES (1, 0), (4, 0)"),
                    Keyspace.unsharded("unheld").with("CREATE TABLE note (id INT PRIMARY KEY)"))
            .set("control.schema_refresh", "1h");

    private static Proxy owner;
    private static Endpoint ownerListener;
    private static VSchema vschema;

    @BeforeAll
    static void startOwner() {
        ConfigFile file = CLUSTER.config();
        Config config = Config.load(file.write());
        owner = Proxy.start(config);
        ownerListener = file.listener();
        vschema = config.topology().vschema();
    }

    @AfterAll
    static void stopOwner() {
        owner.close();
    }

    private static Hold.Granted hold(TableHold hold) {
        return owner.membership().hold(hold.toHold(), Wait.DEFAULT);
    }

    private static boolean isHeld(Endpoint proxy, String sql) {
        try (Connection connection = proxy.connect("held");
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
            return false;
        } catch (SQLException e) {
            assertThat(e.getMessage()).contains("holds this statement's tables");
            assertThat(e.getErrorCode()).isEqualTo(1205);
            return true;
        }
    }

    /** The second time, a statement's plan is cached, so it starts on the event loop. */
    private static void assertHolds(TableHold hold, List<String> held, List<String> free) {
        List<Endpoint> proxies = List.of(CLUSTER.proxy(), ownerListener);
        try (Hold.Granted granted = hold(hold)) {
            for (Endpoint proxy : proxies) {
                for (int time = 0; time < 2; time++) {
                    assertThat(held).allMatch(sql -> isHeld(proxy, sql));
                    assertThat(free).noneMatch(sql -> isHeld(proxy, sql));
                }
            }
            assertThat(granted.lasted()).isTrue();
        }
        proxies.forEach(proxy -> assertThat(Polling.until(() -> !isHeld(proxy, held.getFirst()), PATIENCE))
                .isTrue());
    }

    @Test
    void aHoldOnTablesSparesOtherTables() {
        assertHolds(
                TableHold.onTables(vschema, SEAT, BRIEF),
                List.of("SELECT * FROM seat WHERE id = 1", "UPDATE seat SET n = 0", "TRUNCATE seat"),
                List.of("SELECT * FROM hall", "SELECT 1"));
    }

    @Test
    void aHoldOnAKeyspaceSparesOtherKeyspaces() {
        assertHolds(
                TableHold.onKeyspaces(vschema, Set.of("held"), BRIEF),
                List.of("SELECT * FROM hall WHERE id = 1", "CREATE TABLE late (id INT)"),
                List.of("SELECT * FROM unheld.note"));
    }

    @Test
    void aHoldOnAShardSparesWorkOnOneOtherShard() {
        assertHolds(
                TableHold.onShards(
                        vschema,
                        Set.of(vschema.keyspace("held").orElseThrow().shards().getFirst()),
                        BRIEF),
                List.of("SELECT * FROM seat WHERE id = 1", "SELECT * FROM seat"),
                List.of("UPDATE seat SET n = 0 WHERE id = 4", "SELECT * FROM unheld.note"));
    }

    @Test
    void openWorkDrainsWhileNewWorkIsHeld() throws SQLException {
        for (String opening : List.of("BEGIN", "LOCK TABLES seat WRITE")) {
            try (Connection connection = CLUSTER.proxy().connect("held");
                    Statement open = connection.createStatement()) {
                open.execute(opening);
                open.execute("UPDATE seat SET n = 0 WHERE id = 1");
                CompletableFuture<Hold.Granted> hold = CompletableFuture.supplyAsync(
                        () -> hold(TableHold.onTables(vschema, SEAT, BRIEF)), Thread::startVirtualThread);
                assertThat(Polling.until(() -> isHeld(CLUSTER.proxy(), "SELECT * FROM seat"), PATIENCE))
                        .isTrue();

                open.execute("UPDATE seat SET n = 0 WHERE id = 4");
                assertThat(hold).isNotDone();
                open.execute(opening.equals("BEGIN") ? "COMMIT" : "UNLOCK TABLES");
                assertThat(hold).succeedsWithin(PATIENCE);
                hold.join().close();
                assertThat(Polling.until(() -> !isHeld(CLUSTER.proxy(), "SELECT * FROM seat"), PATIENCE))
                        .isTrue();
            }
        }
    }

    @Test
    void aHeldClientGoesOnWhenTheHoldEnds() {
        CompletableFuture<List<String>> client;
        try (Hold.Granted unused = hold(TableHold.onTables(vschema, SEAT, PATIENCE))) {
            client = CompletableFuture.supplyAsync(
                    () -> CLUSTER.proxy().column("held", "SELECT COUNT(*) FROM seat"), Thread::startVirtualThread);
            assertThatThrownBy(
                            () -> CLUSTER.proxy().execute("held", "SET lock_wait_timeout = 1", "LOCK TABLES seat READ"))
                    .hasMessageContaining("Lock wait timeout");
            assertThat(client).isNotDone();
        }
        assertThat(client).succeedsWithin(PATIENCE).isEqualTo(List.of("2"));
    }

    @Test
    void aNewUniqueKeyIsCheckedAgainstAWriteThatWasPlannedWithoutIt() throws SQLException {
        List<Shard> shards = CLUSTER.shards("held");
        try (Connection direct = shards.getLast()
                        .server()
                        .endpoint()
                        .connect(shards.getLast().database());
                Connection other = ownerListener.connect("held");
                Statement blocker = direct.createStatement();
                Statement writer = other.createStatement()) {
            blocker.execute("BEGIN");
            blocker.execute("SELECT * FROM badge");
            CompletableFuture<Void> altering = CompletableFuture.runAsync(
                    () -> CLUSTER.proxy().execute("held", "ALTER TABLE badge ADD UNIQUE (code)"),
                    Thread::startVirtualThread);
            assertThat(Polling.until(
                            () -> shards.getFirst()
                                            .column("SHOW INDEX FROM badge")
                                            .size()
                                    == 2,
                            PATIENCE))
                    .isTrue();
            writer.execute("BEGIN");
            writer.execute("INSERT INTO badge VALUES (1, 7)");
            blocker.execute("COMMIT");

            assertThat(Polling.until(() -> owner.membership().counters().holds() > 0, PATIENCE))
                    .isTrue();
            writer.execute("COMMIT");
            assertThat(altering).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("Duplicate entry '7'");
        }
        assertThat(shards)
                .allMatch(shard -> shard.column("SHOW INDEX FROM badge").size() == 1);
    }

    @Test
    void everyProxyKnowsANewDefinitionWhenTheStatementReturns() {
        ownerListener.execute("held", "INSERT INTO hall VALUES (1)");
        CLUSTER.proxy().execute("held", "ALTER TABLE hall ADD floor INT FIRST");
        ownerListener.execute("held", "INSERT INTO hall VALUES (1, 4)");

        assertThat(CLUSTER.proxy().column("held", "SELECT floor FROM hall WHERE id = 4"))
                .containsExactly("1");
    }
}
