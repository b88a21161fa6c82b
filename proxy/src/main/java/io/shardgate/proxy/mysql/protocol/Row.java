package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decodes and encodes row payloads. A cell is a value's bytes without a length prefix, or null for NULL. */
public final class Row {
    /** A binary row's NULL bitmap leaves its first two bits unused. */
    private static final int BITMAP_OFFSET = 2;

    private Row() {}

    public static byte[] @Nullable [] cells(byte[] row, List<ColumnDefinition> columns, boolean binary) {
        return binary ? binaryCells(row, columns) : textCells(row, columns.size());
    }

    public static byte[] @Nullable [] textCells(byte[] row, int count) {
        PayloadReader reader = new PayloadReader(row);
        byte[] @Nullable [] cells = new byte[count][];
        for (int i = 0; i < count; i++) {
            if (!reader.skipIf(PayloadReader.NULL_MARKER)) {
                cells[i] = reader.lengthEncodedBytes();
            }
        }
        return cells;
    }

    /** Decodes a text cell that is known to be ASCII and not NULL, such as a number. */
    public static String ascii(byte @Nullable [] cell) {
        return new String(requireNonNull(cell), US_ASCII);
    }

    /** The row without the columns after the first {@code count}. */
    public static byte[] keepFirst(int count, byte[] row, List<ColumnDefinition> columns, boolean binary) {
        if (binary) {
            return of(Arrays.copyOf(binaryCells(row, columns), count), columns, true);
        }
        PayloadReader reader = new PayloadReader(row);
        for (int i = 0; i < count; i++) {
            if (!reader.skipIf(PayloadReader.NULL_MARKER)) {
                reader.skip(reader.lengthEncoded());
            }
        }
        return Arrays.copyOf(row, reader.position());
    }

    /** The inverse of {@link #cells}. */
    public static byte[] of(byte[] @Nullable [] cells, List<ColumnDefinition> columns, boolean binary) {
        PayloadWriter writer = new PayloadWriter();
        if (binary) {
            writer.int1(0).bytes(NullBitmap.of(cells.length, BITMAP_OFFSET, i -> cells[i] == null));
        }
        for (int i = 0; i < cells.length; i++) {
            byte[] cell = cells[i];
            if (cell != null) {
                FieldType.writeValue(binary ? columns.get(i).type() : FieldType.VAR_STRING, cell, writer);
            } else if (!binary) {
                writer.int1(PayloadReader.NULL_MARKER);
            }
        }
        return writer.toBytes();
    }

    /** Builds a row from text-protocol cells. For a binary row, temporal cells aren't supported. */
    public static byte[] fromText(byte[] @Nullable [] cells, List<ColumnDefinition> columns, boolean binary) {
        byte[] @Nullable [] converted = cells.clone();
        for (int i = 0; binary && i < cells.length; i++) {
            byte[] cell = cells[i];
            if (cell != null) {
                converted[i] = toBinary(cell, columns.get(i).type());
            }
        }
        return of(converted, columns, binary);
    }

    /** The binary cell for a number's or a string's text. */
    public static byte[] toBinary(byte[] text, int type) {
        if (FieldType.isTemporal(type)) {
            throw new IllegalArgumentException("no conversion of temporal text to a binary cell");
        }
        int width = FieldType.width(type);
        if (width <= 0) {
            return text;
        }
        String number = new String(text, US_ASCII);
        long bits = switch (type) {
            case FieldType.FLOAT -> Float.floatToRawIntBits(Float.parseFloat(number));
            case FieldType.DOUBLE -> Double.doubleToRawLongBits(Double.parseDouble(number));
            default -> new BigInteger(number).longValue();
        };
        return new PayloadWriter(width).integer(bits, width).toBytes();
    }

    private static byte[] @Nullable [] binaryCells(byte[] row, List<ColumnDefinition> columns) {
        PayloadReader reader = new PayloadReader(row).skip(1);
        byte[] nulls = NullBitmap.read(reader, columns.size() + BITMAP_OFFSET);
        byte[] @Nullable [] cells = new byte[columns.size()][];
        for (int i = 0; i < cells.length; i++) {
            if (!NullBitmap.isSet(nulls, i + BITMAP_OFFSET)) {
                cells[i] = FieldType.readValue(columns.get(i).type(), reader);
            }
        }
        return cells;
    }
}
