package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Clients that move money between customers until closed, so that the total never changes. */
final class Transfers implements AutoCloseable {
    private static final Set<Integer> RETRYABLE = Set.of(1213, 1412);

    private final AtomicInteger committed = new AtomicInteger();
    private final List<CompletableFuture<Void>> clients;
    private volatile boolean running = true;

    Transfers(Endpoint proxy, int customers) {
        clients = IntStream.range(0, 2)
                .mapToObj(seed -> CompletableFuture.runAsync(
                        () -> transfer(proxy, customers, new Random(seed)), Thread::startVirtualThread))
                .toList();
        awaitMore();
    }

    void awaitMore() {
        int wanted = committed.get() + 10;
        assertThat(Polling.until(
                        () -> committed.get() >= wanted || clients.stream().anyMatch(CompletableFuture::isDone),
                        Duration.ofSeconds(60)))
                .isTrue();
    }

    private void transfer(Endpoint proxy, int customers, Random random) {
        try (Connection connection = proxy.connect("shop");
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            while (running) {
                try {
                    statement.execute("UPDATE customers SET balance = balance - 1 WHERE id = "
                            + (1 + random.nextInt(customers / 2)));
                    statement.execute("UPDATE customers SET balance = balance + 1 WHERE id = "
                            + (customers - random.nextInt(customers / 2)));
                    connection.commit();
                    committed.incrementAndGet();
                } catch (SQLException e) {
                    if (!RETRYABLE.contains(e.getErrorCode())) {
                        throw e;
                    }
                    connection.rollback();
                }
            }
        } catch (SQLException e) {
            throw new AssertionError("A transfer failed", e);
        }
    }

    @Override
    public void close() {
        running = false;
        clients.forEach(CompletableFuture::join);
    }
}
