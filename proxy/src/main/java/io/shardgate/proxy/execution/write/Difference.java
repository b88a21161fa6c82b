package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.RowBatch;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A working copy's rows before and after a statement. Both are sorted by row number, with new rows first. */
record Difference(RowImages before, RowImages after) {
    /** A row that was inserted, deleted or updated. */
    record Pair(@Nullable RowImage before, @Nullable RowImage after) {}

    void inBatches(Consumer<List<Pair>> consumer) {
        RowBatch<Pair> batch = new RowBatch<>(consumer);
        before.rewind();
        after.rewind();
        RowImage old = before.next();
        RowImage current = after.next();
        while (old != null || current != null) {
            if (current != null && current.number() < 0) {
                batch.add(new Pair(null, current), current.size());
                current = after.next();
            } else if (current == null || requireNonNull(old).number() < current.number()) {
                batch.add(new Pair(old, null), requireNonNull(old).size());
                old = before.next();
            } else {
                if (current.differsFrom(old)) {
                    batch.add(new Pair(old, current), old.size() + current.size());
                }
                old = before.next();
                current = after.next();
            }
        }
        batch.flush();
    }
}
