package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.protocol.Row;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Combination;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges shards' sorted rows by their hidden sort keys, holding one row of each shard at a time. */
final class OrderedMerge implements RowSource {

    private final ShardRows shards;
    private final List<Combination.SortKey> keys;
    private final int visible;

    /**
     * Under a PAD SPACE collation, MySQL sorts by no more bytes of weights than max_sort_length, rounded up to even.
     */
    private final int sortedWeightBytes;

    private final PriorityQueue<Head> heads;
    private @Nullable Head taken;

    private record Head(int shard, byte[] row, byte[] @Nullable [] cells) {}

    OrderedMerge(ShardRows shards, Combination.Merge merge, int maxSortLength) {
        this.sortedWeightBytes = maxSortLength + maxSortLength % 2;
        this.shards = shards;
        this.keys = merge.keys();
        this.visible = shards.columns().size() - merge.hiddenColumns();
        Comparator<Head> byKeys = this::compare;
        this.heads = new PriorityQueue<>(shards.shardCount(), byKeys.thenComparingInt(Head::shard));
        for (int shard = 0; shard < shards.shardCount(); shard++) {
            advance(shard, null);
        }
    }

    @Override
    public byte @Nullable [] next() {
        if (taken != null) {
            advance(taken.shard(), taken);
        }
        taken = heads.poll();
        return taken == null ? null : Row.keepFirst(visible, taken.row(), shards.columns(), shards.binary());
    }

    private void advance(int shard, @Nullable Head previous) {
        byte[] row = shards.next(shard);
        if (row != null) {
            Head head = new Head(shard, row, Row.cells(row, shards.columns(), shards.binary()));
            if (previous != null && compare(previous, head) > 0) {
                throw ErrorCode.UNSUPPORTED.error(
                        "merging an order that the sort keys of shard " + shards.shard(shard) + " don't explain");
            }
            heads.add(head);
        }
    }

    private int compare(Head left, Head right) {
        int column = visible;
        for (int index = 0; index < keys.size(); index++) {
            Combination.SortKey key = keys.get(index);
            int order = compare(key.form(), left.cells(), right.cells(), column);
            if (order != 0) {
                return key.descending() ? -order : order;
            }
            column += key.form().columns();
        }
        return 0;
    }

    private int compare(Combination.Form form, byte[] @Nullable [] left, byte[] @Nullable [] right, int column) {
        byte[] one = left[column];
        byte[] other = right[column];
        if (one == null || other == null) {
            return Boolean.compare(one != null, other != null);
        }
        return switch (form) {
            case EXACT -> compareDigits(one, other);
            // Adding zero makes -0 equal to 0.
            case APPROXIMATE -> Double.compare(parse(one) + 0.0, parse(other) + 0.0);
            case WEIGHTS -> Arrays.compareUnsigned(one, other);
            case PADDED_WEIGHTS -> {
                byte[] padding = left[column + 1];
                yield padding == null || padding.length == 0
                        ? Arrays.compareUnsigned(one, other)
                        : comparePadded(one, other, padding);
            }
        };
    }

    /** The values of one column all have the same scale, so of two with one sign the longer is further from zero. */
    private static int compareDigits(byte[] one, byte[] other) {
        boolean negative = one[0] == '-';
        if (negative != (other[0] == '-') || fractionLength(one) != fractionLength(other)) {
            return new BigDecimal(new String(one, US_ASCII)).compareTo(new BigDecimal(new String(other, US_ASCII)));
        }
        int magnitude = one.length != other.length ? one.length - other.length : Arrays.compare(one, other);
        return negative ? -magnitude : magnitude;
    }

    private static int fractionLength(byte[] digits) {
        int index = digits.length - 1;
        while (index >= 0 && digits[index] != '.') {
            index--;
        }
        return index < 0 ? 0 : digits.length - index;
    }

    private static double parse(byte[] digits) {
        return Double.parseDouble(new String(digits, US_ASCII));
    }

    private int comparePadded(byte[] one, byte[] other, byte[] padding) {
        int length = Math.min(sortedWeightBytes, Math.max(one.length, other.length));
        for (int index = 0; index < length; index++) {
            byte pad = padding[index % padding.length];
            int order = Byte.compareUnsigned(
                    index < one.length ? one[index] : pad, index < other.length ? other[index] : pad);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }
}
