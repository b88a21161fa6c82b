package io.shardgate.proxy.execution.lookup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Spells values for our own statements on lookup tables. */
final class Cells {

    private static final Pattern SHORT_INTEGER = Pattern.compile("-?\\d{1,15}");
    private static final Pattern DATE = Pattern.compile("[1-9]\\d{3}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d)?");

    private Cells() {}

    static LookupEntry.Cell number(BigDecimal number) {
        return new LookupEntry.Cell(number.toPlainString(), new Value.Exact(number));
    }

    static LookupEntry.Cell bytes(byte[] bytes) {
        return new LookupEntry.Cell(Literals.hex(bytes), new Value.Text(bytes, "binary"));
    }

    private static LookupEntry.Cell text(Value.Text text) {
        return new LookupEntry.Cell(Literals.columnText(text.bytes(), text.charset()), text);
    }

    /** What a hashed lookup stores for text with this id. */
    static LookupEntry.Cell hash(KeyspaceId id) {
        return number(new BigDecimal(new BigInteger(1, id.bytes(), 0, Long.BYTES)));
    }

    /** The select item that {@link #read} understands, whatever the session's character set. */
    static String item(ColumnSchema column) {
        return "CAST(" + SqlTemplate.quote(column.name()) + " AS BINARY)";
    }

    static List<LookupEntry.Cell> read(List<ColumnSchema> columns, byte[] @Nullable [] row, int offset) {
        return IntStream.range(0, columns.size())
                .mapToObj(index -> read(columns.get(index), row[offset + index]))
                .toList();
    }

    private static LookupEntry.Cell read(ColumnSchema column, byte @Nullable [] cell) {
        if (cell == null) {
            return new LookupEntry.Cell("NULL", new Value.Null());
        }
        return switch (ValueKind.of(column.type())) {
            case INTEGER, DECIMAL, FLOATING -> number(new BigDecimal(Row.ascii(cell)));
            case TEXT, ENUMERATED ->
                text(new Value.Text(
                        cell, Objects.requireNonNullElse(column.type().charset(), "binary")));
            case TEMPORAL, TIMESTAMP, JSON -> text(new Value.Text(cell, "utf8mb4"));
            case BINARY, BIT, OTHER -> bytes(cell);
        };
    }

    /** Empty unless the column compares with the value as it does with its own kind, in a list too. */
    static Optional<LookupEntry.Cell> comparedWith(ColumnSchema column, Value value) {
        ValueKind kind = ValueKind.of(column.type());
        boolean isDate = column.type().dataType().startsWith("date");
        return Optional.ofNullable(
                switch (value) {
                    case Value.Exact(BigDecimal number)
                    when kind == ValueKind.DECIMAL || (kind == ValueKind.INTEGER && number.scale() == 0) ->
                        number(number);
                    case Value.Text text
                    when kind == ValueKind.INTEGER
                            && SHORT_INTEGER.matcher(ascii(text)).matches() -> number(new BigDecimal(ascii(text)));
                    case Value.Text text
                    when kind == ValueKind.TEXT && !text.charset().equals("binary") -> text(text);
                    case Value.Text text when kind == ValueKind.BINARY -> bytes(text.bytes());
                    case Value.Bits bits when kind == ValueKind.BINARY -> bytes(bits.bytes());
                    case Value.Text text
                    when isDate && DATE.matcher(ascii(text)).matches() -> text(text);
                    case Value.Temporal(String date)
                    when isDate && DATE.matcher(date).matches() ->
                        text(new Value.Text(date.getBytes(US_ASCII), "utf8mb4"));
                    default -> null;
                });
    }

    /** As an error message shows it. */
    static String shown(LookupEntry.Cell cell) {
        return switch (cell.value()) {
            case Value.Exact(BigDecimal number) -> number.toPlainString();
            case Value.Text text ->
                MysqlCharset.named(text.charset())
                        .orElse(MysqlCharset.BINARY)
                        .decode(text.bytes(), 0, text.bytes().length);
            case Value.Temporal(String text) -> text;
            default -> cell.sql();
        };
    }

    private static String ascii(Value.Text text) {
        return new String(text.bytes(), ISO_8859_1);
    }
}
