package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.routing.plan.Combination;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Compares rows by the sort keys that MySQL has computed into hidden columns. */
final class KeyOrder {
    /** For keys that MySQL sorts by their whole length. */
    static final KeyOrder WHOLE = new KeyOrder(Integer.MAX_VALUE - 1);

    /** Under a PAD SPACE collation, MySQL sorts by no more bytes of weights than max_sort_length, rounded up to even. */
    private final int sortedWeightBytes;

    KeyOrder(int maxSortLength) {
        sortedWeightBytes = maxSortLength + maxSortLength % 2;
    }

    /** The keys' hidden columns follow each other from {@code firstColumn}. */
    int compare(List<Combination.SortKey> keys, byte[] @Nullable [] left, byte[] @Nullable [] right, int firstColumn) {
        int column = firstColumn;
        for (int index = 0; index < keys.size(); index++) {
            Combination.SortKey key = keys.get(index);
            int order = compare(key.form(), left, right, column);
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

    /**
     * A column's values all have one scale, so of two values with the same sign the longer has the greater magnitude.
     */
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
