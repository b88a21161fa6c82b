package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.mysql.protocol.Row;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A row of a working copy, in exact values.
 *
 * @param cells the row's number, then its {@link RowFormat#columns}, then what {@link RowFormat#keys} reads
 */
record RowImage(byte[] @Nullable [] cells) {
    /** A row number has the index of the row's shard in its high bits, and a sequence number in these low bits. */
    static final int SEQUENCE_BITS = 40;

    /** -1 for a row that the statement added. */
    long number() {
        return cells[0] == null ? -1 : Long.parseLong(Row.ascii(cells[0]));
    }

    byte @Nullable [] column(int index) {
        return cells[index + 1];
    }

    long size() {
        return Arrays.stream(cells)
                .mapToLong(cell -> cell == null ? 0 : cell.length)
                .sum();
    }

    boolean differsFrom(RowImage other) {
        return !Arrays.deepEquals(cells, other.cells);
    }
}
