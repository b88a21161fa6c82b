package io.shardgate.proxy.ids;

import io.shardgate.routing.binding.StoredTable;
import java.math.BigInteger;

/** The ids that one statement has to itself. It takes all that it may need, and afterwards says where it stopped. */
public abstract class IdRange {
    private final BigInteger start;
    private final BigInteger end;
    private final Stride stride;

    IdRange(BigInteger start, BigInteger end, Stride stride) {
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

    public boolean contains(BigInteger id) {
        return start.compareTo(id) <= 0 && id.compareTo(end) < 0;
    }

    /** For a statement of so many rows, or of 0 if MySQL couldn't count them beforehand. */
    public Intervals intervals(StoredTable table, long rows) {
        return new Intervals(table, start, stride, rows);
    }

    /** The lowest free id, given InnoDB's counter after the statement, which is a whole step beyond the last id. */
    public BigInteger freeAt(BigInteger counter) {
        return stride.plus(counter, -1).add(BigInteger.ONE);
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
