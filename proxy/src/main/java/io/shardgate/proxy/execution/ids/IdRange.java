package io.shardgate.proxy.execution.ids;

import io.shardgate.routing.semantics.binding.StoredTable;
import java.math.BigInteger;

/** The ids reserved for one statement. It reserves all that it may need, and afterwards gives back the unused ones. */
public abstract class IdRange {
    private final BigInteger start;
    private final BigInteger end;
    private final Stride stride;
    private final Stride earlier;

    /** @param earlier the stride of the last statement that generated ids */
    IdRange(BigInteger start, BigInteger end, Stride stride, Stride earlier) {
        this.earlier = earlier;
        this.start = start;
        this.end = end;
        this.stride = stride;
    }

    /** The id of the row at this index, in a statement whose rows all generate their ids. */
    public BigInteger get(int index) {
        return stride.plus(stride.first(start), index);
    }

    /** InnoDB's counter before the statement, not capped at the column's largest id. */
    public BigInteger start() {
        return start;
    }

    /** Whether InnoDB's counter may jump to the largest id. */
    public boolean nearsTop(StoredTable table) {
        return stride.nearsTop(end, 1, IdLimits.of(table));
    }

    public boolean contains(BigInteger id) {
        return start.compareTo(id) <= 0 && id.compareTo(end) < 0;
    }

    /** {@code rows} is 0 for a bulk insert, whose row count MySQL doesn't know in advance. */
    public Intervals intervals(StoredTable table, long rows) {
        return new Intervals(table, start, stride, earlier, rows);
    }

    /** The lowest free id, given InnoDB's counter after the statement, which is one increment past a generated id. */
    public BigInteger freeAt(StoredTable table, BigInteger counter) {
        if (counter.compareTo(start) <= 0) {
            return BigInteger.ZERO;
        }
        boolean stepped = stride.first(counter).equals(counter) && counter.compareTo(IdLimits.of(table)) < 0;
        return stepped ? stride.plus(counter, -1).add(BigInteger.ONE) : counter;
    }

    /**
     * Whether a row on another shard may have one of these ids, so that they need a uniqueness probe. Call after the
     * rows are written and before the commit. May block.
     */
    public abstract boolean mayCollide();

    /** Raises the counter past explicit ids that the statement has written, as {@link Ids#reserve} does. */
    public abstract void noteWritten(ExplicitIds ids);

    /** Never blocks. Gives back the ids from {@code free} on, unless another statement has reserved ids since. */
    public abstract void settle(BigInteger free);
}
