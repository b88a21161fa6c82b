package io.shardgate.vschema.key;

import java.math.BigDecimal;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A literal or a parameter, typed as MySQL types it. Byte arrays are never changed once given. */
public sealed interface Value {
    /** A column's stored bytes, as {@link KeyMapper#placeStored} takes them. */
    static Value stored(byte @Nullable [] cell, ColumnType type) {
        return cell == null ? new Null() : new Text(cell, type.charsetOrBinary());
    }

    record Null() implements Value {}

    /** An integer or a decimal. */
    record Exact(BigDecimal number) implements Value {}

    /** A literal with an exponent, or a floating-point parameter. */
    record Approximate(double number) implements Value {}

    /** A string in a character set as MySQL names it; {@code binary} for a binary string. */
    record Text(byte[] bytes, String charset) implements Value {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Text text && Arrays.equals(bytes, text.bytes) && charset.equals(text.charset);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }
    }

    /** A hex or bit literal, which MySQL treats as a string or a number depending on its context. */
    record Bits(byte[] bytes) implements Value {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Bits bits && Arrays.equals(bytes, bits.bytes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }
    }

    /** A DATE, TIME or TIMESTAMP literal, or a date or time parameter of the binary protocol. */
    record Temporal(String text) implements Value {}

    /** A value that the proxy can't interpret. */
    record Opaque() implements Value {}
}
