package io.shardgate.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.OpenWork;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.integration.transaction.Client;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One of two servers fails. Its shards' statements end with errors, the others go on, and nobody has to step in. */
class ShardFaultTest {
    private static final String KEYSPACE = "faulty";
    private static final String NAMES_THE_SHARD = ".*[Ss]hard faulty/(40-80|c0-).*";
    private static final String READ_VICTIM = "SELECT * FROM feed WHERE id = " + Feed.ON_LAST_SHARD;
    private static final String WRITE = "UPDATE feed SET writes = writes + 1 WHERE id = ";
    private static final String ALL_ROWS = "SELECT * FROM feed";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Feed.keyspace(KEYSPACE))
            .onOwnServers(() -> List.of(Servers.start(), Servers.startDurable()))
            .set("control.silence_timeout", "3s")
            .set("pool.connect_timeout", "2s");

    private final Shard victim = CLUSTER.shards(KEYSPACE).getLast();
    private final MysqlServer server = victim.server();

    @AfterEach
    void thaw() {
        server.thaw();
    }

    @Test
    void aServerDiesInMidResultIsDownAtAStartAndComesBack(Twin twin) throws SQLException {
        try (WorkInFlight work = new WorkInFlight(CLUSTER.proxy(), CLUSTER.shards(KEYSPACE))) {
            work.start();

            server.kill();

            work.assertAllFail(NAMES_THE_SHARD);
        }
        assertOnlyTheVictimFails(twin);
        assertAProxyStartsWithoutTheVictim(server::restart);
        assertRecovers(twin);
    }

    @Test
    void aServerHangsInMidResultAndAtAStartAndWakesUp(Twin twin) throws SQLException {
        try (WorkInFlight work = new WorkInFlight(CLUSTER.proxy(), CLUSTER.shards(KEYSPACE));
                Client bystander = new Client(CLUSTER.proxy(), KEYSPACE)) {
            work.start();

            server.freeze();

            List<CompletableFuture<Boolean>> logins = Stream.generate(() ->
                            CompletableFuture.supplyAsync(CLUSTER.proxy()::acceptsLogin, Thread::startVirtualThread))
                    .limit(10)
                    .toList();
            assertThat(bystander.number("SELECT id FROM feed WHERE id = " + Feed.ON_FIRST_SHARD))
                    .isOne();
            work.assertAllFail(NAMES_THE_SHARD);
            assertThat(logins)
                    .as("a driver's first queries need no shard in particular")
                    .allMatch(CompletableFuture::join);
            assertThat(twin.ask(READ_VICTIM).failure().message()).contains("has not answered for over 3000 ms");
            assertOnlyTheVictimFails(twin);
            assertAProxyStartsWithoutTheVictim(server::thaw);
        }
        // The server still had the write in autocommit, whose outcome the error left open.
        Feed.await(
                "the server has finished",
                () -> Feed.stuckOn(server).isEmpty()
                        && OpenWork.transactions(server.endpoint()).isEmpty());
        String last = " WHERE id = " + victim.column("SELECT MAX(id) FROM feed").getFirst();
        int before = Integer.parseInt(CLUSTER.reference()
                .column(KEYSPACE, "SELECT writes FROM feed" + last)
                .getFirst());
        assertThat(Integer.parseInt(
                        victim.column("SELECT writes FROM feed" + last).getFirst()))
                .isIn(before, before + 1);
        victim.execute("UPDATE feed SET writes = " + before + last);
        assertRecovers(twin);
    }

    @Test
    void connectionsAreKilledInMidResult(Twin twin) throws SQLException {
        try (WorkInFlight work = new WorkInFlight(CLUSTER.proxy(), CLUSTER.shards(KEYSPACE))) {
            work.start();

            kill(Feed.stuckOn(server));
            // Reads that shared a query ask again, each alone. A write that did so would show in the rows below.
            Feed.await("all have ended", () -> {
                kill(server.endpoint()
                        .column("", "SELECT ID FROM performance_schema.processlist WHERE INFO LIKE 'SELECT other%'"));
                return work.hasEnded();
            });

            work.assertAllFail(NAMES_THE_SHARD);
        }
        assertRecovers(twin);
    }

    @Test
    void aStatementsTimeLimitHoldsOnAServerThatHangs(Twin twin) {
        Endpoint patient = CLUSTER.startProxy(CLUSTER.config().set("control.silence_timeout", "10m"));
        try (Client client = new Client(patient, KEYSPACE).run(ALL_ROWS, "BEGIN", READ_VICTIM)) {
            server.freeze();

            assertThatThrownBy(() -> client.run(READ_VICTIM.replace("*", "/*vt+ QUERY_TIMEOUT_MS=100 */ *")))
                    .hasMessageContaining("Shard faulty/c0- is unavailable: its server did not answer a KILL");
        }
        server.thaw();
        assertRecovers(twin);
    }

    @Test
    void aLongQueryIsNotTakenForAHang(Twin twin) {

        assertThat(twin.ask("SELECT SLEEP(4) FROM feed WHERE id = " + Feed.ON_LAST_SHARD)
                        .column(0))
                .containsExactly("0");
    }

    @Test
    void aServerTurnsReadOnlyAndBack(Twin twin, Twin begun, Twin loneWriter) {
        loneWriter.ask("BEGIN").ok();
        loneWriter.ask("SELECT * FROM gate WHERE id = 2 FOR UPDATE").rows();
        loneWriter.ask(WRITE + 6).ok();
        begun.ask("BEGIN").ok();
        begun.ask(WRITE + 2).ok();
        begun.ask(WRITE + Feed.ON_LAST_SHARD).ok();

        victim.execute("SET GLOBAL super_read_only = ON");
        try {
            assertRefusedAsReadOnly(begun.ask("COMMIT"));
            assertRefusedAsReadOnly(loneWriter.ask("COMMIT"));
            assertRefusedAsReadOnly(twin.ask(WRITE + Feed.ON_LAST_SHARD));
            assertRefusedAsReadOnly(twin.ask("UPDATE feed SET writes = 7"));
            assertRefusedAsReadOnly(twin.ask(Sql.prepared("INSERT INTO feed SELECT id + ?, other, 0 FROM gate", 1000)));
            assertHealthyShardServes(twin);
            twin.assertSame(ALL_ROWS);
            Feed.assertExchangeWorks(twin);
        } finally {
            victim.execute("SET GLOBAL read_only = OFF");
        }
        assertRecovers(twin);
        twin.assertAllSame("SET sql_safe_updates = 1", WRITE + "1 OR id = 4");
    }

    @Test
    void idleConnectionsThatTheServerClosedAreNotUsed(Twin twin, Twin begun) {
        twin.assertSame(ALL_ROWS);
        begun.ask("BEGIN").ok();
        begun.ask(WRITE + 2).ok();
        begun.ask(WRITE + Feed.ON_LAST_SHARD).ok();
        twin.assertSame(ALL_ROWS);
        String sleepers = "SELECT ID FROM performance_schema.processlist WHERE COMMAND = 'Sleep' AND DB IS NOT NULL";
        List<String> idle = server.endpoint().column("", sleepers);

        kill(idle);
        Feed.await(
                "they are gone",
                () -> Collections.disjoint(idle, server.endpoint().column("", sleepers)));

        assertThat(idle).hasSizeGreaterThan(2);
        twin.assertAllSame(WRITE + 6, ALL_ROWS);
        assertThat(begun.ask("COMMIT").failure().message()).matches(NAMES_THE_SHARD);
        assertRecovers(twin);
    }

    private static void assertAProxyStartsWithoutTheVictim(Runnable bringBack) throws SQLException {
        Endpoint latecomer = CLUSTER.startProxy(CLUSTER.config());
        try (Twin twin =
                new Twin(latecomer.connect(KEYSPACE), CLUSTER.reference().connect(KEYSPACE))) {
            assertThat(twin.ask(READ_VICTIM).failure().message()).matches(NAMES_THE_SHARD);
            assertHealthyShardServes(twin);

            bringBack.run();

            Feed.await(
                    "the new proxy reaches all shards",
                    () -> !twin.ask(ALL_ROWS).failed());
        }
    }

    private static void assertRefusedAsReadOnly(Answer answer) {
        assertThat(answer.failure().number()).isEqualTo(1290);
        assertThat(answer.failure().message()).contains("read-only").matches(NAMES_THE_SHARD);
    }

    private static void assertOnlyTheVictimFails(Twin twin) {
        for (String sql : List.of(
                READ_VICTIM, ALL_ROWS, "SELECT COUNT(*) FROM feed", Feed.EXCHANGE, "UPDATE feed SET writes = 7")) {
            assertThat(twin.ask(sql).failure().message()).as(sql).matches(NAMES_THE_SHARD);
        }
        assertHealthyShardServes(twin);
        twin.assertSameError("SELECT * FROM absent", 1146);
    }

    private static void assertHealthyShardServes(Twin twin) {
        twin.assertAllSame(WRITE + Feed.ON_FIRST_SHARD, "SELECT * FROM feed WHERE id = " + Feed.ON_FIRST_SHARD);
    }

    /** Equal rows also show that no failed write has happened, in part or by being sent again. */
    private static void assertRecovers(Twin twin) {
        Feed.await("all shards serve", () -> !twin.ask(ALL_ROWS).failed());
        twin.assertAllSame(ALL_ROWS, "UPDATE feed SET writes = writes + 1", ALL_ROWS);
        Feed.assertExchangeWorks(twin);
    }

    private void kill(List<String> connections) {
        try (Client admin = new Client(server.endpoint(), "")) {
            connections.forEach(id -> admin.outcome("KILL " + id));
        }
    }
}
