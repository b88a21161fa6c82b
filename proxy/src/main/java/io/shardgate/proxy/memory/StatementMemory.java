package io.shardgate.proxy.memory;

import io.shardgate.routing.lexer.MemoryMeter;

/** Adds up what a session's running statement takes. An ordinary statement touches nothing that is shared. */
public final class StatementMemory implements MemoryMeter, AutoCloseable {
    private static final long STEP_BYTES = 64 << 10;

    private final Reservation reservation = new Reservation(HeapShare.STATEMENTS, "this statement");
    private long expected;

    @Override
    public void expect(long bytes) {
        long total = Math.max(0, expected + bytes);
        if (total / STEP_BYTES != expected / STEP_BYTES) {
            reservation.resize(total / STEP_BYTES * STEP_BYTES);
        }
        expected = total;
    }

    public void statementEnded() {
        expect(-expected);
    }

    @Override
    public void close() {
        reservation.close();
    }
}
