package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LockTest {
    private static final Duration PATIENCE = Duration.ofSeconds(40);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("guarded", "seat", "hall")
                    .with(
                            "CREATE TABLE seat (id BIGINT PRIMARY KEY, hall INT)",
                            "CREATE TABLE hall (id BIGINT PRIMARY KEY)",
                            "INSERT INTO seat VALUES (1, 2), (2, 4), (3, 1), (4, 1)",
                            "INSERT INTO hall VALUES (1), (2), (4)"))
            .withSessionState();

    private static Endpoint secondProxy;

    @BeforeAll
    static void startSecondProxy() {
        secondProxy = CLUSTER.startProxy(CLUSTER.config());
    }

    @Test
    void lockedTablesServeCrossShardWork(Twin twin) {
        twin.assertAllSame(
                "LOCK TABLES seat WRITE, hall READ",
                "/*!40000 ALTER TABLE seat DISABLE KEYS */",
                "INSERT INTO seat VALUES (11, 1), (12, 2), (13, 4), (14, 4)",
                "SELECT seat.id FROM seat JOIN hall ON hall.id = seat.hall",
                "DELETE FROM seat WHERE id > 10");
        twin.assertSameError("INSERT INTO seat VALUES (21, 1), (22, 1), (4, 1)", 1062);
        twin.assertSameError("DELETE FROM hall WHERE id = 1", 1099);
        twin.assertAllSame("SELECT * FROM seat", "LOCK TABLES hall READ");
        twin.assertSameError("SELECT * FROM seat WHERE id = 1", 1100);
        twin.assertAllSame("BEGIN", "SELECT * FROM seat WHERE id = 1", "COMMIT");
        twin.assertSameError("LOCK TABLES missing READ", 1146);
    }

    @Test
    void aWriteLockShutsOthersOutUntilItEnds(Twin twin) {
        Twin other = CLUSTER.twin("guarded");
        other.assertAllSame("SET lock_wait_timeout = 1", "SELECT * FROM seat WHERE id = 4");
        twin.assertSame("LOCK TABLES seat WRITE");

        other.assertSameError("SELECT * FROM seat WHERE id = 4", 1205);
        other.assertSame("SELECT * FROM hall");
        for (String sql : List.of("SELECT * FROM seat WHERE id = 4", "ALTER TABLE seat COMMENT 'late'")) {
            assertThatThrownBy(() -> secondProxy.execute("guarded", "SET lock_wait_timeout = 1", sql))
                    .hasMessageContaining("Lock wait timeout");
        }
        assertThat(secondProxy.column("guarded", "SELECT * FROM hall")).hasSize(3);
        assertThatThrownBy(() -> secondProxy.execute("guarded", "SET lock_wait_timeout = 1", "LOCK TABLES seat READ"))
                .hasMessageContaining("Lock wait timeout");

        twin.assertSame("UNLOCK TABLES");
        other.assertSame("SELECT * FROM seat WHERE id = 4");
        assertThat(secondProxy.column("guarded", "SELECT id FROM seat WHERE id = 4"))
                .containsExactly("4");
    }

    @Test
    void lockersOnTwoProxiesTakeTurns() {
        CLUSTER.proxy().execute("guarded", "INSERT INTO seat VALUES (50, 0)");
        List<CompletableFuture<Void>> lockers = IntStream.range(0, 4)
                .mapToObj(locker -> start(
                        locker % 2 == 0 ? CLUSTER.proxy() : secondProxy,
                        Collections.nCopies(
                                        5,
                                        List.of(
                                                locker < 2
                                                        ? "LOCK TABLES seat WRITE, hall WRITE"
                                                        : "LOCK TABLES hall READ, seat WRITE",
                                                "SELECT hall INTO @seen FROM seat WHERE id = 50",
                                                "DO SLEEP(0.01)",
                                                "UPDATE seat SET hall = @seen + 1 WHERE id = 50"))
                                .stream()
                                .flatMap(List::stream)
                                .toArray(String[]::new)))
                .toList();

        assertThat(lockers).allSatisfy(locker -> assertThat(locker).succeedsWithin(PATIENCE));
        assertThat(secondProxy.column("guarded", "SELECT hall FROM seat WHERE id = 50"))
                .containsExactly("20");
        secondProxy.execute("guarded", "DELETE FROM seat WHERE id = 50");
    }

    /** Each lock is granted on one proxy, where it blocks the transaction that the other lock waits for. */
    @Test
    void twoLocksAndTwoTransactionsDoNotWaitForEachOtherForEver(Twin twin) throws SQLException {
        try (Connection connection = secondProxy.connect("guarded");
                Statement there = connection.createStatement()) {
            twin.ask("BEGIN").ok();
            twin.ask("SELECT * FROM seat WHERE id = 1").rows();
            there.execute("BEGIN");
            there.execute("SELECT * FROM hall WHERE id = 1");
            List<CompletableFuture<Void>> lockers = List.of(
                    start(CLUSTER.proxy(), "LOCK TABLES hall WRITE"), start(secondProxy, "LOCK TABLES seat WRITE"));
            for (Endpoint proxy : List.of(CLUSTER.proxy(), secondProxy)) {
                assertThat(Polling.until(() -> isLocking(proxy), PATIENCE)).isTrue();
            }

            assertThat(twin.ask("SELECT * FROM hall").rows()).hasSize(3);
            there.execute("SELECT * FROM seat");
            assertThat(lockers).noneMatch(CompletableFuture::isDone);
            twin.ask("COMMIT").ok();
            there.execute("COMMIT");
            assertThat(lockers).allSatisfy(locker -> assertThat(locker).succeedsWithin(PATIENCE));
        }
    }

    private static boolean isLocking(Endpoint proxy) {
        return !proxy.column("", "SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'LOCK TABLES%'")
                .isEmpty();
    }

    private static CompletableFuture<Void> start(Endpoint proxy, String... statements) {
        return CompletableFuture.runAsync(() -> proxy.execute("guarded", statements), Thread::startVirtualThread);
    }

    @Test
    void aReadLockStopsTheWritersOfEveryProxy(Twin twin) {
        twin.assertSame("LOCK TABLES seat READ");

        for (Endpoint proxy : List.of(CLUSTER.proxy(), secondProxy)) {
            assertThat(proxy.column("guarded", "SELECT COUNT(*) FROM seat")).containsExactly("4");
            assertThatThrownBy(() ->
                            proxy.execute("guarded", "SET lock_wait_timeout = 1", "DELETE FROM seat WHERE id = 4"))
                    .hasMessageContaining("Lock wait timeout");
        }
    }

    @Test
    void aLockWaitsForAnOpenTransactionWhichMayGoOn(Twin twin) {
        twin.ask("BEGIN").ok();
        twin.ask("SELECT * FROM seat WHERE id = 1").rows();
        CompletableFuture<Void> locking = CompletableFuture.runAsync(
                () -> CLUSTER.proxy().execute("guarded", "LOCK TABLES seat WRITE, hall WRITE"));
        assertThat(Polling.until(
                        () -> twin.ask("SHOW PROCESSLIST").column(7).contains("LOCK TABLES seat WRITE, hall WRITE"),
                        Duration.ofSeconds(10)))
                .isTrue();

        assertThat(twin.ask("SELECT * FROM hall").rows()).hasSize(3);
        assertThat(locking).isNotDone();
        twin.ask("COMMIT").ok();

        assertThat(locking).succeedsWithin(Duration.ofSeconds(10));
    }

    @Test
    void namedLocksHoldAcrossProxiesAndKeyspaces(Twin twin) {
        twin.assertAllSame(
                "SELECT GET_LOCK('job', 0), GET_LOCK('job', 0)",
                "SELECT COUNT(*) FROM seat",
                "SELECT RELEASE_LOCK('job')");
        twin.assertSameRows("SELECT IS_USED_LOCK('job') = CONNECTION_ID(), IS_USED_LOCK('other'), IS_FREE_LOCK('job')");

        assertThat(secondProxy.column("", "SELECT GET_LOCK('job', 0)")).containsExactly("0");
        assertThat(CLUSTER.proxy().column("", "SELECT IS_USED_LOCK('job')"))
                .isEqualTo(twin.ask("SELECT CONNECTION_ID()").column(0));

        twin.assertAllSame("SET @freed = RELEASE_LOCK('job')", "SELECT @freed, RELEASE_LOCK('job')");
        assertThat(secondProxy.column("", "SELECT GET_LOCK('job', 0)")).containsExactly("1");
        assertThat(twin.ask(Sql.prepared("SELECT GET_LOCK(?, ?)", "job", 10)).column(0))
                .containsExactly("1");
        twin.assertRefused("SELECT GET_LOCK(id, 0) FROM seat", "GET_LOCK");
    }

    @Test
    void aSessionEndsWhenItsNamedLockIsLost(Twin twin) {
        twin.ask("SELECT GET_LOCK('fragile', 0)").rows();
        Endpoint server = CLUSTER.shards("guarded").getFirst().server().endpoint();

        server.execute(
                "",
                "KILL " + server.column("", "SELECT IS_USED_LOCK('fragile')").getFirst());

        assertThat(Polling.until(
                        () -> twin.ask("SELECT * FROM seat WHERE id = 4").failed(), Duration.ofSeconds(10)))
                .isTrue();
        assertThat(twin.ask("SELECT 1").failed()).isTrue();
    }
}
