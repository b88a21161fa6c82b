package io.shardgate.integration.backend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.shardgate.integration.bed.Leftovers;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.proxy.mysql.client.BackendConnection;
import io.shardgate.proxy.mysql.client.BackendSettings;
import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.proxy.mysql.client.HeldConnections;
import io.shardgate.proxy.mysql.client.PoolSettings;
import io.shardgate.proxy.mysql.client.PoolWait;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Backend connections and their pool, against a server of their own because accounts and global settings change. */
class ShardPoolTest {
    private static final Duration LONG = Duration.ofMinutes(1);
    private static final PoolSettings THREE = new PoolSettings(3, 1, LONG, LONG, LONG, LONG, LONG, 2);
    private static final EventLoopGroup LOOPS = Transport.newEventLoops(2);
    private static final EventLoop LOOP = LOOPS.next();
    private static final EventLoop OTHER_LOOP = LOOPS.next();

    private static MysqlServer server;
    private static Endpoint admin;

    private final List<ShardPool> pools = new ArrayList<>();
    private final ShardPool pool = pool(admin, BackendTls.Mode.DISABLED, THREE);

    @BeforeAll
    static void start() {
        server = Servers.start();
        admin = server.endpoint();
    }

    @AfterEach
    void closePools() {
        pools.forEach(ShardPool::close);
        Leftovers.assertNone(List.of(), List.of(server));
    }

    @AfterAll
    static void stop() {
        server.close();
        LOOPS.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    @Test
    void logsInWithEachPluginWithAndWithoutTls() {
        for (String plugin : List.of("caching_sha2_password", "mysql_native_password")) {
            for (BackendTls.Mode mode : List.of(BackendTls.Mode.DISABLED, BackendTls.Mode.REQUIRED)) {
                String user = mode + plugin.substring(0, 5);
                admin.execute(
                        "",
                        "CREATE USER " + user + " IDENTIFIED WITH " + plugin + " BY 'pass'",
                        "GRANT ALL ON wire.* TO " + user);
                ShardPool own = pool(admin.as(user, "pass"), mode, THREE);
                // The first login fills the server's cache, and the second uses it.
                for (BackendConnection connection : List.of(acquire(own), acquire(own))) {
                    String cipher = lastCell(connection, Request.text("SHOW STATUS LIKE 'Ssl_cipher'"));
                    assertThat(cipher.isEmpty()).isEqualTo(mode == BackendTls.Mode.DISABLED);
                    own.release(connection);
                }
            }
        }
    }

    @Test
    void failuresToConnectNameTheShardAndCostNoSlot() {
        ShardPool wrongPassword = pool(admin.as(admin.user(), "wrong"), BackendTls.Mode.DISABLED, THREE);
        assertThatThrownBy(() -> acquire(wrongPassword))
                .hasMessageStartingWith("Shard -80 is unavailable: Access denied");
        assertThat(wrongPassword.counters().open()).isZero();
        assertThatThrownBy(() -> acquire(pool(admin, BackendTls.Mode.VERIFY_CA, THREE)))
                .isInstanceOf(ShardUnavailable.class)
                .hasMessageContaining("PKIX");
    }

    @Test
    void theReserveIsForHoldersAndWaitersAreServedInOrder() {
        BackendConnection first = acquire(pool);
        acquire(pool);
        List<CompletableFuture<BackendConnection>> waiters = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            waiters.add(CompletableFuture.supplyAsync(() -> acquire(pool), Thread::startVirtualThread));
            await(() -> pool.counters().waiting() == waiters.size());
        }
        pool.release(pool.acquire(LOOP, false, null, HeldConnections.ELSEWHERE, new PoolWait()));
        assertThat(pool.counters()).isEqualTo(new ShardPool.Counters(3, 1, 2));
        assertThat(pool.tryAcquire(LOOP, false, null)).isNull();
        pool.release(first);
        assertThat(waiters.get(0)).succeedsWithin(LONG);
        assertThat(waiters.get(1)).isNotDone();
    }

    @Test
    void aFullPoolLendsAcrossLoopsReplacesAMismatchAndTimesOut() {
        ShardPool single = pool(
                admin,
                BackendTls.Mode.DISABLED,
                new PoolSettings(1, 0, LONG, LONG, LONG, Duration.ofMillis(50), LONG, 2));
        BackendConnection connection = acquire(single);
        assertThatThrownBy(() -> acquire(single)).hasMessageContaining("No connection to shard -80 came free");
        single.release(connection);
        assertThat(single.tryAcquire(OTHER_LOOP, false, null)).isNull();
        assertThat(single.acquire(OTHER_LOOP, false, null, HeldConnections.NONE, new PoolWait()))
                .isSameAs(connection);
        single.release(connection);
        assertThat(single.acquire(LOOP, true, null, HeldConnections.NONE, new PoolWait()))
                .isNotSameAs(connection);
        assertThat(single.counters()).isEqualTo(new ShardPool.Counters(1, 0, 0));
    }

    @Test
    void theAttachmentIsPreferred() {
        BackendConnection marked = acquire(pool);
        BackendConnection plain = acquire(pool);
        marked.attach("settings");
        pool.release(marked);
        pool.release(plain);
        assertThat(pool.tryAcquire(LOOP, false, "settings")).isSameAs(marked);
    }

    @Test
    void busyKilledAndExpiredConnectionsLeaveThePool() {
        BackendConnection midReply = acquire(pool);
        midReply.send(Request.text("SELECT 1"));
        pool.release(midReply);
        BackendConnection inTransaction = acquire(pool);
        inTransaction.execute(Request.text("BEGIN"));
        pool.release(inTransaction);
        assertThat(pool.counters().open()).isZero();

        BackendConnection killed = acquire(pool);
        pool.release(killed);
        admin.execute("", "KILL " + killed.threadId());
        await(() -> pool.counters().open() == 0);

        ShardPool brief = pool(
                admin,
                BackendTls.Mode.DISABLED,
                new PoolSettings(1, 0, Duration.ofMillis(1), LONG, LONG, LONG, LONG, 2));
        brief.release(acquire(brief));
        await(() -> brief.counters().open() == 0);
    }

    @Test
    void aConnectionLostAmongRowsIsAnErrorAndNotTheirEnd() {
        BackendConnection connection = acquire(pool);
        connection.send(Request.text(
                "SELECT REPEAT('x', 100000) FROM information_schema.collations a, information_schema.collations b"));
        Reply rows = connection.read();
        admin.execute("", "KILL " + connection.threadId());
        assertThatThrownBy(rows::drain).isInstanceOf(ShardUnavailable.class).hasMessageContaining("-80");
    }

    @Test
    void aDeadlineGivesTheConnectionUp() {
        BackendConnection connection = acquire(pool);
        connection.setDeadline(Duration.ofMillis(50));
        assertThatThrownBy(() -> connection.execute(Request.text("DO SLEEP(30)")))
                .hasMessageContaining("timed out");
        assertThat(connection.isOpen()).isFalse();
    }

    @Test
    void cachedStatementsAreBoundedAndForgetEarlierTypes() {
        BackendConnection connection = acquire(pool);
        byte[] sql = "SELECT ?".getBytes(UTF_8);
        connection.execute(
                new Request(sql, List.of(new Parameter(FieldType.NEWDECIMAL, false, "1.5".getBytes(UTF_8)))));
        Request integer = new Request(sql, List.of(Parameter.of(1)));
        connection.send(integer);
        Reply.Rows rows = (Reply.Rows) connection.read();
        assertThat(rows.columns().getFirst().type()).isEqualTo(FieldType.LONGLONG);
        rows.drain();
        assertThat(connection.canRelay(integer)).isTrue();

        connection.describe("SELECT 1".getBytes(UTF_8));
        connection.describe("SELECT 2".getBytes(UTF_8));
        assertThat(connection.canRelay(integer)).isFalse();
        assertThat(lastCell(connection, Request.text("SHOW STATUS LIKE 'Com_stmt_close'")))
                .isEqualTo("2");

        connection.send(new Request("SELEC".getBytes(UTF_8), List.of()));
        assertThatThrownBy(connection::read).isInstanceOf(ServerError.class);
        connection.execute(Request.text("SET NAMES latin1, @a = 1"));
        connection.reset();
        assertThat(lastCell(connection, Request.text("SELECT IFNULL(@a, @@collation_connection)")))
                .isEqualTo("utf8mb4_0900_ai_ci");
    }

    @Test
    void aServerRunsNoMoreStatementsThanItWasSentAndStopsAtTheFirstError() {
        BackendConnection connection = acquire(pool);
        // To the server, these are two statements.
        String misread = "SET @a = 'x\\'; SET @stolen = 1; -- '";
        connection.execute(inTurn("SET sql_mode = NO_BACKSLASH_ESCAPES", "SET @n = 0"));
        for (Request request : List.of(
                Request.text(misread),
                inTurn("DO 0", "DO 0", misread),
                inTurn(misread, "SET @n = 1"),
                inTurn("DO 0", "DO absent", "SET @n = 2"),
                inTurn("DO 0", "DO absent", "SET @n = LENGTH(';')"),
                inTurn("DO ';', absent", "SET @n = 3"))) {
            assertThatThrownBy(() -> connection.execute(request)).isInstanceOf(ServerError.class);
        }
        connection.execute(inTurn(
                "SET @s = 'a'",
                "SELECT @s",
                "SET @s = CONCAT(@s, ';')",
                "SELECT ';'",
                "DO 0",
                "SET @s = CONCAT(@s, 'b')"));
        assertThat(lastCell(connection, Request.text("SELECT CONCAT_WS(' ', @n, @s, @stolen)")))
                .isEqualTo("0 a;b");
    }

    @Test
    void aFileIsServedOnlyWhenOffered() {
        BackendConnection connection = acquire(pool);
        connection.execute(Request.text("SET GLOBAL local_infile = ON"));
        connection.execute(Request.text("CREATE TEMPORARY TABLE t (a INT)"));
        Request load = Request.text("LOAD DATA LOCAL INFILE 'rows' INTO TABLE t");
        Queue<byte[]> chunks = new ArrayDeque<>(List.of("1\n2".getBytes(UTF_8), new byte[0], "\n3\n".getBytes(UTF_8)));
        assertThat(connection.loadLocal(load, chunks::poll).drain().affectedRows())
                .isEqualTo(3);
        assertThatThrownBy(() -> connection.execute(load)).hasMessageContaining("didn't offer");
    }

    private ShardPool pool(Endpoint account, BackendTls.Mode mode, PoolSettings limits) {
        BackendSettings backend = new BackendSettings(
                "-80",
                account.host(),
                account.port(),
                "wire",
                account.user(),
                account.password(),
                new BackendTls(mode, null));
        pools.add(new ShardPool(
                backend,
                limits,
                new ServerShare(),
                LOOPS,
                () -> admin.execute("", "CREATE DATABASE IF NOT EXISTS wire")));
        return pools.getLast();
    }

    private static Request inTurn(String... statements) {
        return Request.inTurn(
                Stream.of(statements).map(sql -> sql.getBytes(UTF_8)).toList());
    }

    private static BackendConnection acquire(ShardPool from) {
        return from.acquire(LOOP, false, null, HeldConnections.NONE, new PoolWait());
    }

    private static String lastCell(BackendConnection connection, Request request) {
        connection.send(request);
        Reply.Rows rows = (Reply.Rows) connection.read();
        byte[][] cells = Row.cells(rows.next(), rows.columns(), false);
        rows.drain();
        return new String(cells[cells.length - 1], UTF_8);
    }

    private static void await(BooleanSupplier condition) {
        assertThat(Polling.until(condition, LONG)).isTrue();
    }
}
