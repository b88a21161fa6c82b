package io.shardgate.proxy.support.time;

import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs its owner's background work until the owner closes it. Each task has a virtual thread, named after the task, so
 * a task that hangs delays no other. A task's future completes normally when the task has ended, for whatever reason.
 */
public final class Scheduler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

    private final Clock clock;
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    public Scheduler(Clock clock) {
        this.clock = clock;
    }

    public Clock clock() {
        return clock;
    }

    public CompletableFuture<Void> run(String name, Runnable task) {
        return after(name, Duration.ZERO, task);
    }

    public CompletableFuture<Void> after(String name, Duration delay, Runnable task) {
        return start(name, () -> {
            clock.sleep(delay);
            task.run();
        });
    }

    /** Runs the task for all items at once. Returns when all have ended, or at the limit, which stops none of them. */
    public <T> void runForEach(String name, Collection<T> items, Duration limit, Consumer<T> task) {
        CompletableFuture<Void> all = CompletableFuture.allOf(
                items.stream().map(item -> run(name, () -> task.accept(item))).toArray(CompletableFuture<?>[]::new));
        try (Scheduler timer = new Scheduler(clock)) {
            CompletableFuture.anyOf(all, timer.after(name, limit, () -> {})).join();
        }
    }

    /** The pause comes before each run, so runs never overlap. */
    public CompletableFuture<Void> repeat(String name, Duration pause, Runnable task) {
        return repeatWhile(name, () -> pause, () -> {
            task.run();
            return true;
        });
    }

    /** Repeats until the task returns false. A task that throws runs again, and is logged once until it succeeds. */
    public CompletableFuture<Void> repeatWhile(String name, Supplier<Duration> pause, BooleanSupplier task) {
        return start(name, () -> {
            boolean again = true;
            boolean failing = false;
            while (again && !isClosed()) {
                clock.sleep(pause.get());
                try {
                    again = task.getAsBoolean();
                    failing = false;
                } catch (RuntimeException | Error e) {
                    if (!failing) {
                        report(name, e);
                    }
                    failing = true;
                }
            }
        });
    }

    public boolean isClosed() {
        return threads.isShutdown();
    }

    /** Interrupts the tasks without waiting for them. Tasks that are scheduled later never run. */
    @Override
    public void close() {
        threads.shutdownNow();
    }

    private interface Interruptible {
        void run() throws InterruptedException;
    }

    private CompletableFuture<Void> start(String name, Interruptible body) {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        try {
            threads.execute(() -> {
                Thread.currentThread().setName(name);
                try {
                    body.run();
                } catch (InterruptedException | RuntimeException | Error e) {
                    report(name, e);
                } finally {
                    ended.complete(null);
                }
            });
        } catch (RejectedExecutionException closed) {
            ended.complete(null);
        }
        return ended;
    }

    private void report(String name, Throwable failure) {
        if (!isClosed()) {
            LOG.error("The background task '{}' failed", name, failure);
        }
    }
}
