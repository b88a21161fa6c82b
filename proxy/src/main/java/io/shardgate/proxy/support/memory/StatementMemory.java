package io.shardgate.proxy.support.memory;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.MemoryMeter;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Accounts for the running statement's memory in steps of 64 KB, so a small statement touches no shared counter. */
public final class StatementMemory implements MemoryMeter, AutoCloseable {
    private static final long STEP_BYTES = 64 << 10;

    /** Reserved at admission for planning and sending, so that an admitted statement isn't refused a little later. */
    private static final long SPARE_BYTES = 256 << 10;

    private static final Duration MAX_WAIT = Duration.ofSeconds(10);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(20);

    /** Held by the first statement in the queue for memory. Fair, so that later statements can't starve a waiter. */
    private static final ReentrantLock TURN = new ReentrantLock(true);

    /** The large statements that are running. If there are none, waiting can't free any memory. */
    private static final Set<StatementMemory> RUNNING = ConcurrentHashMap.newKeySet();

    private final Reservation reservation = new Reservation(HeapShare.STATEMENTS, "this statement");
    private long expected;
    private long spare;
    private boolean admitted;

    /**
     * Runs the first step of a statement whose text and values total {@code bytes}. While other statements hold the
     * memory, releases its own and retries the step, so that waiting statements can't deadlock.
     */
    public <T> T admit(long bytes, Supplier<T> step) {
        if (bytes < STEP_BYTES) {
            return step.get();
        }
        if (!TURN.isLocked()) {
            try {
                return attempt(step);
            } catch (HeapInUse byOthers) {
                statementEnded();
            }
        }
        try {
            return inTurn(step);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ErrorCode.QUERY_INTERRUPTED.error();
        }
    }

    private <T> T inTurn(Supplier<T> step) throws InterruptedException {
        long deadlineNanos = System.nanoTime() + MAX_WAIT.toNanos();
        if (!TURN.tryLock(MAX_WAIT.toNanos(), TimeUnit.NANOSECONDS)) {
            return attempt(step);
        }
        try {
            while (!RUNNING.isEmpty() && System.nanoTime() - deadlineNanos < 0) {
                try {
                    return attempt(step);
                } catch (HeapInUse byOthers) {
                    statementEnded();
                    Thread.sleep(RETRY_INTERVAL);
                }
            }
            return attempt(step);
        } finally {
            TURN.unlock();
        }
    }

    private <T> T attempt(Supplier<T> step) {
        admitted = true;
        RUNNING.add(this);
        T result = step.get();
        expect(SPARE_BYTES);
        spare = SPARE_BYTES;
        return result;
    }

    @Override
    public void expect(long bytes) {
        long fromSpare = Math.clamp(bytes, 0, spare);
        long total = Math.max(0, expected + bytes - fromSpare);
        if (total / STEP_BYTES != expected / STEP_BYTES) {
            reservation.resize(total / STEP_BYTES * STEP_BYTES);
        }
        spare -= fromSpare;
        expected = total;
    }

    public void statementEnded() {
        spare = 0;
        expect(-expected);
        if (admitted) {
            admitted = false;
            RUNNING.remove(this);
        }
    }

    @Override
    public void close() {
        statementEnded();
        reservation.close();
    }
}
