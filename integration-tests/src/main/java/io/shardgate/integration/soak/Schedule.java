package io.shardgate.integration.soak;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Repeats jobs, each on a thread of its own, until the time is up or something has gone wrong. Closing waits. */
final class Schedule implements AutoCloseable {
    private static final long NAP_NANOS = Duration.ofSeconds(1).toNanos();

    private final long endNanos;
    private final Tally tally;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Schedule(Duration length, Tally tally) {
        this.endNanos = System.nanoTime() + length.toNanos();
        this.tally = tally;
    }

    /** A job that overruns starts again at once, and makes up for no missed turn. */
    void every(Duration interval, Runnable job) {
        threads.execute(() -> {
            try {
                long due = System.nanoTime() + interval.toNanos();
                while (awaitTurn(due)) {
                    due = System.nanoTime() + interval.toNanos();
                    job.run();
                }
            } catch (RuntimeException e) {
                tally.violated(e.toString());
            }
        });
    }

    private boolean awaitTurn(long due) {
        while (System.nanoTime() - endNanos < 0 && tally.isClean()) {
            long left = due - System.nanoTime();
            if (left <= 0) {
                return true;
            }
            LockSupport.parkNanos(Math.min(left, NAP_NANOS));
        }
        return false;
    }

    @Override
    public void close() {
        threads.close();
    }
}
