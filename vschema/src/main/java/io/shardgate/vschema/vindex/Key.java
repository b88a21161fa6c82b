package io.shardgate.vschema.vindex;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One column's value in the canonical form that a vindex function is given. */
public sealed interface Key {
    Key NULL = new Null();

    /** A string's own bytes, a number's decimal digits, or no bytes for NULL. Callers must not modify the array. */
    byte[] bytes();

    /** The value as an unsigned 64-bit integer, if it is one. */
    OptionalLong unsigned();

    record Null() implements Key {
        @Override
        public byte[] bytes() {
            return new byte[0];
        }

        @Override
        public OptionalLong unsigned() {
            return OptionalLong.empty();
        }
    }

    /** An integer. {@code bits} is read as signed if {@code negative}, and otherwise as unsigned. */
    record Whole(long bits, boolean negative) implements Key {
        @Override
        public byte[] bytes() {
            return (negative ? Long.toString(bits) : Long.toUnsignedString(bits)).getBytes(US_ASCII);
        }

        @Override
        public OptionalLong unsigned() {
            return negative ? OptionalLong.empty() : OptionalLong.of(bits);
        }
    }

    /** A string, or the printed form of any other value. */
    record Bytes(byte[] bytes) implements Key {
        private static final Pattern DIGITS = Pattern.compile("[ \t]*+(?=[0-9])0*+([0-9]{0,20})[ \t]*+");

        @Override
        public OptionalLong unsigned() {
            Matcher digits = DIGITS.matcher(new String(bytes, ISO_8859_1));
            if (!digits.matches()) {
                return OptionalLong.empty();
            }
            BigInteger number = new BigInteger("0" + digits.group(1));
            return number.bitLength() <= Long.SIZE ? OptionalLong.of(number.longValue()) : OptionalLong.empty();
        }
    }
}
