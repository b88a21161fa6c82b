package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Snapshots that open ahead of need must not tie a transaction to a shard that is clogged. */
class SpareSnapshotTest {
    private static final String KEYSPACE = "spares";
    private static final int POOL = 8;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE))
            .set("pool.size", POOL)
            .set("pool.reserve", 0)
            .set("pool.acquire_timeout", "60s");

    @Test
    void sparesTakeLittleOfAPoolAndNeverWaitForIt() {
        List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
        String ofFirst = Bank.balance(accounts.get(0));
        String ofSecond = Bank.balance(accounts.get(1));
        List<Client> clients = Stream.generate(() -> new Client(CLUSTER.proxy(), KEYSPACE))
                .limit(2 * POOL)
                .toList();
        List<Client> readers = clients.subList(0, POOL);
        List<Client> cloggers = clients.subList(POOL, 2 * POOL);
        try {
            // Fills the second shard's pool with idle connections, and teaches the proxy that this shape reads late.
            cloggers.forEach(client -> client.run("BEGIN", ofSecond + " FOR SHARE"));
            cloggers.forEach(client -> client.run("COMMIT"));
            Client learner = cloggers.getFirst().run("BEGIN", ofFirst);
            cloggers.getLast().run("BEGIN", Bank.add(accounts.get(0), -1), Bank.add(accounts.get(1), 1), "COMMIT");
            assertThat(learner.outcome(ofSecond)).isEqualTo(1213);

            readers.forEach(reader -> reader.run("BEGIN", ofFirst));
            cloggers.subList(0, POOL * 3 / 4)
                    .forEach(client -> assertThat(client.run("BEGIN")
                                    .start(ofSecond + " FOR SHARE")
                                    .join())
                            .isZero());
            readers.forEach(reader -> reader.run("COMMIT"));

            cloggers.forEach(client -> client.run("BEGIN", ofSecond + " FOR SHARE"));
            assertThat(readers.getFirst().run("BEGIN").start(ofFirst).join()).isZero();
        } finally {
            clients.forEach(Client::close);
        }
    }
}
