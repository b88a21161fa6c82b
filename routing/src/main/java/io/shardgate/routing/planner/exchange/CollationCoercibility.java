package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import java.util.Optional;
import java.util.Set;

/**
 * Detects text whose collation coercibility a copy would change. Text computed from literals takes the collation of a
 * column that it is compared with, even from inside a derived table. Stored in a copy, it keeps its own collation.
 */
final class CollationCoercibility {
    private static final Set<String> MAKE_TEXT = Set.of(
            "BIN",
            "CONCAT",
            "CONCAT_WS",
            "CONV",
            "DAYNAME",
            "FORMAT",
            "GROUP_CONCAT",
            "HEX",
            "LEFT",
            "LOWER",
            "LPAD",
            "MD5",
            "MONTHNAME",
            "OCT",
            "RIGHT",
            "RPAD",
            "SHA1",
            "SHA2",
            "SUBSTR",
            "SUBSTRING",
            "TRIM",
            "UPPER");
    private static final Set<String> NEVER_COERCIBLE = Set.of("AVG", "CAST", "CONVERT", "COUNT", "ROUND", "SUM");
    /** Functions whose first argument only selects among the others, and so doesn't affect the collation. */
    private static final Set<String> CHOOSE = Set.of("ELT", "IF");

    private final BoundStatement statement;
    private final Bindings bindings;

    private CollationCoercibility(BoundStatement statement) {
        this.statement = statement;
        this.bindings = statement.bindings();
    }

    /** Whether the table has a column of coercible text that may be compared or combined with other text. */
    static boolean mattersIn(QueryTable table, BoundStatement statement) {
        CollationCoercibility text = new CollationCoercibility(statement);
        return table.columns().stream().anyMatch(column -> text.isCoercible(column) && text.mayMeetText(column));
    }

    /** Refuses mixed character sets, where a changed coercibility is silent. Within utf8mb4, MySQL raises an error. */
    static void refuseIfStoringChangesAnswers(QueryTable table, BoundStatement statement) {
        boolean usesOtherCharset = statement.bindings().blocks().stream()
                .flatMap(block -> block.columnsUsed().stream())
                .flatMap(column -> column.type().stream())
                .anyMatch(type -> ValueKind.of(type) == ValueKind.TEXT && !"utf8mb4".equals(type.charset()));
        if (usesOtherCharset && mattersIn(table, statement)) {
            throw ErrorCode.UNSUPPORTED.error("computed text of a common table that is stored across shards,"
                    + " beside a column that isn't utf8mb4; CAST the text to that character set");
        }
    }

    private boolean isCoercible(ColumnRef column) {
        return column.relation() instanceof QueryTable table
                && table.query()
                        .outputsAt(column.index())
                        .allMatch(output -> output.column() != null
                                ? isCoercible(output.column())
                                : isCoercible(output.item().expr())
                                        || isNull(output.item().expr()));
    }

    private boolean isNull(Expr expr) {
        return expr instanceof Expr.Constant
                && statement.tokens().is(expr.span().from(), "NULL");
    }

    private boolean isCoercible(Expr expr) {
        return switch (expr) {
            case Expr.Column name -> bindings.isColumn(name, this::isCoercible);
            case Expr.Constant constant ->
                Set.of(TokenKind.STRING, TokenKind.NATIONAL_STRING, TokenKind.INTRODUCER, TokenKind.PARAMETER)
                        .contains(statement.tokens().kind(constant.span().from()));
            case Expr.Call call ->
                !Functions.isOneOf(call, NEVER_COERCIBLE)
                        && (Functions.isOneOf(call, CHOOSE)
                                || call.arguments().stream()
                                        .noneMatch(argument -> bindings.isColumn(argument, ValueKind.TEXT::isKindOf)))
                        && (Functions.isOneOf(call, MAKE_TEXT)
                                || call.arguments().stream().anyMatch(this::isCoercible));
            case Expr.Other other -> other.children().stream().anyMatch(this::isCoercible);
            default -> false;
        };
    }

    /** Conservative: a column's uses are examined only in the outermost block, and elsewhere are assumed. */
    private boolean mayMeetText(ColumnRef column) {
        Block block = bindings.blockOf(column.relation());
        if (!bindings.root().onlyBlock().equals(Optional.of(block))) {
            return true;
        }
        return block.conditions().stream()
                        .anyMatch(condition ->
                                condition.test() instanceof Condition.Equates(ColumnRef left, ColumnRef right)
                                        && (left.equals(column) || right.equals(column)))
                || bindings.blocks().stream()
                        .anyMatch(other ->
                                !other.equals(block) && other.columnsUsed().contains(column))
                || block.nodes()
                        .filter(node -> !(node instanceof Expr.And || node instanceof Expr.Or))
                        .anyMatch(node -> node.walk().anyMatch(part -> is(part, column))
                                && node.walk().anyMatch(part -> !is(part, column) && mayBeText(part)));
    }

    private boolean is(Expr expr, ColumnRef column) {
        return bindings.column(expr).equals(Optional.of(column));
    }

    private boolean mayBeText(Expr expr) {
        return expr instanceof Expr.Subquery
                || expr instanceof Expr.Variable
                || (expr instanceof Expr.Column && !Materializability.isExactNumber(expr, statement));
    }
}
