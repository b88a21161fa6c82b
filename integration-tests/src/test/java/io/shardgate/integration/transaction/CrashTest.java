package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Random transfers through two proxies, while proxies and durable servers are killed and frozen. */
class CrashTest {
    private static final String KEYSPACE = "crashes";
    private static final int OUTCOME_UNKNOWN = 1180;
    private static final int ROUNDS = Integer.getInteger("crash.rounds", 1);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE))
            .onOwnServers(() -> List.of(Servers.startDurable(), Servers.startDurable()))
            .set("control.takeover_after", "2s");

    private final List<ConfigFile> configs = List.of(CLUSTER.config(), CLUSTER.config());
    private final AtomicLong lastTransfer = new AtomicLong();
    private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();
    private final Set<Long> refused = ConcurrentHashMap.newKeySet();

    @Test
    void noTransferIsLostOrHalfMade() {
        List<Program> proxies =
                new ArrayList<>(configs.stream().map(CLUSTER::launchProxy).toList());
        try (Workers workers = new Workers()) {
            workers.repeat(8, this::transferUntilError);
            for (int round = 0; round < ROUNDS * 2; round++) {
                int index = round % 2;
                MysqlServer server = CLUSTER.shardServers().get(index);

                awaitTransfers(workers);
                proxies.get(index).kill();
                proxies.set(index, CLUSTER.launchProxy(configs.get(index)));

                awaitTransfers(workers);
                server.kill();
                server.restart();

                awaitTransfers(workers);
                long frozen = proxies.get(index).handle().pid();
                Program.signal(frozen, "STOP");
                assertNothingStaysInDoubt();
                Program.signal(frozen, "CONT");

                awaitTransfers(workers);
                server.freeze();
                pause(Duration.ofSeconds(3));
                server.thaw();
            }
            awaitTransfers(workers);
            proxies.getFirst().kill();
            CLUSTER.shardServers().forEach(MysqlServer::kill);
            CLUSTER.shardServers().forEach(MysqlServer::restart);
        }
        assertThat(Polling.until(() -> prepared().isEmpty(), Duration.ofSeconds(10)))
                .as("nothing is in doubt")
                .isTrue();
        assertBooksBalance();
    }

    private void transferUntilError(Random random) {
        try (Client client = new Client(configs.get(random.nextInt(2)).listener(), KEYSPACE)) {
            for (int left = 50; left > 0; left--) {
                transfer(client, random);
            }
        } catch (Client.Refused e) {
            pause(Duration.ofMillis(100));
        }
    }

    private void transfer(Client client, Random random) {
        long id = lastTransfer.incrementAndGet();
        int source = 1 + random.nextInt(Bank.ACCOUNTS);
        int target = 1 + random.nextInt(Bank.ACCOUNTS);
        int amount = 1 + random.nextInt(50);
        refused.add(id);
        client.run(
                "BEGIN",
                Bank.add(source, -amount),
                Bank.add(target, amount),
                "INSERT INTO transfer VALUES (%d, %d, %d, %d)".formatted(id, source, target, amount));
        try {
            client.run("COMMIT");
            refused.remove(id);
            acknowledged.add(id);
        } catch (Client.Refused e) {
            // Number 0 is the driver's own error, for a proxy that went away.
            if (e.number == OUTCOME_UNKNOWN || e.number == 0) {
                refused.remove(id);
            }
            throw e;
        }
    }

    private void awaitTransfers(Workers workers) {
        int enough = acknowledged.size() + 60;
        workers.runUntil(() -> acknowledged.size() > enough);
    }

    /** The branches that are prepared now get finished, although new ones come and go. */
    private static void assertNothingStaysInDoubt() {
        Set<String> inDoubt = prepared();
        assertThat(Polling.until(() -> Collections.disjoint(inDoubt, prepared()), Duration.ofSeconds(10)))
                .as("%s are resolved", inDoubt)
                .isTrue();
    }

    private static Set<String> prepared() {
        Set<String> branches = new HashSet<>();
        for (MysqlServer server : CLUSTER.shardServers()) {
            try (Client direct = new Client(server.endpoint(), "")) {
                direct.rows("XA RECOVER").forEach(row -> branches.add(row.getLast()));
            }
        }
        return branches;
    }

    /** Reads the shards directly, so that no proxy can cover for itself. */
    private void assertBooksBalance() {
        Map<Long, Long> unexplained = new TreeMap<>();
        Set<Long> recorded = new HashSet<>();
        CLUSTER.shards(KEYSPACE).forEach(shard -> {
            try (Client direct = new Client(shard.server().endpoint(), shard.database())) {
                for (List<String> row : direct.rows("SELECT id, balance FROM account")) {
                    unexplained.merge(
                            Long.valueOf(row.get(0)), Long.parseLong(row.get(1)) - Bank.OPENING_BALANCE, Long::sum);
                }
                for (List<String> row : direct.rows("SELECT id, source, target, amount FROM transfer")) {
                    recorded.add(Long.valueOf(row.get(0)));
                    unexplained.merge(Long.valueOf(row.get(1)), Long.valueOf(row.get(3)), Long::sum);
                    unexplained.merge(Long.valueOf(row.get(2)), -Long.parseLong(row.get(3)), Long::sum);
                }
            }
        });
        System.out.printf(
                "%d transfers acknowledged, %d refused, %d of unknown outcome%n",
                acknowledged.size(), refused.size(), lastTransfer.get() - acknowledged.size() - refused.size());
        assertThat(recorded).containsAll(acknowledged).doesNotContainAnyElementsOf(refused);
        assertThat(unexplained)
                .hasSize(Bank.ACCOUNTS)
                .allSatisfy((account, amount) ->
                        assertThat(amount).as("account %d", account).isZero());
    }

    private static void pause(Duration time) {
        LockSupport.parkNanos(time.toNanos());
    }
}
