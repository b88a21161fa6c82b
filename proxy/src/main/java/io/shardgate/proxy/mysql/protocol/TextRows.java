package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts a binary-protocol row to the text that MySQL would have sent. */
public final class TextRows {
    private static final int ZEROFILL_FLAG = 1 << 6;
    /** MySQL's NOT_FIXED_DEC: the column has no fixed number of decimals. */
    private static final int ANY_DECIMALS = 31;

    private static final int FLOAT_DIGITS = 6;
    /** Beyond this many places from the point, MySQL writes an exponent. */
    private static final int MAX_PLAIN_PLACES = 15;

    private static final int MICROSECOND_DIGITS = 6;

    private TextRows() {}

    public static byte[] of(byte[] binaryRow, List<ColumnDefinition> columns) {
        byte[] @Nullable [] cells = Row.cells(binaryRow, columns, true);
        for (int index = 0; index < cells.length; index++) {
            ColumnDefinition column = columns.get(index);
            byte[] cell = cells[index];
            if (cell != null && FieldType.isTemporal(column.type())) {
                cells[index] = temporal(cell, column).getBytes(US_ASCII);
            } else if (cell != null && FieldType.width(column.type()) > 0) {
                String number = number(cell, column);
                int padding = (column.flags() & ZEROFILL_FLAG) == 0 ? 0 : (int) column.length() - number.length();
                cells[index] = ("0".repeat(Math.max(0, padding)) + number).getBytes(US_ASCII);
            }
        }
        return Row.of(cells, columns, false);
    }

    private static String number(byte[] cell, ColumnDefinition column) {
        long bits = new PayloadReader(cell).integer(cell.length);
        int unusedBits = Long.SIZE - Byte.SIZE * cell.length;
        return switch (column.type()) {
            case FieldType.FLOAT -> approximate(Float.intBitsToFloat((int) bits), column);
            case FieldType.DOUBLE -> approximate(Double.longBitsToDouble(bits), column);
            default ->
                column.isUnsigned() ? Long.toUnsignedString(bits) : Long.toString(bits << unusedBits >> unusedBits);
        };
    }

    private static String approximate(double value, ColumnDefinition column) {
        String sign = Math.copySign(1, value) < 0 ? "-" : "";
        BigDecimal exact = new BigDecimal(Math.abs(value));
        BigDecimal shortest = BigDecimal.valueOf(Math.abs(value)).stripTrailingZeros();
        if (column.decimals() < ANY_DECIMALS) {
            BigDecimal source = shortest.scale() > column.decimals() ? exact : shortest;
            return sign
                    + source.setScale(column.decimals(), RoundingMode.HALF_EVEN).toPlainString();
        }
        BigDecimal shown = column.type() == FieldType.FLOAT
                ? exact.round(new MathContext(FLOAT_DIGITS, RoundingMode.HALF_EVEN))
                        .stripTrailingZeros()
                : shortest;
        int point = shown.precision() - shown.scale();
        return point > -MAX_PLAIN_PLACES && (point <= MAX_PLAIN_PLACES || shown.scale() > 0)
                ? sign + shown.toPlainString()
                : sign + shown.movePointLeft(point - 1).stripTrailingZeros().toPlainString() + "e" + (point - 1);
    }

    /** Pads or cuts the fraction of a second to the number of digits that the column declares. */
    private static String temporal(byte[] cell, ColumnDefinition column) {
        String text = ((Value.Temporal) new Parameter(column.type(), false, cell).toValue("ascii")).text();
        if (column.type() == FieldType.DATE) {
            return text;
        }
        String whole = text.contains(".") ? text : text + "." + "0".repeat(MICROSECOND_DIGITS);
        int digits = Math.min(column.decimals(), MICROSECOND_DIGITS);
        return whole.substring(0, whole.indexOf('.') + (digits == 0 ? 0 : digits + 1));
    }
}
