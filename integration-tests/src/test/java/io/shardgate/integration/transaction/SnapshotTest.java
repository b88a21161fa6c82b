package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.rig.Endpoint;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** While transfers run, readers never see money appear or vanish, through the same proxy or through another. */
class SnapshotTest {
    private static final int READS = 1000;
    private static final String READ_COMMITTED = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED";
    private static final String GATHERED =
            "SELECT SUM(balance) FROM (SELECT balance FROM account ORDER BY balance LIMIT 100) richest";

    @RegisterExtension
    static final Cluster ALONE = Cluster.of(Bank.keyspace("snapshots1"));

    @RegisterExtension
    static final Cluster SHARED = Cluster.of(Bank.keyspace("snapshots2"));

    private final AtomicInteger transfers = new AtomicInteger();
    private final AtomicInteger reads = new AtomicInteger();
    private final AtomicInteger refusals = new AtomicInteger();
    private final AtomicInteger lastRow = new AtomicInteger();

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theSumIsAlwaysTheSame(int count) {
        String keyspace = "snapshots" + count;
        List<Endpoint> proxies =
                count == 1 ? List.of(ALONE.proxy()) : List.of(SHARED.proxy(), SHARED.startProxy(SHARED.config()));
        List<Function<Client, String>> ways = List.of(
                client -> client.value(Bank.SUM),
                client -> client.value(GATHERED),
                client -> client.value(Bank.SUM.replace("SELECT", "SELECT /*vt+ SCATTER_ERRORS_AS_WARNINGS */")),
                client -> client.run(READ_COMMITTED).value(Bank.SUM),
                client -> client.run(READ_COMMITTED, "BEGIN", Bank.balance(1), Bank.SUM)
                        .value(GATHERED),
                client -> client.run(READ_COMMITTED, "BEGIN", insert()).value(Bank.SUM),
                client ->
                        client.run(READ_COMMITTED, "BEGIN", Bank.SUM, insert()).value(GATHERED),
                client -> client.run("BEGIN").value(Bank.SUM),
                client -> client.run("BEGIN", insert()).value(Bank.SUM),
                client -> client.run("BEGIN", Bank.balance(1)).value(Bank.SUM),
                client -> client.run("BEGIN", Bank.balance(1) + " LIMIT 0", "DO 0")
                        .value(Bank.SUM),
                client -> inHalves(client.run("START TRANSACTION READ ONLY")));
        try (Workers workers = new Workers()) {
            for (Endpoint proxy : proxies) {
                workers.repeat(2, random -> onOneConnection(proxy, keyspace, client -> transfer(client, random)));
                workers.repeat(
                        4 / count,
                        random -> onOneConnection(
                                proxy, keyspace, client -> read(client, ways.get(random.nextInt(ways.size())))));
            }
            workers.runUntil(() -> reads.get() > READS && transfers.get() > 200);
            for (Endpoint proxy : proxies) {
                try (Client client = new Client(proxy, keyspace)) {
                    read(
                            client,
                            reader -> reader.run("START TRANSACTION WITH CONSISTENT SNAPSHOT")
                                    .value(Bank.SUM));
                    read(
                            client,
                            reader -> reader.run("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
                                    .value(GATHERED));
                }
            }
        }
        // Each proxy learns from a refusal or two which transactions need all their snapshots at once.
        assertThat(refusals.get()).as("refusals in %s reads", reads).isLessThan(READS / 50);
    }

    private String insert() {
        return "INSERT INTO transfer (id) VALUES (%d)".formatted(lastRow.incrementAndGet());
    }

    private static void onOneConnection(Endpoint proxy, String keyspace, Consumer<Client> task) {
        try (Client client = new Client(proxy, keyspace)) {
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
            reads.incrementAndGet();
        } catch (Client.Refused e) {
            assertThat(e.number).as(e.getMessage()).isIn(1205, 1213);
            refusals.incrementAndGet();
        }
        client.run("ROLLBACK");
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
