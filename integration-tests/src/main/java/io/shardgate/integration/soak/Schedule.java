package io.shardgate.integration.soak;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Repeats jobs, each on a thread of its own, while a condition holds and no job has thrown. Closing waits. */
final class Schedule implements AutoCloseable {
    private static final long NAP_NANOS = Duration.ofSeconds(1).toNanos();

    private final BooleanSupplier goesOn;
    private final Tally tally;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile boolean over;

    Schedule(BooleanSupplier goesOn, Tally tally) {
        this.goesOn = goesOn;
        this.tally = tally;
    }

    /** A job that overruns starts again at once, and makes up for no missed turn. */
    void every(Duration interval, Runnable job) {
        repeat(interval, false, job);
    }

    /** Leaves the gap between the end of one turn and the start of the next. */
    void after(Duration gap, Runnable job) {
        repeat(gap, true, job);
    }

    private void repeat(Duration wait, boolean fromEnd, Runnable job) {
        threads.execute(() -> {
            try {
                long since = System.nanoTime();
                while (awaitTurn(since + wait.toNanos())) {
                    long start = System.nanoTime();
                    job.run();
                    since = fromEnd ? System.nanoTime() : start;
                }
            } catch (RuntimeException e) {
                tally.violated(e.toString());
                over = true;
            }
        });
    }

    private boolean awaitTurn(long due) {
        while (!over && goesOn.getAsBoolean()) {
            long left = due - System.nanoTime();
            if (left <= 0) {
                return true;
            }
            LockSupport.parkNanos(Math.min(left, NAP_NANOS));
        }
        over = true;
        return false;
    }

    @Override
    public void close() {
        threads.close();
    }
}
