package io.shardgate.routing.sql.lexer;

import io.shardgate.vschema.key.Value;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.function.IntFunction;

/** Recognises constants among tokens and reads their values. */
public final class Constants {
    /** MySQL truncates a number with more digits than this. */
    private static final int MAX_DECIMAL_DIGITS = 65;
    /** Any integer of up to this many digits fits a long. */
    private static final int LONG_DIGITS = 18;

    private static final Value OPAQUE = new Value.Opaque();

    private Constants() {}

    /** The index after the constant that starts at a token, or that same index when none does. */
    public static int end(Tokens tokens, int from) {
        TokenKind next = tokens.kind(from + 1);
        return switch (tokens.kind(from)) {
            case INTEGER, DECIMAL, FLOAT, HEX, BITS, PARAMETER -> from + 1;
            case STRING, NATIONAL_STRING -> stringsEnd(tokens, from + 1);
            case INTRODUCER ->
                switch (next) {
                    case STRING -> stringsEnd(tokens, from + 1);
                    case HEX, BITS -> from + 2;
                    default -> from;
                };
            case SYMBOL -> next.isNumber() && (tokens.is(from, "-") || tokens.is(from, "+")) ? from + 2 : from;
            case WORD -> {
                if (tokens.is(from, "NULL") || tokens.is(from, "TRUE") || tokens.is(from, "FALSE")) {
                    yield from + 1;
                }
                boolean temporal = tokens.is(from, "DATE") || tokens.is(from, "TIME") || tokens.is(from, "TIMESTAMP");
                yield temporal && next == TokenKind.STRING ? from + 2 : from;
            }
            default -> from;
        };
    }

    /**
     * The value of the tokens from {@code from} up to but excluding {@code to}; opaque unless they are one constant.
     *
     * @param parameters the value of each {@code ?}, counted from zero
     */
    public static Value read(Tokens tokens, int from, int to, IntFunction<Value> parameters) {
        if (from >= to || end(tokens, from) != to) {
            return OPAQUE;
        }
        return switch (tokens.kind(from)) {
            case INTEGER, DECIMAL, FLOAT -> number(tokens, from, false);
            case SYMBOL -> number(tokens, from + 1, tokens.is(from, "-"));
            case PARAMETER -> parameters.apply(tokens.parametersBefore(from));
            case STRING ->
                new Value.Text(
                        strings(tokens, from, to), tokens.dialect().charset().mysqlName());
            case NATIONAL_STRING -> new Value.Text(strings(tokens, from, to), MysqlCharset.UTF8MB3.mysqlName());
            case HEX, BITS -> new Value.Bits(binary(tokens, from));
            case INTRODUCER ->
                new Value.Text(
                        tokens.kind(from + 1) == TokenKind.STRING
                                ? strings(tokens, from + 1, to)
                                : binary(tokens, from + 1),
                        MysqlCharset.named(tokens.name(from).substring(1))
                                .orElseThrow()
                                .mysqlName());
            default ->
                switch (tokens.word(from)) {
                    case "NULL" -> new Value.Null();
                    case "TRUE" -> new Value.Exact(BigDecimal.ONE);
                    case "FALSE" -> new Value.Exact(BigDecimal.ZERO);
                    default -> new Value.Temporal(tokens.name(from + 1));
                };
        };
    }

    private static int stringsEnd(Tokens tokens, int from) {
        int end = from;
        while (tokens.kind(end) == TokenKind.STRING) {
            end++;
        }
        return end;
    }

    private static Value number(Tokens tokens, int index, boolean negative) {
        int start = tokens.start(index);
        int length = tokens.end(index) - start;
        if (tokens.kind(index) == TokenKind.INTEGER && length <= LONG_DIGITS) {
            long number = 0;
            for (int i = start; i < start + length; i++) {
                number = number * 10 + tokens.text()[i] - '0';
            }
            return new Value.Exact(BigDecimal.valueOf(negative ? -number : number));
        }
        String text = (negative ? "-" : "") + new String(tokens.text(), start, length, StandardCharsets.US_ASCII);
        if (tokens.kind(index) == TokenKind.FLOAT) {
            double number = Double.parseDouble(text);
            return Double.isFinite(number) ? new Value.Approximate(number) : OPAQUE;
        }
        int digits = tokens.kind(index) == TokenKind.DECIMAL ? length - 1 : length;
        return digits <= MAX_DECIMAL_DIGITS ? new Value.Exact(new BigDecimal(text)) : OPAQUE;
    }

    private static byte[] strings(Tokens tokens, int from, int to) {
        int opening = tokens.start(from) + (tokens.kind(from) == TokenKind.NATIONAL_STRING ? 1 : 0);
        byte[] first = Quoting.unquote(tokens.source(), opening, tokens.end(from));
        if (to == from + 1) {
            return first;
        }
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        joined.writeBytes(first);
        for (int index = from + 1; index < to; index++) {
            joined.writeBytes(Quoting.unquote(tokens.source(), tokens.start(index), tokens.end(index)));
        }
        return joined.toByteArray();
    }

    /** The bytes of a hex or bit literal, padded with zeros on the left to whole bytes. */
    private static byte[] binary(Tokens tokens, int index) {
        byte[] text = tokens.text();
        int digitsEnd = tokens.end(index) - (text[tokens.start(index)] == '0' ? 0 : 1);
        int digits = digitsEnd - tokens.start(index) - 2;
        int bitsPerDigit = tokens.kind(index) == TokenKind.HEX ? 4 : 1;
        int digitsPerByte = Byte.SIZE / bitsPerDigit;
        byte[] value = new byte[Math.ceilDiv(digits, digitsPerByte)];
        for (int i = 0; i < digits; i++) {
            int digit = Character.digit(text[digitsEnd - 1 - i], 16);
            value[value.length - 1 - i / digitsPerByte] |= (byte) (digit << (i % digitsPerByte * bitsPerDigit));
        }
        return value;
    }
}
