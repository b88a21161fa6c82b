package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.Polling;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Threads that repeat their tasks until closed. Closing throws the first failure. */
final class Workers implements AutoCloseable {
    private final List<CompletableFuture<Void>> running = new ArrayList<>();
    private volatile boolean stopped;

    /** Each thread has a seed of its own. */
    void repeat(int threads, Consumer<Random> task) {
        for (int thread = 0; thread < threads; thread++) {
            Random random = new Random(running.size());
            running.add(CompletableFuture.runAsync(
                    () -> {
                        while (!stopped) {
                            task.accept(random);
                        }
                    },
                    work -> new Thread(work).start()));
        }
    }

    /** Waits until the condition holds, or a task has failed. */
    void runUntil(BooleanSupplier condition) {
        assertThat(Polling.until(
                        () -> condition.getAsBoolean() || running.stream().anyMatch(CompletableFuture::isDone),
                        Duration.ofMinutes(3)))
                .as("the work goes on")
                .isTrue();
    }

    @Override
    public void close() {
        stopped = true;
        running.forEach(CompletableFuture::join);
    }
}
