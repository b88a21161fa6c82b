package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A proxy that is alone reads without a transaction until that has failed once, so each case has a cluster of its own. */
class OptimisticReadTest {
    @RegisterExtension
    static final Cluster FIRST = Cluster.of(Bank.keyspace("optimistic0"));

    @RegisterExtension
    static final Cluster SECOND = Cluster.of(Bank.keyspace("optimistic1"));

    /** A statement's first runs are off the event loop, and later ones on it. */
    @ParameterizedTest
    @CsvSource({"0, 0", "1, 3"})
    void aReadThatACommitOvertakesIsRunAgain(int number, int earlierRuns) throws Exception {
        Cluster cluster = List.of(FIRST, SECOND).get(number);
        String keyspace = "optimistic" + number;
        List<Integer> accounts = Bank.onePerShard(cluster, keyspace);
        Shard last = cluster.shards(keyspace).getLast();
        String sum = "SELECT SUM(a.balance) FROM account a LEFT JOIN transfer t ON t.id = a.id";
        try (Client reader = new Client(cluster.proxy(), keyspace);
                Client writer = new Client(cluster.proxy(), keyspace);
                Client blocker = new Client(last.server().endpoint(), last.database())) {
            IntStream.range(0, earlierRuns).forEach(run -> reader.value(sum));
            blocker.run("LOCK TABLES transfer WRITE");
            CompletableFuture<String> total =
                    CompletableFuture.supplyAsync(() -> reader.value(sum), Thread::startVirtualThread);
            Waits.await(cluster, 1);
            writer.run("BEGIN", Bank.add(accounts.getFirst(), -1), Bank.add(accounts.getLast(), 1), "COMMIT");
            blocker.run("UNLOCK TABLES");
            assertThat(total.get()).isEqualTo(Bank.TOTAL);
        }
    }
}
