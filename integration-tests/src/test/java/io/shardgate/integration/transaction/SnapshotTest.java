package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.Endpoint;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** While transfers run through one proxy, its readers never see money appear or vanish. */
class SnapshotTest {
    private static final String KEYSPACE = "snapshots";
    private static final int READS = 2000;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE));

    private final AtomicInteger transfers = new AtomicInteger();
    private final AtomicInteger reads = new AtomicInteger();
    private final AtomicInteger refusals = new AtomicInteger();

    @Test
    void theSumIsAlwaysTheSame() {
        List<Function<Client, String>> ways = List.of(
                client -> client.value(Bank.SUM),
                client -> client.value(
                        "SELECT SUM(balance) FROM (SELECT balance FROM account ORDER BY balance LIMIT 100) richest"),
                client -> client.run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
                        .value(Bank.SUM),
                client -> client.run("BEGIN").value(Bank.SUM),
                client ->
                        client.run("START TRANSACTION WITH CONSISTENT SNAPSHOT").value(Bank.SUM),
                client -> client.run("BEGIN", Bank.balance(1)).value(Bank.SUM),
                client -> client.run("BEGIN", Bank.balance(1) + " LIMIT 0", "DO 0")
                        .value(Bank.SUM),
                client -> inHalves(client.run("START TRANSACTION READ ONLY")));
        try (Workers workers = new Workers()) {
            workers.repeat(3, random -> onOneConnection(client -> transfer(client, random)));
            workers.repeat(4, random -> onOneConnection(client -> read(client, ways.get(random.nextInt(ways.size())))));
            workers.runUntil(() -> reads.get() > 100 && transfers.get() > 20);
            refusals.set(0);
            int start = reads.get();
            workers.runUntil(() -> reads.get() - start > READS && transfers.get() > 200);
        }
        assertThat(refusals.get()).as("refusals in %s reads", reads).isLessThan(READS / 1000);
    }

    /** Each new proxy has yet to learn that its transactions read late. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT balance FROM account WHERE id = %d",
                "SELECT (SELECT balance FROM account WHERE id = %d) FROM account WHERE id = %<d FOR SHARE"
            })
    void aLateReadOfAShardThatMovedIsRefused(String firstRead) {
        Endpoint proxy = CLUSTER.startProxy(CLUSTER.config());
        List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
        long neighbour = Long.parseLong(CLUSTER.shards(KEYSPACE)
                .getFirst()
                .column("SELECT MAX(id) FROM account")
                .getFirst());
        try (Client reader = new Client(proxy, KEYSPACE);
                Client writer = new Client(proxy, KEYSPACE)) {
            reader.run("BEGIN", firstRead.formatted(accounts.get(0)));
            writer.run("BEGIN", Bank.add(neighbour, -1), Bank.add(accounts.get(1), 1), "COMMIT");

            assertThat(reader.outcome(Bank.balance(accounts.get(2))))
                    .as("a shard that no commit reached")
                    .isZero();
            assertThat(reader.outcome(Bank.balance(accounts.get(1)))).isEqualTo(1213);

            reader.run("BEGIN", firstRead.formatted(accounts.get(0)));
            writer.run("BEGIN", Bank.add(neighbour, -1), Bank.add(accounts.get(1), 1), "COMMIT");
            assertThat(reader.value(Bank.SUM)).isEqualTo(Bank.TOTAL);
            reader.run("COMMIT");
        }
    }

    /** A new proxy has seen no commits, so it reads without a transaction: at first off its event loop, then on it. */
    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void aReadThatACommitOvertakesIsRunAgain(int earlierRuns) throws Exception {
        Endpoint proxy = CLUSTER.startProxy(CLUSTER.config());
        List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
        Shard last = CLUSTER.shards(KEYSPACE).getLast();
        String sum = "SELECT SUM(a.balance) FROM account a LEFT JOIN transfer t ON t.id = a.id";
        try (Client reader = new Client(proxy, KEYSPACE);
                Client writer = new Client(proxy, KEYSPACE);
                Client blocker = new Client(last.server().endpoint(), last.database())) {
            // Waits for the new proxy's recovery.
            reader.value(Bank.SUM);
            IntStream.range(0, earlierRuns).forEach(run -> reader.value(sum));
            blocker.run("LOCK TABLES transfer WRITE");
            CompletableFuture<String> total =
                    CompletableFuture.supplyAsync(() -> reader.value(sum), Thread::startVirtualThread);
            Waits.await(CLUSTER, 1);

            writer.run("BEGIN", Bank.add(accounts.getFirst(), -1), Bank.add(accounts.getLast(), 1), "COMMIT");
            blocker.run("UNLOCK TABLES");

            assertThat(total.get()).isEqualTo(Bank.TOTAL);
        }
    }

    private static void onOneConnection(Consumer<Client> task) {
        try (Client client = new Client(CLUSTER.proxy(), KEYSPACE)) {
            IntStream.range(0, 25).forEach(turn -> task.accept(client));
        }
    }

    private static String inHalves(Client client) {
        return String.valueOf(client.number(Bank.balance(2))
                + client.number(Bank.SUM + " WHERE id IN (1, 3)")
                + client.number(Bank.SUM + " WHERE id > 3"));
    }

    private void read(Client client, Function<Client, String> way) {
        try {
            assertThat(way.apply(client)).isEqualTo(Bank.TOTAL);
            client.run("COMMIT");
            reads.incrementAndGet();
        } catch (Client.Refused e) {
            assertThat(e.number).as(e.getMessage()).isEqualTo(1213);
            refusals.incrementAndGet();
        }
    }

    private void transfer(Client client, Random random) {
        int source = 1 + random.nextInt(Bank.ACCOUNTS);
        int target = 1 + (source + random.nextInt(Bank.ACCOUNTS - 1)) % Bank.ACCOUNTS;
        try {
            if (random.nextBoolean()) {
                client.run("BEGIN", Bank.add(source, -7), Bank.add(target, 7), "COMMIT");
            } else {
                client.run("UPDATE account SET balance = balance + IF(id = %d, -7, 7) WHERE id IN (%<d, %d)"
                        .formatted(source, target));
            }
            transfers.incrementAndGet();
        } catch (Client.Refused e) {
            assertThat(e.number).as(e.getMessage()).isEqualTo(1213);
        }
    }
}
