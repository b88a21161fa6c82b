package io.shardgate.integration.transaction;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoopGroup;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.rig.Polling;
import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.session.connections.Pools;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.proxy.transaction.TransactionServices;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What statements of several steps rely on, and that no one client statement shows by itself. */
class TransactionsTest {
    private static final String KEYSPACE = "held";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE));

    private final Config config = Config.load(CLUSTER.config().write());
    private final ControlPlane control = ControlPlane.start(config);
    private final EventLoopGroup loops = Transport.newEventLoops(1);
    private final ShardPools pools = new ShardPools(config, new Pools(loops), control, Replicas.start(config, control));
    private final TransactionServices transactionServices = TransactionServices.start(config, control, pools, null);
    private final List<Shard> shards =
            config.topology().vschema().keyspace(KEYSPACE).orElseThrow().shards();
    private final List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
    private final TransactionManager one = session(transactionServices);
    private final TransactionManager two = session(transactionServices);

    @AfterEach
    void stop() {
        one.close();
        two.close();
        pools.close();
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
        control.close();
        assertThat(CLUSTER.proxy().column(KEYSPACE, Bank.SUM)).containsExactly(Bank.TOTAL);
    }

    @Test
    void aNestedWriteUndoesOnlyItsOwnPart() {
        long before = balance(one, 1);
        one.atomically(() -> {
            add(one, 0, -1);
            assertThatThrownBy(() -> one.atomically(() -> {
                        add(one, 0, 5);
                        add(one, 1, 7);
                        return add(one, 2, 1_000_000);
                    }))
                    .hasMessageContaining("Check constraint");
            return add(one, 1, 1);
        });

        assertThat(balance(one, 1)).isEqualTo(before + 1);
    }

    @Test
    void aReadStartsAgainWhenACommitComesBetweenItsSteps() {
        long expected = balance(two, 0) + balance(two, 1);
        AtomicInteger attempts = new AtomicInteger();
        Supplier<Long> steps = () -> {
            long first = balance(one, 0);
            ShardConnection connection = one.borrow(shards.getFirst());
            connection.enqueue("CREATE TEMPORARY TABLE scratch (id INT PRIMARY KEY)");
            connection.atStatementEnd("DROP TEMPORARY TABLE IF EXISTS scratch");
            connection.flush();
            attempts.incrementAndGet();
            two.atomically(() -> add(two, 0, -3) + add(two, 1, 3));
            two.statementEnded();
            return first + balance(one, 1);
        };

        assertThatThrownBy(() -> one.statement().acrossSteps(shards, Effects.Access.READ, steps))
                .isInstanceOfSatisfying(
                        Restart.class,
                        restart -> assertThat(restart.reason()).isEqualTo(Restart.Reason.SNAPSHOT_MOVED));
        assertThat(one.statement().acrossSteps(shards, Effects.Access.READ, steps))
                .isEqualTo(expected);
        assertThat(attempts).hasValue(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void probesThatWaitForEachOthersWritesAreADeadlock(boolean twoProxies) {
        TransactionManager other = twoProxies ? session(TransactionServices.start(config, control, pools, null)) : two;
        CompletableFuture<Void> firstWrote = new CompletableFuture<>();
        CompletableFuture<Void> secondWrote = new CompletableFuture<>();
        CompletableFuture<Integer> first = writeThenProbe(one, 0, firstWrote, secondWrote);
        CompletableFuture<Integer> second = writeThenProbe(other, 1, secondWrote, firstWrote);

        assertThat(CompletableFuture.anyOf(first, second)).succeedsWithin(Duration.ofSeconds(10));
        assertThat(List.of(first.join(), second.join())).containsExactlyInAnyOrder(0, 1213);
        other.close();
    }

    @Test
    void aPinnedConnectionOutlivesAnInterruptAndIsResetAfterwards() {
        ShardConnection pinned = one.reserve(shards.get(1));
        pinned.execute("DO GET_LOCK('held', 0)");
        one.statementEnded();
        two.execute(new TransactionStatement.Begin(null, false));
        add(two, 1, 0);
        CompletableFuture<Integer> waiting =
                inBackground(one, () -> one.atomically(() -> add(one, 0, 9) + add(one, 1, 9)));
        Waits.await(CLUSTER, 1);
        one.interrupt();

        assertThat(waiting.join()).isEqualTo(1317);
        assertThat(one.borrow(shards.get(1))).isSameAs(pinned);
        assertThat(lockIsFree()).isFalse();
        one.unreserve(shards.get(1));
        one.statementEnded();
        assertThat(Polling.until(TransactionsTest::lockIsFree, Duration.ofSeconds(10)))
                .isTrue();
    }

    private static boolean lockIsFree() {
        return CLUSTER.shards(KEYSPACE)
                .get(1)
                .column("SELECT IS_FREE_LOCK('held')")
                .contains("1");
    }

    private CompletableFuture<Integer> writeThenProbe(
            TransactionManager session, int own, CompletableFuture<Void> wrote, CompletableFuture<Void> rivalWrote) {
        return inBackground(
                session,
                () -> session.atomically(() -> {
                    add(session, own, 0);
                    wrote.complete(null);
                    rivalWrote.join();
                    return session.sideConnection(shards.get(1 - own))
                            .query(Bank.balance(accounts.get(1 - own)) + " FOR SHARE");
                }));
    }

    /** The statement's error number, or 0. */
    private static CompletableFuture<Integer> inBackground(TransactionManager session, Runnable statement) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        statement.run();
                        session.statementEnded();
                        return 0;
                    } catch (SqlError e) {
                        return ((SqlError) session.statementFailed(e)).code();
                    }
                },
                Thread::startVirtualThread);
    }

    private long add(TransactionManager session, int shard, int amount) {
        return session.open(List.of(shards.get(shard)), Effects.Access.WRITE)
                .getFirst()
                .execute(Bank.add(accounts.get(shard), amount))
                .affectedRows();
    }

    private long balance(TransactionManager session, int shard) {
        ShardConnection connection =
                session.open(List.of(shards.get(shard)), Effects.Access.READ).getFirst();
        return Long.parseLong(
                new String(connection.query(Bank.balance(accounts.get(shard))).getFirst()[0], US_ASCII));
    }

    private TransactionManager session(TransactionServices shared) {
        ClientInfo client = ClientInfo.internal(loops.next());
        return new TransactionManager(
                shared,
                new SessionState(client, control.facts(), config.exchange().joins()));
    }
}
