package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A value bound to a prepared statement.
 *
 * @param type a {@link FieldType}
 * @param value as sent, without any length prefix; null for NULL
 */
public record Parameter(int type, boolean unsigned, byte @Nullable [] value) {
    private static final int UNSIGNED_BIT = 0x8000;
    private static final Pattern PLAIN_DECIMAL = Pattern.compile("-?\\d{1,35}(\\.\\d{1,30})?");

    private static final Pattern DIGITS = Pattern.compile("\\d{1,20}");

    public static Parameter of(long number) {
        return new Parameter(
                FieldType.LONGLONG,
                false,
                new PayloadWriter(Long.BYTES).integer(number, Long.BYTES).toBytes());
    }

    public static Parameter ofUnsigned(long bits) {
        return new Parameter(FieldType.LONGLONG, true, of(bits).value());
    }

    /** From the two bytes that give a parameter's type in an execute packet. */
    public static Parameter of(int typeField, byte @Nullable [] value) {
        return new Parameter(typeField & 0xFF, (typeField & UNSIGNED_BIT) != 0, value);
    }

    /** The total length of the values. */
    public static long bytes(List<Parameter> parameters) {
        long bytes = 0;
        for (Parameter parameter : parameters) {
            bytes += parameter.value == null ? 0 : parameter.value.length;
        }
        return bytes;
    }

    public int typeField() {
        return type | (unsigned ? UNSIGNED_BIT : 0);
    }

    /** Whether MySQL would widen a BIGINT parameter to fit this value. Any string that isn't all digits widens it. */
    public boolean exceedsInteger(boolean ofUnsigned) {
        if (value != null && FieldType.isStringOrBlob(type)) {
            String text = new String(value, ISO_8859_1);
            return !DIGITS.matcher(text).matches()
                    || new BigInteger(text).bitLength() > (ofUnsigned ? Long.SIZE : Long.SIZE - 1);
        }
        return value != null
                && FieldType.isInteger(type)
                && unsigned != ofUnsigned
                && (ofUnsigned || value.length == Long.BYTES)
                && value[value.length - 1] < 0;
    }

    /** Encodes COM_STMT_EXECUTE, without a cursor. */
    public static byte[] encodeExecute(int statementId, List<Parameter> parameters) {
        PayloadWriter writer = new PayloadWriter()
                .int1(Command.STATEMENT_EXECUTE)
                .int4(statementId)
                .int1(0)
                .int4(1);
        if (!parameters.isEmpty()) {
            writer.bytes(NullBitmap.of(parameters.size(), 0, i -> parameters.get(i).value == null))
                    .int1(1);
        }
        for (Parameter parameter : parameters) {
            writer.int2(parameter.typeField());
        }
        for (Parameter parameter : parameters) {
            if (parameter.value != null) {
                FieldType.writeValue(parameter.type, parameter.value, writer);
            }
        }
        return writer.toBytes();
    }

    /** The value as MySQL interprets it. {@code charset} is the session's character_set_client. */
    public Value toValue(String charset) {
        if (value == null || type == FieldType.NULL) {
            return new Value.Null();
        }
        PayloadReader reader = new PayloadReader(value);
        return switch (type) {
            case FieldType.TINY, FieldType.SHORT, FieldType.LONG, FieldType.LONGLONG ->
                integer(reader.integer(value.length), value.length);
            case FieldType.FLOAT -> approximate(Float.intBitsToFloat(reader.int4()));
            case FieldType.DOUBLE -> approximate(Double.longBitsToDouble(reader.integer(Double.BYTES)));
            case FieldType.DECIMAL, FieldType.NEWDECIMAL -> decimal(new String(value, ISO_8859_1));
            case FieldType.DATE, FieldType.DATETIME, FieldType.TIMESTAMP -> dateTime(value, type == FieldType.DATE);
            case FieldType.TIME -> time(value);
            case FieldType.TINY_BLOB, FieldType.MEDIUM_BLOB, FieldType.LONG_BLOB, FieldType.BLOB ->
                new Value.Text(value, "binary");
            case FieldType.VARCHAR, FieldType.VAR_STRING, FieldType.STRING -> new Value.Text(value, charset);
            default -> new Value.Opaque();
        };
    }

    private Value integer(long bits, int width) {
        if (unsigned) {
            return new Value.Exact(bits >= 0 ? BigDecimal.valueOf(bits) : new BigDecimal(Long.toUnsignedString(bits)));
        }
        int unusedBits = Long.SIZE - Byte.SIZE * width;
        return new Value.Exact(BigDecimal.valueOf(bits << unusedBits >> unusedBits));
    }

    private static Value approximate(double number) {
        return Double.isFinite(number) ? new Value.Approximate(number) : new Value.Opaque();
    }

    /** Only plain decimals are interpreted, because MySQL rounds or truncates other forms by its own rules. */
    private static Value decimal(String text) {
        return PLAIN_DECIMAL.matcher(text).matches() ? new Value.Exact(new BigDecimal(text)) : new Value.Opaque();
    }

    /** The protocol omits trailing zero fields. A value of any other length, as with a time zone, is opaque. */
    private static Value dateTime(byte[] value, boolean dateOnly) {
        if (value.length != 0 && value.length != 4 && value.length != 7 && value.length != 11) {
            return new Value.Opaque();
        }
        PayloadReader reader = new PayloadReader(Arrays.copyOf(value, 11));
        String date = String.format(Locale.ROOT, "%04d-%02d-%02d", reader.int2(), reader.int1(), reader.int1());
        return new Value.Temporal(dateOnly ? date : date + " " + clock(0, reader));
    }

    private static Value time(byte[] value) {
        if (value.length != 0 && value.length != 8 && value.length != 12) {
            return new Value.Opaque();
        }
        PayloadReader reader = new PayloadReader(Arrays.copyOf(value, 12));
        return new Value.Temporal((reader.int1() != 0 ? "-" : "") + clock(reader.integer(4), reader));
    }

    private static String clock(long days, PayloadReader reader) {
        String clock =
                String.format(Locale.ROOT, "%02d:%02d:%02d", days * 24 + reader.int1(), reader.int1(), reader.int1());
        long microseconds = reader.integer(4);
        return microseconds == 0 ? clock : clock + String.format(Locale.ROOT, ".%06d", microseconds);
    }
}
