package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.rig.Endpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeadlockTest {
    private static final String KEYSPACE = "deadlocks";
    private static final int DEADLOCK = 1213;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE));

    private final List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
    private final List<Client> clients = new ArrayList<>();

    @AfterEach
    void commitWhatSurvived() {
        clients.forEach(client -> client.run("COMMIT").close());
        assertThat(CLUSTER.proxy().column(KEYSPACE, Bank.SUM)).containsExactly(Bank.TOTAL);
    }

    /** Shards 0 and 2 share a server, which still sees two unrelated pairs of connections. */
    @ParameterizedTest
    @CsvSource({"1, false", "2, false", "1, true", "2, true"})
    void rowLocksOnTwoShards(int otherShard, boolean twoProxies) {
        Client one = begin(CLUSTER.proxy()).run(add(0, -1));
        Client two = begin(twoProxies ? CLUSTER.startProxy(CLUSTER.config()) : CLUSTER.proxy())
                .run(add(otherShard, -5));

        assertOneVictim(one.start(add(otherShard, 1)), two.start(add(0, 5)));
    }

    @Test
    void locksOfInsertedRows() {
        Client one = begin(CLUSTER.proxy()).run(insert(0));
        Client two = begin(CLUSTER.proxy()).run(insert(1));

        assertOneVictim(one.start(insert(1)), two.start(insert(0)));
    }

    @Test
    void aDeadlockWithinOneShardRollsBackOnAll() {
        List<String> neighbours = CLUSTER.shards(KEYSPACE).get(2).column("SELECT id FROM account LIMIT 2");
        long left = Long.parseLong(neighbours.get(0));
        long right = Long.parseLong(neighbours.get(1));
        Client one = begin(CLUSTER.proxy()).run(add(0, -2), Bank.add(left, 1));
        Client two = begin(CLUSTER.proxy()).run(add(1, -10), Bank.add(right, 5));

        assertOneVictim(one.start(Bank.add(right, 1)), two.start(Bank.add(left, 5)));
    }

    @Test
    void metadataLocksBehindASchemaChange() {
        Client one = begin(CLUSTER.proxy()).run("SELECT * FROM transfer WHERE id = " + accounts.get(0));
        Client two = begin(CLUSTER.proxy()).run(add(1, 0));
        try (Client direct = new Client(
                CLUSTER.shardServers().getFirst().endpoint(),
                CLUSTER.shards(KEYSPACE).getFirst().database())) {
            CompletableFuture<Integer> change = direct.start("ALTER TABLE transfer FORCE");
            Waits.await(CLUSTER, 1);
            CompletableFuture<Integer> first = one.start(add(1, 0));
            Waits.await(CLUSTER, 2);

            // The younger transaction gives way, which leaves the older one and then the change to finish.
            assertOneVictim(first, two.start("SELECT * FROM transfer WHERE id = " + accounts.get(0)));
            one.run("COMMIT");
            assertThat(change.join()).isZero();
        }
    }

    @Test
    void poolsThatEachHoldsAndTheOtherNeeds() {
        Endpoint tiny = CLUSTER.startProxy(CLUSTER.config().set("pool.size", 1).set("pool.acquire_timeout", "5s"));
        Client one = begin(tiny);
        Client two = begin(tiny);
        one.run(add(0, -1));
        two.run(add(1, -5));

        assertOneVictim(one.start(add(1, 1)), two.start(add(0, 5)));
    }

    @Test
    void aStatementInAutocommitCanBeTheVictim() {
        Client one = begin(CLUSTER.proxy()).run(add(3, -1));
        Client two = new Client(CLUSTER.proxy(), KEYSPACE);
        clients.add(two);
        CompletableFuture<Integer> everywhere = two.start("UPDATE account SET balance = balance + IF(id % 2, 1, -1)");
        Waits.await(CLUSTER, 1);

        assertThat(one.start(add(0, 1))).succeedsWithin(Duration.ofSeconds(2)).isEqualTo(0);
        one.run("COMMIT");
        assertThat(everywhere.join()).isEqualTo(DEADLOCK);
    }

    @Test
    void aLongWaitIsNoDeadlock() {
        Client holder = begin(CLUSTER.proxy()).run(add(0, -1), add(1, 1));
        Client waiter = begin(CLUSTER.proxy()).run(add(2, -5));
        CompletableFuture<Integer> waiting = waiter.start(add(1, 5));
        Waits.await(CLUSTER, 1);
        holder.run("SELECT SLEEP(1.5) FROM account WHERE id = " + accounts.get(3), "COMMIT");

        assertThat(waiting.join()).isZero();
    }

    private static void assertOneVictim(CompletableFuture<Integer> one, CompletableFuture<Integer> two) {
        assertThat(CompletableFuture.anyOf(one, two)).succeedsWithin(Duration.ofSeconds(2));
        assertThat(List.of(one.join(), two.join())).containsExactlyInAnyOrder(0, DEADLOCK);
    }

    private Client begin(Endpoint proxy) {
        Client client = new Client(proxy, KEYSPACE).run("BEGIN");
        clients.add(client);
        return client;
    }

    private String add(int shard, int amount) {
        return Bank.add(accounts.get(shard), amount);
    }

    private String insert(int shard) {
        return "INSERT INTO transfer (id) VALUES (%d)".formatted(accounts.get(shard));
    }
}
