package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Integers and DECIMAL. A vindex function that reads numbers gets the number. Any other gets the text that MySQL
 * prints, with the column's scale and without ZEROFILL padding.
 */
record ExactColumn(BigDecimal minimum, BigDecimal maximum, int scale, boolean integer, boolean readAsNumber)
        implements KeyColumn {
    private static final BigDecimal DOUBLE_INTEGER_LIMIT = BigDecimal.valueOf(1L << 53);
    private static final int DOUBLE_DIGITS = 15;

    static ExactColumn ofInteger(int bits, boolean unsigned, boolean readAsNumber) {
        BigDecimal limit = BigDecimal.TWO.pow(unsigned ? bits : bits - 1);
        return new ExactColumn(
                unsigned ? BigDecimal.ZERO : limit.negate(), limit.subtract(BigDecimal.ONE), 0, true, readAsNumber);
    }

    static ExactColumn ofDecimal(ColumnType type, boolean readAsNumber) {
        BigDecimal maximum =
                new BigDecimal(BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE), type.scale());
        BigDecimal minimum = type.unsigned() ? BigDecimal.ZERO.setScale(type.scale()) : maximum.negate();
        return new ExactColumn(minimum, maximum, type.scale(), false, readAsNumber);
    }

    @Override
    public @Nullable Key compared(Value value) {
        BigDecimal number = comparable(value);
        if (number == null) {
            return null;
        }
        // For a value that the column can't hold, MySQL either matches no row or rounds it for an index lookup.
        BigDecimal held = number.setScale(scale, RoundingMode.DOWN);
        return held.compareTo(number) == 0 && held.compareTo(clamp(held)) == 0 ? keyOf(held) : null;
    }

    /** The number; null if MySQL would compare it as a double, to which several column values could be equal. */
    private @Nullable BigDecimal comparable(Value value) {
        BigDecimal number = Numbers.of(value);
        return number != null && (value instanceof Value.Exact || survivesDouble(number)) ? number : null;
    }

    private boolean survivesDouble(BigDecimal number) {
        return scale == 0
                ? number.abs().compareTo(DOUBLE_INTEGER_LIMIT) < 0
                : number.setScale(scale, RoundingMode.UP).precision() <= DOUBLE_DIGITS;
    }

    @Override
    public boolean comparesAlike(List<Value> values) {
        // A single string or double in the list makes MySQL compare all the items as doubles.
        boolean exact = values.stream().allMatch(value -> value instanceof Value.Exact || value instanceof Value.Null);
        return exact
                || values.stream()
                        .filter(value -> !(value instanceof Value.Null))
                        .map(Numbers::of)
                        .allMatch(number -> number != null && survivesDouble(number));
    }

    @Override
    public @Nullable Key inserted(Value value) {
        BigDecimal number = Numbers.of(value);
        // Of strings and doubles with over 15 digits, only plain integers are sure to be converted exactly.
        if (number == null
                || (number.scale() != 0 && !(value instanceof Value.Exact) && number.precision() > DOUBLE_DIGITS)) {
            return null;
        }
        boolean fromDouble = value instanceof Value.Approximate;
        if ((fromDouble || value instanceof Value.Bits) && !survivesDouble(number)) {
            return null;
        }
        return keyOf(
                clamp(number.setScale(scale, fromDouble && integer ? RoundingMode.HALF_EVEN : RoundingMode.HALF_UP)));
    }

    @Override
    public @Nullable Key stored(Value.Text value) {
        BigDecimal number = Numbers.of(value);
        return number == null ? null : keyOf(number.setScale(scale, RoundingMode.HALF_UP));
    }

    @Override
    public boolean ordered() {
        return readAsNumber;
    }

    @Override
    public @Nullable Key bound(Value value, RoundingMode direction) {
        BigDecimal number = comparable(value);
        return number == null ? null : keyOf(clamp(number.setScale(scale, direction)));
    }

    @Override
    public @Nullable Key below(Value value) {
        BigDecimal number = comparable(value);
        return number == null
                ? null
                : keyOf(clamp(
                        number.setScale(scale, RoundingMode.CEILING).subtract(BigDecimal.ONE.movePointLeft(scale))));
    }

    @Override
    public String family() {
        return readAsNumber ? "number" : "number with scale " + scale;
    }

    private BigDecimal clamp(BigDecimal number) {
        return number.max(minimum).min(maximum);
    }

    private Key keyOf(BigDecimal held) {
        return Numbers.keyOf(readAsNumber ? Numbers.shortest(held) : held);
    }
}
