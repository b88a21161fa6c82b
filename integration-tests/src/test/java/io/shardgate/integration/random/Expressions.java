package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Scalar expressions and conditions. None can fail on some rows only, as that would depend on the plan. */
final class Expressions {
    private final Dice dice;
    private final Queries queries;
    private final boolean mayWarn;
    private final Map<Family, String> variables;

    /** {@code variables} names the user variables that the session has set. */
    Expressions(Dice dice, Queries queries, boolean mayWarn, Map<Family, String> variables) {
        this.mayWarn = mayWarn;
        this.variables = variables;
        this.dice = dice;
        this.queries = queries;
    }

    /** {@code depth} is how many more levels of subqueries may follow. */
    Piece value(Family family, Scope scope, int depth) {
        Piece column = column(family, scope);
        if (family == Family.OPAQUE || dice.percent(62)) {
            return column;
        }
        Piece other = column(family, scope);
        Piece compound = switch (dice.between(0, 6)) {
            case 0 -> format("COALESCE(%s, %s)", column, other);
            case 1 -> format("CASE WHEN %s THEN %s END", test(scope), column);
            case 2 -> format("IF(%s, %s, %s)", condition(scope, depth), column, other);
            case 3, 4 -> depth > 0 ? queries.scalar(family, scope, depth - 1) : column;
            default -> function(family, column, other);
        };
        return compound.or(column);
    }

    /** A column, or where the scope has none of the family, something made from a key. */
    Piece column(Family family, Scope scope) {
        List<Piece> columns = scope.columns(type -> type.family() == family);
        if (!columns.isEmpty()) {
            return dice.of(columns);
        }
        Piece key = scope.key(dice);
        return switch (family) {
            case INTEGER, WIDE, OPAQUE -> key;
            case DECIMAL -> format("(%s + 0.25)", key);
            case DOUBLE -> format("(%s + 5e-1)", key);
            case TEXT -> format("ELT(1 + %s MOD 3, 'a', 'b', 'ab')", key);
            case LOOSE_TEXT -> column(Family.TEXT, scope);
            case MOMENT -> format("(DATE '2024-01-01' + INTERVAL %s MOD 9 DAY)", key);
            case BYTES -> format("UNHEX(HEX(96 + ABS(%s) MOD 3))", key);
        };
    }

    /** Repeatable in GROUP BY: it has no parameter or subquery. */
    Piece groupKey(Family family, Scope scope) {
        Piece column = column(family, scope);
        return dice.percent(80) ? column : function(family, column, column(family, scope));
    }

    private Piece function(Family family, Piece first, Piece second) {
        String pattern = switch (family) {
            case INTEGER ->
                dice.of(
                        "(%s + %s)",
                        "(%s - %s)", "(%s MOD 3)", "(%s DIV 2)", "ABS(%s)", "IFNULL(%s, 0)", "(%s IS NULL)");
            case DECIMAL, DOUBLE -> dice.of("(%s + %s)", "ABS(%s)", "GREATEST(%s, %s)");
            case TEXT -> dice.of("CONCAT(%s, %s)", "LEFT(%s, 1)", "IFNULL(%s, 'c')");
            case LOOSE_TEXT -> dice.of("UPPER(%s)", "CONCAT(%s, %s)");
            case MOMENT -> dice.of("DATE(%s)", "(%s + INTERVAL 1 DAY)");
            case WIDE, BYTES, OPAQUE -> "%s";
        };
        return format(pattern, first, second);
    }

    Piece condition(Scope scope, int depth) {
        int roll = dice.between(0, 99);
        if (roll < 22) {
            Piece left = condition(scope, depth);
            Piece right = test(scope);
            return format(dice.of("(%s AND %s)", "(%s OR %s)", "(%s OR %s)", "(%s XOR %s)"), left, right)
                    .or(left, right);
        } else if (roll < 28) {
            Piece inner = condition(scope, depth);
            return format(dice.of("(NOT %s)", "(%s IS NOT TRUE)"), inner).or(inner);
        }
        return roll < 60 && depth > 0 ? subquery(scope, depth - 1).or(format("TRUE")) : test(scope);
    }

    /** An equality between two scopes, mostly of keys. */
    Piece link(Scope left, Scope right, boolean keysOnly) {
        if (keysOnly || dice.percent(60)) {
            return format(dice.percent(92) ? "%s = %s" : "%s <=> %s", left.key(dice), right.key(dice));
        }
        Family family = comparable();
        return format(
                "%s %s %s",
                groupKey(family, left), dice.percent(75) ? "=" : operator(), groupKey(partner(family), right));
    }

    Piece comparedWithConstant(Piece value, Family family) {
        return format("(%s %s %s)", value, operator(), constant(family));
    }

    private Piece test(Scope scope) {
        Family family = comparable();
        Piece column = groupKey(family, scope);
        return switch (dice.between(0, 9)) {
            case 0 ->
                format(
                        dice.of("(%s IS NULL)", "(%s IS NOT NULL)", "(%s IS NOT NULL)"),
                        column(dice.of(Family.WEIGHTED), scope));
            case 1, 2 ->
                format(
                        "(%s %s (%s))",
                        column,
                        dice.of("IN", "IN", "NOT IN"),
                        Piece.join(", ", dice.several(2, 5, () -> constant(family))));
            case 3 -> format("(%s BETWEEN %s AND %s)", scope.key(dice), integer(0, 3), integer(3, 90));
            case 4 -> format("(%s %s %s)", column, operator(), column(partner(family), scope));
            case 5 ->
                family.isText()
                        ? format("(%s %s)", column, dice.of("LIKE 'a%'", "NOT LIKE '%b'"))
                        : format("(%s = %s)", scope.key(dice), integer(1, 6));
            default -> comparedWithConstant(column, family);
        };
    }

    private Piece subquery(Scope scope, int depth) {
        Family family = dice.percent(50) ? Family.INTEGER : comparable();
        Piece column = column(family, scope);
        List<Family> wanted = List.of(partner(family));
        return switch (dice.between(0, 7)) {
            case 0, 1 ->
                format(
                        "(%s (%s))",
                        dice.of("EXISTS", "EXISTS", "NOT EXISTS"), queries.nested(wanted, scope, 90, depth));
            case 2, 3, 4 ->
                format(
                        "(%s %s (%s))",
                        column, dice.of("IN", "IN", "NOT IN"), queries.compared(wanted, scope, 20, depth));
            case 5 ->
                format(
                        "(%s %s %s (%s))",
                        column,
                        dice.of("<", ">=", "<>", "="),
                        dice.of("ANY", "ANY", "ALL"),
                        queries.compared(List.of(family), scope, 30, depth));
            case 6 ->
                format(
                        "((%s, %s) %s (%s))",
                        scope.key(dice),
                        column,
                        dice.of("IN", "NOT IN"),
                        queries.compared(List.of(Family.INTEGER, family), scope, 15, depth));
            default -> format("(%s %s %s)", column, operator(), queries.scalar(wanted.getFirst(), scope, depth));
        };
    }

    private String operator() {
        return dice.of("=", "<>", "<>", "<", "<=", ">", ">=", ">=");
    }

    private Family comparable() {
        Family family = dice.of(Family.WEIGHTED);
        return family == Family.OPAQUE ? Family.LOOSE_TEXT : family;
    }

    private Family partner(Family family) {
        if (dice.percent(70)) {
            return family;
        } else if (family.isText()) {
            return dice.of(
                    List.of(Family.TEXT, Family.LOOSE_TEXT, Family.LOOSE_TEXT, mayWarn ? Family.INTEGER : family));
        }
        return family.isNumber()
                ? dice.of(List.of(Family.INTEGER, Family.WIDE, Family.DECIMAL, Family.DOUBLE))
                : family;
    }

    Optional<Piece> variable(Family family) {
        return Optional.ofNullable(variables.get(family.exact())).map(Piece::format);
    }

    private Object constant(Family family) {
        return variable(family)
                .filter(variable -> dice.percent(25))
                .map(Object.class::cast)
                .orElseGet(() -> literal(family));
    }

    private Object literal(Family family) {
        return switch (family) {
            case INTEGER, WIDE, OPAQUE -> dice.percent(92) ? integer(0, 7) : dice.of("'2'", "3.0", "2.5", "NULL");
            case DECIMAL, DOUBLE -> {
                String digits = dice.of("0.25", "1.00", "2.00", "3.33");
                yield new Piece.Constant(digits, new BigDecimal(digits));
            }
            case TEXT, LOOSE_TEXT -> string(dice.of("a", "A", "b", "ab", "", "á"));
            case MOMENT -> string(dice.of("2024-01-01", "2024-01-02", "2024-01-03"));
            case BYTES -> dice.of("x'61'", "x'62'", "x'41'");
        };
    }

    private Piece.Constant integer(int low, int high) {
        int value = dice.between(low, high);
        return new Piece.Constant(Integer.toString(value), value);
    }

    private static Piece.Constant string(String value) {
        return new Piece.Constant("'" + value + "'", value);
    }
}
