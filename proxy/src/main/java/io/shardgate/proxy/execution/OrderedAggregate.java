package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Combination;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The final aggregation of the shards' partial groups. They arrive sorted, so one group is held at a time. */
final class OrderedAggregate implements RowSource {
    /** The greatest precision of a DECIMAL. */
    private static final int MOST_DIGITS = 65;
    /** MySQL computes a quotient to a multiple of this many decimal places, truncating, and then rounds it. */
    private static final int DIGITS_PER_WORD = 9;
    /** The default max_sort_length, which covers the weight strings of the longest keys that are aggregated here. */
    private static final int NEEDED_SORT_LENGTH = 1024;

    private final ShardRows shards;
    private final Combination.Fold fold;
    private final int visible;
    private final int afterKeys;
    private final OrderedMerge merge;
    private byte @Nullable [] @Nullable [] ahead;

    OrderedAggregate(ShardRows shards, Combination.Fold fold) {
        this.shards = shards;
        this.fold = fold;
        this.visible = fold.parts().size();
        this.afterKeys = visible + new Combination.Merge(fold.keys()).hiddenColumns();
        if (shards.columns().size() != visible + fold.hiddenColumns()) {
            throw ErrorCode.SCHEMA_CHANGED.error();
        }
        this.merge = new OrderedMerge(shards, fold.keys(), visible, KeyOrder.WHOLE);
        this.ahead = merge.nextCells();
    }

    /** The results' digits must be ASCII, and shards must sort keys by their whole length and without added padding. */
    static boolean canFoldFor(SessionState session) {
        return session.resultCharset().encode("0").length == 1
                && session.maxSortLength() >= NEEDED_SORT_LENGTH
                && !session.sqlMode().contains("PAD_CHAR_TO_FULL_LENGTH");
    }

    @Override
    public byte @Nullable [] next() {
        byte[] @Nullable [] group = ahead;
        if (group == null) {
            return null;
        }
        while ((ahead = merge.nextCells()) != null && KeyOrder.WHOLE.compare(fold.keys(), group, ahead, visible) == 0) {
            absorb(group, ahead);
        }
        return Row.of(Arrays.copyOf(group, visible), shards.columns(), shards.binary());
    }

    private void absorb(byte[] @Nullable [] group, byte[] @Nullable [] other) {
        int hidden = afterKeys;
        for (int column = 0; column < visible; column++) {
            Combination.Part part = fold.parts().get(column);
            if (other[column] != null && !(part instanceof Combination.Part.Same)) {
                if (group[column] == null
                        || (part instanceof Combination.Part.First(Combination.SortKey key)
                                && KeyOrder.WHOLE.compare(List.of(key), other, group, hidden) < 0)) {
                    group[column] = other[column];
                    System.arraycopy(other, hidden, group, hidden, part.hiddenColumns());
                } else if (part instanceof Combination.Part.Sum) {
                    add(group, other, column);
                } else if (part instanceof Combination.Part.Average) {
                    group[column] =
                            cell(average(add(group, other, hidden), add(group, other, hidden + 1), column), column);
                }
            }
            hidden += part.hiddenColumns();
        }
    }

    private BigDecimal add(byte[] @Nullable [] group, byte[] @Nullable [] other, int column) {
        BigDecimal total = number(group, column).add(number(other, column));
        if (total.precision() > MOST_DIGITS) {
            throw ErrorCode.UNSUPPORTED.error("a SUM of more than 65 digits across shards");
        }
        group[column] = cell(total, column);
        return total;
    }

    private BigDecimal average(BigDecimal sum, BigDecimal count, int column) {
        int places = shards.columns().get(column).decimals();
        // The scale stops at 30, which is no multiple of 9, so truncation doesn't affect the result at that limit.
        int computed = Math.ceilDiv(places, DIGITS_PER_WORD) * DIGITS_PER_WORD;
        return sum.divide(count, computed, RoundingMode.DOWN).setScale(places, RoundingMode.HALF_UP);
    }

    private BigDecimal number(byte[] @Nullable [] cells, int column) {
        byte[] cell = requireNonNull(cells[column]);
        return shards.binary()
                        && FieldType.isInteger(shards.columns().get(column).type())
                ? BigDecimal.valueOf(new PayloadReader(cell).integer(cell.length))
                : new BigDecimal(Row.ascii(cell));
    }

    private byte[] cell(BigDecimal number, int column) {
        byte[] digits = number.toPlainString().getBytes(US_ASCII);
        return shards.binary()
                ? Row.toBinary(digits, shards.columns().get(column).type())
                : digits;
    }
}
