package io.shardgate.routing.sql.parser;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import net.sf.jsqlparser.expression.BinaryExpression;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.expression.NotExpression;
import net.sf.jsqlparser.expression.operators.conditional.AndExpression;
import net.sf.jsqlparser.expression.operators.conditional.OrExpression;
import net.sf.jsqlparser.expression.operators.relational.Between;
import net.sf.jsqlparser.expression.operators.relational.EqualsTo;
import net.sf.jsqlparser.expression.operators.relational.ExpressionList;
import net.sf.jsqlparser.expression.operators.relational.InExpression;
import net.sf.jsqlparser.expression.operators.relational.IsNullExpression;
import net.sf.jsqlparser.expression.operators.relational.LikeExpression;
import net.sf.jsqlparser.schema.Column;

/** Converts JSqlParser's tree of a {@link Skeleton} into an {@link Expr}. Spans come from the placeholders. */
final class ExpressionTree {
    private final Skeleton skeleton;
    private final Tokens tokens;

    ExpressionTree(Skeleton skeleton) {
        this.skeleton = skeleton;
        this.tokens = skeleton.tokens();
    }

    Operand convert(Expression expression) {
        return switch (expression) {
            case Column placeholder -> (Operand) skeleton.part(placeholder.getColumnName());
            case OrExpression or -> disjunction(flatten(or));
            case AndExpression and -> {
                List<Operand> operands = flatten(and);
                yield Operand.of(new Expr.And(span(operands), Operand.expressions(operands)));
            }
            case NotExpression not -> negation(convert(not.getExpression()));
            case EqualsTo comparison ->
                comparison(convert(comparison.getLeftExpression()), convert(comparison.getRightExpression()));
            case InExpression in -> {
                Operand value = convert(in.getLeftExpression());
                Operand candidates = convert(((ExpressionList<?>) in.getRightExpression()).getFirst());
                yield Operand.of(new Expr.In(value.through(candidates), in.isNot(), value.expr(), candidates.expr()));
            }
            case Between between -> {
                Operand value = convert(between.getLeftExpression());
                Operand low = convert(between.getBetweenExpressionStart());
                Operand high = convert(between.getBetweenExpressionEnd());
                yield Operand.of(
                        new Expr.Between(value.through(high), between.isNot(), value.expr(), low.expr(), high.expr()));
            }
            case LikeExpression like -> {
                Operand value = convert(like.getLeftExpression());
                Operand pattern = convert(like.getRightExpression());
                yield Operand.of(new Expr.Like(value.through(pattern), value.expr(), pattern.expr()));
            }
            case IsNullExpression isNull -> {
                Operand value = convert(isNull.getLeftExpression());
                Span span = new Span(value.outer().from(), value.outer().to() + (isNull.isNot() ? 3 : 2));
                yield Operand.of(new Expr.IsNull(span, isNull.isNot(), value.expr()));
            }
            default ->
                throw ErrorCode.INTERNAL.error(
                        "JSqlParser gave a " + expression.getClass().getSimpleName());
        };
    }

    /** The operands of a chain of AND or OR. A long chain is a deep tree, so this loops to spare the stack. */
    private List<Operand> flatten(BinaryExpression chain) {
        List<Operand> operands = new ArrayList<>();
        Deque<Expression> pending = new ArrayDeque<>(List.of(chain));
        while (!pending.isEmpty()) {
            Expression next = pending.pop();
            if (next instanceof BinaryExpression link && link.getClass() == chain.getClass()) {
                pending.push(link.getRightExpression());
                pending.push(link.getLeftExpression());
            } else {
                operands.add(convert(next));
            }
        }
        return operands;
    }

    /** Restores XOR, which was sent as OR, and which binds more tightly than OR. */
    private Operand disjunction(List<Operand> operands) {
        List<Operand> alternatives = new ArrayList<>();
        int first = 0;
        for (int end = 1; end <= operands.size(); end++) {
            if (end == operands.size()
                    || !tokens.is(operands.get(end - 1).outer().to(), "XOR")) {
                List<Operand> run = operands.subList(first, end);
                alternatives.add(run.size() == 1 ? run.getFirst() : Operand.other(span(run), run));
                first = end;
            }
        }
        return alternatives.size() == 1
                ? alternatives.getFirst()
                : Operand.of(new Expr.Or(span(alternatives), Operand.expressions(alternatives)));
    }

    /** One NOT in the skeleton stands for any number of consecutive NOTs. */
    private Operand negation(Operand operand) {
        int from = operand.outer().from();
        while (tokens.is(from - 1, "NOT")) {
            from--;
        }
        return Operand.other(new Span(from, operand.outer().to()), List.of(operand));
    }

    private Operand comparison(Operand left, Operand right) {
        Expr.Operator operator = Objects.requireNonNull(
                Conditions.COMPARISONS.get(tokens.word(left.outer().to())));
        return Operand.of(new Expr.Comparison(left.through(right), operator, left.expr(), right.expr()));
    }

    private static Span span(List<Operand> operands) {
        return operands.getFirst().through(operands.getLast());
    }
}
