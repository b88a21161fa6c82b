package io.shardgate.proxy.execution.lookup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Optional;
import java.util.regex.Pattern;

/** Literals for values that were not read from a row: a client's search values, hashes and keyspace ids. */
final class LookupValues {

    private static final Pattern SHORT_INTEGER = Pattern.compile("-?\\d{1,15}");
    private static final Pattern DATE = Pattern.compile("[1-9]\\d{3}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d)?");

    private LookupValues() {}

    static KeyLiteral number(BigDecimal number) {
        return new KeyLiteral(number.toPlainString(), new Value.Exact(number));
    }

    static KeyLiteral bytes(byte[] bytes) {
        return new KeyLiteral(Literals.hex(bytes), new Value.Text(bytes, "binary"));
    }

    private static KeyLiteral text(Value.Text text) {
        return new KeyLiteral(Literals.columnText(text.bytes(), text.charset()), text);
    }

    /** A hashed lookup stores text as the first eight bytes of the text's keyspace id. */
    static KeyLiteral hash(KeyspaceId id) {
        return number(new BigDecimal(new BigInteger(1, id.bytes(), 0, Long.BYTES)));
    }

    /** Empty if MySQL would convert the column to compare it with the value, alone or in an IN list. */
    static Optional<KeyLiteral> comparedWith(ColumnSchema column, Value value) {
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

    /** The value as a duplicate-key error prints it. */
    static String shown(KeyLiteral cell) {
        return switch (cell.value()) {
            case Value.Exact(BigDecimal number) -> number.toPlainString();
            case Value.Text text ->
                MysqlCharset.named(text.charset()).orElse(MysqlCharset.BINARY).decode(text.bytes());
            case Value.Temporal(String text) -> text;
            default -> cell.sql();
        };
    }

    private static String ascii(Value.Text text) {
        return new String(text.bytes(), ISO_8859_1);
    }
}
