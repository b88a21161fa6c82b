package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.routing.plan.WritePlan;
import java.util.concurrent.atomic.LongAdder;

/**
 * ON DUPLICATE KEY UPDATE can compute a unique value that is held by a row which the working copy lacks. Mostly writing
 * back then fails as MySQL would. Where it can't, the next try works on the whole table. It lasts for all tries.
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

    /** IGNORE would have skipped that one update. */
    void keyWasTaken() {
        needsAllRows |= plan.computesKeys() && plan.ignores();
    }

    /** Starts again if a row was written twice, as its values in between are never written back. */
    void requireOneWriteOfEachRow(Difference difference, OkPacket end) {
        if (!plan.computesKeys() || needsAllRows) {
            return;
        }
        LongAdder added = new LongAdder();
        LongAdder changed = new LongAdder();
        difference.inBatches(pairs -> pairs.forEach(pair -> (pair.before() == null ? added : changed).increment()));
        // An insert affects one row and an update two. One that changes nothing affects one if found rows count.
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
