package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.routing.plan.WritePlan;
import java.util.concurrent.atomic.LongAdder;

/**
 * Handles an ON DUPLICATE KEY UPDATE that assigns to a unique key. The new value may belong to a row that is not in the
 * working copy. Usually the write-back then fails with MySQL's error. Where that would be wrong, the next attempt
 * copies the whole table. One instance serves all the attempts of a statement.
 */
final class ComputedKeys {
    private final WriteContext write;
    private final WritePlan.OnWorkingCopies plan;
    private boolean needsAllRows;

    ComputedKeys(WriteContext write, WritePlan.OnWorkingCopies plan) {
        this.write = write;
        this.plan = plan;
    }

    boolean needsAllRows() {
        return needsAllRows;
    }

    /** Under IGNORE, MySQL would skip the conflicting update rather than fail, which needs the conflicting row. */
    void keyWasTaken() {
        needsAllRows |= plan.computesKeys() && plan.ignores();
    }

    /** Retries if a row was updated twice: its intermediate values are not written back, so would go unchecked. */
    void requireOneWriteOfEachRow(Difference difference, OkPacket end) {
        if (!plan.computesKeys() || needsAllRows) {
            return;
        }
        LongAdder added = new LongAdder();
        LongAdder changed = new LongAdder();
        difference.inBatches(pairs -> pairs.forEach(pair -> (pair.before() == null ? added : changed).increment()));
        // An insert counts as one affected row and an update as two. With CLIENT_FOUND_ROWS, a no-op counts as one.
        boolean countsFound = write.context().session().client().has(Capability.FOUND_ROWS);
        long records = Math.max(1, ShardWrites.number(end, 0));
        long updates =
                countsFound && !plan.ignores() ? end.affectedRows() - records : (end.affectedRows() - added.sum()) / 2;
        if (updates > changed.sum()) {
            needsAllRows = true;
            throw new WriteContext.Yielded(() -> {});
        }
    }
}
