package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** FLOAT and DOUBLE. The key is the shortest decimal; for a FLOAT, the six digits MySQL prints. */
record FloatingColumn(boolean single, boolean fixedDecimals, boolean unsigned, String family) implements KeyColumn {
    private static final MathContext FLOAT_DIGITS = new MathContext(6, RoundingMode.HALF_EVEN);
    private static final Pattern PRINTED = Pattern.compile("0*(-?\\d+(?:\\.\\d+)?(?:e-?\\d+)?)");

    FloatingColumn(ColumnType type) {
        this(type.dataType().equals("float"), type.definition().contains("("), type.unsigned(), type.definition());
    }

    /** Null for FLOAT(M,D) and DOUBLE(M,D), which MySQL rounds on storing and compares within a tolerance. */
    @Override
    public @Nullable Key compared(Value value) {
        BigDecimal number = fixedDecimals || value instanceof Value.Bits ? null : Numbers.of(value);
        return number == null || (unsigned && number.signum() < 0) ? null : keyOf(number.doubleValue());
    }

    @Override
    public @Nullable Key stored(Value.Text value) {
        // The pattern skips leading zeros, which ZEROFILL puts even before the sign of a negative zero.
        Matcher printed = PRINTED.matcher(Charsets.asciiView(value));
        return printed.matches() ? keyOf(Double.parseDouble(printed.group(1))) : null;
    }

    @Override
    public Optional<String> advice() {
        return fixedDecimals
                ? Optional.of("MySQL compares it within a tolerance. Make the column a DECIMAL")
                : Optional.empty();
    }

    private @Nullable Key keyOf(double number) {
        double held = single ? (float) number : number;
        if (!Double.isFinite(held)) {
            return null;
        }
        return Numbers.keyOf(
                Numbers.shortest(single ? new BigDecimal(held).round(FLOAT_DIGITS) : BigDecimal.valueOf(held)));
    }
}
