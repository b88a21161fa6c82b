package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import io.shardgate.integration.random.Table.Column;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Values for columns. All but the {@link #unfit} ones can be stored, so that a duplicate key is a statement's only
 * possible fault: of several, MySQL reports the one that it happens to meet first.
 */
final class Values {
    static final int HIGHEST_ID = 40;

    private final Dice dice;

    Values(Dice dice) {
        this.dice = dice;
    }

    /** One of the column's usual values, as SQL. */
    String literal(Column column) {
        if (!column.required() && dice.percent(column.collides() ? 35 : 12)) {
            return "NULL";
        }
        return switch (column.name()) {
            case "id" -> Integer.toString(dice.between(1, dice.percent(50) ? HIGHEST_ID : 5 * HIGHEST_ID));
            case "u" -> Integer.toString(dice.between(0, column.collides() ? 90 : 12));
            default -> dice.of(column.type().values());
        };
    }

    /** As {@link #literal}, but a parameter where the statement is prepared, and at times of another type. */
    Object constant(Column column) {
        String literal = literal(column);
        if (literal.equals("NULL")) {
            return new Piece.Constant(literal, null);
        } else if (column.type().equals(DataType.DOCUMENT)) {
            // JSON takes no binary string, which a plain literal can be.
            return "_utf8mb4" + literal;
        } else if (literal.startsWith("x'")) {
            return new Piece.Constant(literal, HexFormat.of().parseHex(literal, 2, literal.length() - 1));
        } else if (literal.startsWith("'")) {
            return new Piece.Constant(literal, unquoted(literal));
        } else if (column.family() != Family.INTEGER) {
            return new Piece.Constant(literal, new BigDecimal(literal));
        }
        return switch (dice.between(0, 29)) {
            case 0 -> new Piece.Constant("'" + literal + "'", literal);
            case 1 -> new Piece.Constant(literal + ".25", new BigDecimal(literal + ".25"));
            case 2 -> new Piece.Constant(literal + "e0", Double.valueOf(literal));
            default -> new Piece.Constant(literal, Integer.valueOf(literal));
        };
    }

    static String unquoted(String literal) {
        return literal.substring(1, literal.length() - 1)
                .replace("''", "'")
                .replace("\\t", "\t")
                .replace("\\\\", "\\");
    }

    /** A constant that the column can store only with a warning. */
    Optional<String> unfit(Column column) {
        String type = column.type().sql();
        if (column.isNumbered()
                || !(column.family().isNumber() || column.family().isText())) {
            return Optional.empty();
        } else if (column.required() && dice.percent(50)) {
            return Optional.of("NULL");
        } else if (column.family().isText()) {
            return Optional.of("'" + "ab".repeat(21) + "'");
        }
        return Optional.of(
                List.of("TINYINT", "SMALLINT", "DECIMAL(8,2)").contains(type) ? "1234567" : dice.of("'7x'", "'x'"));
    }

    /** Brings a value of the column's family into its range. */
    Piece fitted(Column column, Piece value) {
        String pattern = switch (column.family()) {
            case INTEGER ->
                switch (column.name()) {
                    case "id" -> "1 + ABS(%s) MOD " + HIGHEST_ID;
                    case "k" -> "%s MOD 9";
                    default -> "%s MOD 100";
                };
            case WIDE -> "ABS(%s MOD 100)";
            case DECIMAL -> "%s MOD 1000";
            case DOUBLE -> "LEAST(ABS(%s), 500)";
            case TEXT, LOOSE_TEXT -> "LEFT(%s, 4)";
            case MOMENT -> column.type().sql().equals("DATE") ? "DATE(%s)" : "%s";
            case BYTES -> "%s";
            case OPAQUE -> throw new IllegalArgumentException("No expression gives a " + column.type());
        };
        Piece inRange = format(pattern, value);
        return column.required() ? format("COALESCE(%s, %s)", inRange, literal(column)) : inRange;
    }

    /** {@code exact} asks for a value that can be sorted without ties between different ones. */
    Piece computed(Column column, Expressions expressions, Scope scope, int depth, boolean exact) {
        Piece constant = format("%s", constant(column));
        if (column.family() == Family.OPAQUE) {
            return constant;
        }
        Family family = exact ? column.family().exact() : column.family();
        return fitted(column, expressions.value(family, scope, depth)).or(constant);
    }
}
