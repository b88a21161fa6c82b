package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.rig.Sysbench;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command behind {@code ./benchmark idle}. */
@Command(
        name = "idle",
        description = "Times Shardgate's start, and measures what many idle clients cost it.",
        showDefaultValues = true,
        sortOptions = false)
final class IdleBenchmark implements Runnable {
    private static final int ROWS = 1_000;
    private static final int BUSY_AT_ONCE = 64;

    @Option(names = "--clients", description = "Connections to hold open. Each takes a file descriptor.")
    int clientCount = 10_000;

    @Option(names = "--seconds", description = "How long to count the queries of idle proxies.")
    int seconds = 10;

    @Mixin
    StageOptions stageOptions = new StageOptions();

    @Override
    public void run() {
        Ranges.require("--clients", clientCount, 10_000);
        Ranges.require("--seconds", seconds, 3600);
        try (Resources resources = new Resources()) {
            Stage stage = stageOptions.start(resources, Sysbench.VSCHEMA);
            Target shardgate = stage.shardgate();
            new Sysbench("oltp_point_select", ROWS, false).load(shardgate.endpoint(), shardgate.database());
            System.out.println(stage);
            try (Resources connections = new Resources()) {
                List<Client> clients = new ArrayList<>();
                while (clients.size() < clientCount) {
                    clients.add(connections.add(new Client(shardgate.forClient(clients.size()), false)));
                }
                useEach(clients);
                System.out.printf(
                        "%,d clients have each run a transaction, on %d connections to MySQL%n",
                        clientCount, stage.shardgateConnections());
                System.out.print(stage.peakMemory());
                System.out.print(stage.idleLoad(Duration.ofSeconds(seconds)));
            } catch (SQLException e) {
                throw new IllegalStateException(e.getMessage(), e);
            }
            System.out.printf("Shardgate serves %.2f s after its start%n", stage.startSeconds());
        }
    }

    private static void useEach(List<Client> clients) {
        try (ExecutorService threads = Executors.newFixedThreadPool(BUSY_AT_ONCE)) {
            clients.stream()
                    .map(client -> CompletableFuture.runAsync(() -> use(client), threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    private static void use(Client client) {
        try {
            client.execute("BEGIN");
            long rows = client.run(
                    "SELECT c FROM sbtest1 WHERE id = ?",
                    ThreadLocalRandom.current().nextInt(ROWS) + 1);
            client.execute("COMMIT");
            if (rows != 1) {
                throw new SQLException(rows + " rows in place of 1");
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }
}
