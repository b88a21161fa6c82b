package io.shardgate.proxy.support.memory;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.MemoryMeter;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Adds up what a session's running statement takes. An ordinary statement touches nothing that is shared. */
public final class StatementMemory implements MemoryMeter, AutoCloseable {
    private static final long STEP_BYTES = 64 << 10;

    /** For planning and sending a statement that was admitted, so that it isn't then refused for want of a little. */
    private static final long SPARE_BYTES = 256 << 10;

    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(20);

    /** Held by the first of the statements that wait for memory. Fair, or later ones could starve it. */
    private static final ReentrantLock TURN = new ReentrantLock(true);

    /** The long statements that are running. Without any, there is nothing to wait for. */
    private static final Set<StatementMemory> RUNNING = ConcurrentHashMap.newKeySet();

    private final Reservation reservation = new Reservation(HeapShare.STATEMENTS, "this statement");
    private long expected;
    private long spare;
    private boolean admitted;

    /**
     * Does the first step of a statement with so many bytes of text and values. While other statements have the memory,
     * it gives back what it took and repeats the step, so those that wait can't block each other.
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
        long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
        if (!TURN.tryLock(PATIENCE.toNanos(), TimeUnit.NANOSECONDS)) {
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
