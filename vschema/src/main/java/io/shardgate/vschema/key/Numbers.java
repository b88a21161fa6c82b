package io.shardgate.vschema.key;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.vschema.vindex.Key;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts values to numbers, but only where MySQL would do so without a warning. */
final class Numbers {
    // The limits keep arithmetic cheap, and the number within what MySQL's decimals hold.
    private static final int MAXIMUM_DIGITS = 65;
    private static final int MAXIMUM_SCALE = 30;
    private static final Pattern NUMBER =
            Pattern.compile(" *+([-+]?(?:\\d{1,65}(?:\\.\\d{0,30})?|\\.\\d{1,30})(?:[eE][-+]?\\d{1,2})?) *+");

    private Numbers() {}

    static @Nullable BigDecimal of(Value value) {
        BigDecimal number = switch (value) {
            case Value.Exact exact -> exact.number();
            case Value.Approximate approximate
            when Double.isFinite(approximate.number()) -> BigDecimal.valueOf(approximate.number());
            case Value.Bits bits
            when bits.bytes().length > 0 && bits.bytes().length <= Long.BYTES ->
                new BigDecimal(new BigInteger(1, bits.bytes()));
            case Value.Text text -> parse(text);
            default -> null;
        };
        if (number == null || number.scale() > MAXIMUM_SCALE) {
            return null;
        }
        return (long) number.precision() - Math.min(number.scale(), 0) <= MAXIMUM_DIGITS ? number : null;
    }

    private static @Nullable BigDecimal parse(Value.Text text) {
        String written = Charsets.asciiView(text);
        if (isShortInteger(written)) {
            return BigDecimal.valueOf(Long.parseLong(written));
        }
        Matcher matcher = NUMBER.matcher(written);
        return matcher.matches() ? new BigDecimal(matcher.group(1)) : null;
    }

    /** A fast path for plain integers, because the regular expression would dominate the cost of LOAD DATA. */
    private static boolean isShortInteger(String text) {
        for (int index = 0; index < text.length(); index++) {
            if (text.charAt(index) < '0' || text.charAt(index) > '9') {
                return false;
            }
        }
        return !text.isEmpty() && text.length() < 19;
    }

    /** A {@link Key.Whole} for an integer that fits 64 bits, and otherwise the number's digits. */
    static Key keyOf(BigDecimal number) {
        if (number.scale() == 0) {
            boolean negative = number.signum() < 0;
            if (number.precision() < 19
                    || number.unscaledValue().bitLength() <= (negative ? Long.SIZE - 1 : Long.SIZE)) {
                return new Key.Whole(number.longValue(), negative);
            }
        }
        return new Key.Bytes(number.toPlainString().getBytes(US_ASCII));
    }

    /** The number with no zeros at the end of its fraction. */
    static BigDecimal shortest(BigDecimal number) {
        BigDecimal stripped = number.scale() > 0 ? number.stripTrailingZeros() : number;
        return stripped.scale() < 0 ? stripped.setScale(0) : stripped;
    }

    /** The digits that a string column stores for an integer or decimal literal. */
    static Value asText(Value value) {
        return value instanceof Value.Exact exact && exact.number().scale() >= 0 && of(value) != null
                ? new Value.Text(exact.number().toPlainString().getBytes(US_ASCII), "ascii")
                : value;
    }
}
