package io.shardgate.routing.planner.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Tells which literals a column stores unchanged in any sql_mode, so that the proxy knows the stored value. */
public final class StoredLiterals {
    private static final Pattern DIGITS = Pattern.compile("-?\\d{1,20}");
    private static final Set<String> UTF8 = Set.of("utf8mb4", "utf8mb3");
    private static final Set<String> EXTENDS_ASCII = Set.of("utf8mb4", "utf8mb3", "latin1", "ascii");

    private StoredLiterals() {}

    /** The integer that an integer column stores for a value, if it takes it without rounding or clamping. */
    public static Optional<BigInteger> integer(Value value, ColumnType type) {
        int bits = type.integerBits();
        BigInteger number = switch (value) {
            case Value.Exact(BigDecimal exact) when exact.scale() == 0 -> exact.toBigInteger();
            case Value.Text text
            when EXTENDS_ASCII.contains(text.charset())
                    && DIGITS.matcher(new String(text.bytes(), ISO_8859_1)).matches() ->
                new BigInteger(new String(text.bytes(), ISO_8859_1));
            default -> null;
        };
        if (bits == 0 || number == null) {
            return Optional.empty();
        }
        boolean fits =
                type.unsigned() ? (number.signum() >= 0 && number.bitLength() <= bits) : number.bitLength() < bits;
        return fits ? Optional.of(number) : Optional.empty();
    }

    /** The bytes that reading the column back would give. Empty for NULL, and where only MySQL can tell. */
    public static Optional<byte[]> stored(Value value, ColumnType type) {
        if (value instanceof Value.Text text && isKept(text, type)) {
            return Optional.of(text.bytes());
        }
        if (value instanceof Value.Bits bits && isKept(new Value.Text(bits.bytes(), "binary"), type)) {
            return Optional.of(bits.bytes());
        }
        return integer(value, type)
                .filter(number -> !type.definition().contains("zerofill"))
                .map(number -> number.toString().getBytes(US_ASCII));
    }

    private static boolean isKept(Value.Text text, ColumnType type) {
        byte[] bytes = text.bytes();
        return switch (type.dataType()) {
            case "binary" -> bytes.length == type.length();
            case "varbinary" -> bytes.length <= type.length();
            case "varchar" -> fits(text, type);
            case "char" -> fits(text, type) && (bytes.length == 0 || bytes[bytes.length - 1] != ' ');
            default -> false;
        };
    }

    private static boolean fits(Value.Text text, ColumnType type) {
        byte[] bytes = text.bytes();
        String charset = String.valueOf(type.charset());
        if (IntStream.range(0, bytes.length).allMatch(index -> bytes[index] >= 0)) {
            return EXTENDS_ASCII.contains(charset)
                    && EXTENDS_ASCII.contains(text.charset())
                    && bytes.length <= type.length();
        }
        String decoded = new String(bytes, UTF_8);
        return UTF8.contains(charset)
                && UTF8.contains(text.charset())
                && Arrays.equals(decoded.getBytes(UTF_8), bytes)
                && decoded.chars().noneMatch(character -> Character.isSurrogate((char) character))
                && decoded.length() <= type.length();
    }
}
