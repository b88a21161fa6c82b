package io.shardgate.proxy.execution.ids;

import io.shardgate.routing.semantics.binding.StoredTable;
import java.math.BigInteger;

/** The ids that one statement has to itself. It takes all that it may need, and afterwards says where it stopped. */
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

    /** For rows that all generate their ids. */
    public BigInteger get(int index) {
        return stride.plus(stride.first(start), index);
    }

    /** What InnoDB's counter would be before the statement, were there no largest id. */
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

    /** For a statement of so many rows, or of 0 if MySQL couldn't count them beforehand. */
    public Intervals intervals(StoredTable table, long rows) {
        return new Intervals(table, start, stride, earlier, rows);
    }

    /** The lowest free id, given InnoDB's counter after the statement: a whole step beyond a generated id. */
    public BigInteger freeAt(StoredTable table, BigInteger counter) {
        if (counter.compareTo(start) <= 0) {
            return BigInteger.ZERO;
        }
        boolean stepped = stride.first(counter).equals(counter) && counter.compareTo(IdLimits.of(table)) < 0;
        return stepped ? stride.plus(counter, -1).add(BigInteger.ONE) : counter;
    }

    /**
     * Whether another row may have one of these ids, unseen by that row's own probe. To be asked after the rows are
     * written and before they are committed. May block.
     */
    public abstract boolean mayCollide();

    /** As {@link Ids#reserve} of no more than these, which the statement has written. */
    public abstract void noteWritten(ExplicitIds ids);

    /**
     * Never blocks. Lets the next statement go on from {@code free}, or from where this one began if that is higher. It
     * does nothing once another has come in between.
     */
    public abstract void settle(BigInteger free);
}
