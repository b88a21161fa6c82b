package io.shardgate.proxy.execution.ids;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.semantics.binding.StoredTable;
import java.math.BigInteger;

/**
 * Numbers one statement's rows as MySQL's handler::update_auto_increment does. An interval of ids is reserved at the
 * first row that needs one, and again when it is used up or an explicit id has passed it. Its unused ids are lost.
 */
public final class Intervals {
    private static final int LARGEST_INTERVAL = 65_535;

    private final StoredTable table;
    private final Stride stride;
    private final Stride earlier;
    private final long rows;
    private final BigInteger largest;
    private final BigInteger start;
    private BigInteger free = BigInteger.ZERO;
    private BigInteger next = BigInteger.ZERO;
    private BigInteger intervalEnd = BigInteger.ZERO;
    private int intervals;
    private long rowsLeft;
    private long row;

    Intervals(StoredTable table, BigInteger start, Stride stride, Stride earlier, long rows) {
        this.earlier = earlier;
        this.table = table;
        this.stride = stride;
        this.rows = rows;
        this.largest = IdLimits.of(table);
        this.start = start;
    }

    /** The lowest id that the rows so far leave free, or 0 if they leave the counter alone. */
    public BigInteger free() {
        return free;
    }

    /** Accounts for a row with an explicit id. */
    public void pass(BigInteger id) {
        if (id.compareTo(free) >= 0 && (intervals > 0 ? stride : earlier).nearsTop(id, 1, largest)) {
            free = largest;
        }
        free = free.max(id.add(BigInteger.ONE));
        if (intervals > 0 && id.compareTo(next) >= 0) {
            next = stride.first(id.add(BigInteger.ONE));
        }
        endRow();
    }

    public BigInteger generate() {
        if (next.compareTo(largest) > 0) {
            throw IdLimits.exhausted(table, start);
        }
        if (next.compareTo(intervalEnd) >= 0) {
            reserve();
        }
        BigInteger id = next;
        // MySQL keeps the very last 64-bit value to mean failure.
        if (id.add(BigInteger.ONE).bitLength() > Long.SIZE) {
            throw ErrorCode.IDS_EXHAUSTED.error();
        }
        if (id.compareTo(largest) > 0) {
            throw IdLimits.outOfRange(table, row + 1);
        }
        next = stride.plus(id, 1);
        free = free.max(id.add(BigInteger.ONE));
        endRow();
        return id;
    }

    private void reserve() {
        if (rowsLeft == 0) {
            rowsLeft = rows > 0 && intervals == 0 ? rows : Math.min(1L << Math.min(intervals, 16), LARGEST_INTERVAL);
        }
        // InnoDB's counter stops at the largest id, which it then hands out again.
        BigInteger from = intervals == 0 ? start.max(earlier.first(free)).min(largest) : next;
        next = stride.first(from);
        intervalEnd = stride.plus(next, rowsLeft);
        // InnoDB counts the interval from the last multiple of the increment that its counter has reached.
        boolean betweenSteps = !next.equals(from) && from.compareTo(BigInteger.valueOf(stride.offset())) > 0;
        free = free.max(stride.plus(intervalEnd, betweenSteps ? -2 : -1).add(BigInteger.ONE));
        free = stride.nearsTop(from, rowsLeft, largest) ? free.max(largest) : free;
        intervals++;
    }

    private void endRow() {
        rowsLeft = Math.max(0, rowsLeft - 1);
        row++;
    }
}
