package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import java.util.List;
import java.util.Optional;

/** Aggregate and window functions whose values don't depend on the order in which rows arrive. */
final class Aggregates {
    private final Dice dice;
    private final Expressions expressions;

    Aggregates(Dice dice, Expressions expressions) {
        this.dice = dice;
        this.expressions = expressions;
    }

    Piece aggregate(Family family, Scope scope) {
        Piece integer = expressions.value(Family.INTEGER, scope, 0);
        Piece own = expressions.groupKey(family.exact(), scope);
        if (family != Family.OPAQUE && dice.percent(30)) {
            return extreme(own);
        }
        return switch (family) {
            case INTEGER -> count(scope);
            case WIDE -> format(dice.of("BIT_OR(%s)", "BIT_AND(%s)", "BIT_XOR(%s)"), integer);
            case DECIMAL -> format(dice.of("SUM(%s)", "SUM(%s)", "SUM(DISTINCT %s)"), own);
            case DOUBLE -> format(dice.of("SUM(%s)", "SUM(DISTINCT %s)"), own);
            case TEXT, LOOSE_TEXT ->
                format(
                        dice.of(
                                "GROUP_CONCAT(%s ORDER BY %s)",
                                "GROUP_CONCAT(DISTINCT %s ORDER BY %s DESC SEPARATOR '-')"),
                        own,
                        own);
            case MOMENT, BYTES -> extreme(own);
            case OPAQUE -> finalValue(scope, integer);
        };
    }

    /** Values that are only shown, as computing on with them would bring out hidden digits. */
    private Piece finalValue(Scope scope, Piece integer) {
        Piece number = expressions.groupKey(dice.of(List.of(Family.INTEGER, Family.DECIMAL, Family.DOUBLE)), scope);
        Piece key = scope.key(dice);
        return switch (dice.between(0, 5)) {
            // The offset keeps the last digit, which depends on the order of rows, away from a rounding boundary.
            case 0 ->
                format(
                        "ROUND(%s(%s) + 0.000123, 2)",
                        dice.of("VAR_POP", "VAR_SAMP", "STDDEV_POP", "STDDEV_SAMP"), number);
            case 1 -> format("JSON_OBJECTAGG(IFNULL(%s, 'none'), %s)", key, key);
            case 2 -> format("SUM(%s)", expressions.column(Family.WIDE, scope));
            case 3 -> format("SUM(%s) / COUNT(*)", integer);
            default -> format(dice.of("AVG(%s)", "AVG(%s)", "AVG(DISTINCT %s)"), number);
        };
    }

    private Piece count(Scope scope) {
        Family family = dice.of(Family.WEIGHTED);
        Piece column = expressions.column(family, scope);
        return switch (dice.between(0, family == Family.OPAQUE ? 3 : 6)) {
            case 0, 1 -> format("COUNT(*)");
            case 2 -> format("COUNT(%s)", column);
            case 3 -> format("JSON_LENGTH(JSON_ARRAYAGG(%s))", scope.key(dice));
            case 4 -> format("COUNT(DISTINCT %s, %s)", column, scope.key(dice));
            default -> format("COUNT(DISTINCT %s)", column);
        };
    }

    private Piece extreme(Piece value) {
        return format(dice.of("MIN(%s)", "MAX(%s)"), value);
    }

    Piece window(Family family, Scope scope) {
        Piece value = expressions.column(family.exact(), scope);
        Piece partition =
                dice.percent(70) ? format("PARTITION BY %s", sortable(scope)).optional() : Piece.NOTHING;
        Piece order = format("ORDER BY %s%s", sortable(scope), dice.of("", " DESC"));
        Optional<Piece> identity = scope.identity();
        if (identity.isPresent() && dice.percent(50)) {
            Piece total = Piece.words(partition, format("%s, %s", order, identity.get()));
            String pattern = family == Family.WIDE
                    ? dice.of("ROW_NUMBER()", "NTILE(3)")
                    : dice.of("LAG(%s)", "LEAD(%s, 2)", "FIRST_VALUE(%s)", "NTH_VALUE(%s, 2)", "MAX(%s)");
            String frame = pattern.startsWith("MAX") ? " ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING" : "";
            return format("%s OVER (%s%s)", format(pattern, value), total, frame);
        }
        String pattern = switch (family) {
            case INTEGER -> dice.of("COUNT(*)", "COUNT(%s)");
            case WIDE -> dice.of("RANK()", "DENSE_RANK()");
            case DECIMAL, DOUBLE -> "SUM(%s)";
            case OPAQUE -> dice.of("CUME_DIST()", "PERCENT_RANK()", "AVG(%s)");
            default -> dice.of("MIN(%s)", "MAX(%s)");
        };
        return format(
                "%s OVER (%s)",
                format(pattern, value), Piece.words(partition, dice.percent(60) ? order.optional() : Piece.NOTHING));
    }

    private Piece sortable(Scope scope) {
        Family family = dice.of(Family.WEIGHTED);
        return expressions.column(family == Family.OPAQUE ? Family.LOOSE_TEXT : family, scope);
    }
}
