package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Sums;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides whether storing a query's result in a temporary table leaves the outer query's answer unchanged. It may not:
 * a quotient has more digits than its type shows, and computed text loses its collation coercibility.
 */
final class Materializability {
    private static final Set<String> OF_NUMBERS = Set.of("SUM", "ABS", "FLOOR", "CEIL", "CEILING");
    private static final Set<String> WHOLE_NUMBERS =
            Set.of("COUNT", "YEAR", "MONTH", "DAY", "EXTRACT", "LENGTH", "ROW_NUMBER", "RANK", "DENSE_RANK");
    private static final Set<String> PARTS_OF_TEXT = Set.of("SUBSTRING", "SUBSTR", "LEFT", "RIGHT", "UPPER", "LOWER");

    private Materializability() {}

    static boolean isMovable(QueryTable table, BoundStatement statement) {
        BoundQuery query = table.query();
        if (table.isSubquery(Expr.Use.EXISTS)) {
            return true;
        }
        Optional<Block> only = query.onlyBlock();
        if (query.arms().stream().anyMatch(arm -> arm.select().rollup())) {
            // With ROLLUP, MySQL ignores the derived table's column list, by which the plan names the columns.
            return false;
        }
        boolean derived = !(table.origin() instanceof QueryTable.Subquery);
        if (derived && CollationCoercibility.mattersIn(table, statement)) {
            return false;
        }
        if (only.isEmpty()) {
            // MySQL materializes a derived set operation anyway, so a copy changes nothing.
            return !query.operations().isEmpty() && derived;
        }
        Block block = only.get();
        if (derived
                && (block.isGrouped()
                        || block.select().distinct()
                        || block.limit() != null
                        || !block.windows().isEmpty())) {
            return true;
        }
        // The outer query can inherit a derived table's ORDER BY, which a copy would lose.
        return (!derived || block.orderBy().isEmpty())
                && block.outputs().stream()
                        .allMatch(output -> output.column() != null
                                ? output.column().stored().isPresent()
                                : storesExactly(output.item().expr(), statement));
    }

    /** Whether running the query twice gives the same rows. */
    static boolean isRepeatable(BoundQuery query) {
        return query.allNodes().noneMatch(Functions::isVolatile)
                && query.allBlocks().stream()
                        .allMatch(block ->
                                block.limit() == null && block.windows().isEmpty());
    }

    private static boolean storesExactly(Expr expr, BoundStatement statement) {
        if (isExactNumber(expr, statement)) {
            return true;
        }
        Optional<ValueKind> argument = expr.children().stream()
                .findFirst()
                .flatMap(statement.bindings()::column)
                .flatMap(ColumnRef::stored)
                .map(column -> ValueKind.of(column.type()));
        return (Functions.isOneOf(expr, Set.of("MIN", "MAX"))
                        && argument.filter(Materializability::hasPlainOrder).isPresent())
                || (Functions.isOneOf(expr, PARTS_OF_TEXT)
                        && argument.equals(Optional.of(ValueKind.TEXT))
                        && expr.children().stream().skip(1).allMatch(child -> isExactNumber(child, statement)));
    }

    static boolean hasPlainOrder(ValueKind kind) {
        return !Set.of(ValueKind.ENUMERATED, ValueKind.BIT, ValueKind.JSON, ValueKind.OTHER)
                .contains(kind);
    }

    /** True only if the value is certain to be an integer, or a decimal with no digits beyond its type's scale. */
    static boolean isExactNumber(Expr expr, BoundStatement statement) {
        Tokens tokens = statement.tokens();
        return switch (expr) {
            case Expr.Column column -> statement.bindings().isColumn(column, found -> isExactNumber(found, statement));
            case Expr.Constant constant ->
                Set.of(TokenKind.INTEGER, TokenKind.DECIMAL)
                        .contains(tokens.kind(constant.span().to() - 1));
            case Expr.Call call ->
                Functions.isOneOf(call, WHOLE_NUMBERS)
                        || (Functions.isOneOf(call, OF_NUMBERS)
                                && call.arguments().stream().allMatch(child -> isExactNumber(child, statement)));
            case Expr.Other other ->
                !other.children().isEmpty()
                        && isArithmetic(other, tokens)
                        && !Sums.hasTooManyPlaces(other, statement)
                        && other.children().stream().allMatch(child -> isExactNumber(child, statement));
            default -> false;
        };
    }

    static boolean isExactNumber(ColumnRef column, BoundStatement statement) {
        if (column.type().isPresent()) {
            return ValueKind.of(column.type().get()).isExactNumber();
        }
        return column.output()
                .filter(output -> output.column() != null
                        ? isExactNumber(output.column(), statement)
                        : isExactNumber(output.item().expr(), statement))
                .isPresent();
    }

    /** Whether nothing but +, - and * stands between the operands. */
    private static boolean isArithmetic(Expr.Other other, Tokens tokens) {
        int position = other.span().from();
        for (Expr child : Lists.concat(
                other.children(),
                List.of(new Expr.Other(Span.before(other.span().to()), List.of())))) {
            for (; position < child.span().from(); position++) {
                if (!Set.of("+", "-", "*", "(", ")").contains(tokens.word(position))) {
                    return false;
                }
            }
            position = child.span().to();
        }
        return true;
    }
}
