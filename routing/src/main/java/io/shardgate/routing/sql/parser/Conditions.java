package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Parses the logical and comparison operators of an expression, by way of a {@link Skeleton} for JSqlParser. */
record Conditions(ParseContext context, TokenCursor cursor) {
    static final Map<String, Expr.Operator> COMPARISONS = Map.of(
            "=", Expr.Operator.EQUAL,
            "<=>", Expr.Operator.NULL_SAFE_EQUAL,
            "<>", Expr.Operator.NOT_EQUAL,
            "!=", Expr.Operator.NOT_EQUAL,
            "<", Expr.Operator.LESS,
            "<=", Expr.Operator.LESS_OR_EQUAL,
            ">", Expr.Operator.GREATER,
            ">=", Expr.Operator.GREATER_OR_EQUAL);

    /** An operator and its right operands. {@code spelling} adds it to a skeleton; null if planning ignores it. */
    private record Predicate(
            List<Operand> operands, @Nullable Consumer<Skeleton> spelling) {}

    Operand expression() {
        Skeleton skeleton = new Skeleton(cursor);
        spell(skeleton);
        return new ExpressionTree(skeleton).convert(skeleton.parseExpression());
    }

    /** An expression up to the first AND, OR or XOR. */
    Operand factor() {
        Skeleton skeleton = new Skeleton(cursor);
        spellFactor(skeleton);
        return new ExpressionTree(skeleton).convert(skeleton.parseExpression());
    }

    /** An expression, or DEFAULT. */
    Operand value() {
        return cursor.at("DEFAULT") && !cursor.at("DEFAULT", "(")
                ? Operand.other(Span.token(cursor.next()), List.of())
                : expression();
    }

    void spell(Skeleton skeleton) {
        spellFactor(skeleton);
        for (Skeleton.Word connective = connective(); connective != null; connective = connective()) {
            spellFactor(skeleton.add(connective));
        }
    }

    /** JSqlParser gives XOR too low a precedence, so XOR is sent as OR and {@link ExpressionTree} regroups it. */
    private Skeleton.@Nullable Word connective() {
        if (cursor.acceptAny("AND", "&&")) {
            return Skeleton.Word.AND;
        }
        boolean pipesAsOr = !context.tokens.dialect().pipesAsConcat();
        return cursor.acceptAny("OR", "XOR") || (pipesAsOr && cursor.accept("||")) ? Skeleton.Word.OR : null;
    }

    private void spellFactor(Skeleton skeleton) {
        if (!context.tokens.dialect().highNotPrecedence() && cursor.at("NOT")) {
            skeleton.add(Skeleton.Word.NOT);
            while (cursor.at("NOT")) {
                cursor.next();
            }
        }
        Operand first = context.operands.operand();
        List<Predicate> predicates = predicates();
        Consumer<Skeleton> spelling =
                predicates.size() == 1 ? predicates.getFirst().spelling() : null;
        if (spelling != null) {
            spelling.accept(skeleton.placeholder(first));
        } else if (predicates.isEmpty()) {
            skeleton.placeholder(first);
        } else {
            // A chain such as a = b = 1 doesn't imply a = b, so it becomes one opaque node.
            List<Operand> operands = new ArrayList<>(List.of(first));
            predicates.forEach(predicate -> operands.addAll(predicate.operands()));
            skeleton.placeholder(Operand.other(cursor.since(first.outer().from()), operands));
        }
    }

    /**
     * Reads the predicates after an operand, and stops exactly where MySQL's grammar does. That matters in {@code a AND
     * @x := b IN (1) IN (2) OR c}, where the second IN ends the assignment, so that the OR is outermost.
     */
    private List<Predicate> predicates() {
        List<Predicate> predicates = new ArrayList<>();
        boolean afterOperand = true;
        while (true) {
            if (cursor.accept("IS")) {
                boolean negated = cursor.accept("NOT");
                if (cursor.acceptAny("TRUE", "FALSE", "UNKNOWN")) {
                    predicates.add(opaque());
                    return predicates;
                }
                predicates.add(isNull(negated));
                afterOperand = false;
            } else if (context.acceptAny(COMPARISONS.keySet())) {
                afterOperand =
                        !(context.queries.opensAt(cursor.position() + 1) && cursor.acceptAny("ANY", "SOME", "ALL"));
                predicates.add(
                        afterOperand ? comparison() : opaque(Operand.of(context.queries.subquery(Expr.Use.SET))));
            } else {
                boolean between = cursor.at("BETWEEN") || cursor.at("NOT", "BETWEEN");
                Predicate predicate = afterOperand ? predicate() : null;
                if (predicate == null) {
                    return predicates;
                }
                predicates.add(predicate);
                afterOperand = between;
            }
        }
    }

    private @Nullable Predicate predicate() {
        if (cursor.accept("SOUNDS", "LIKE")) {
            return opaque(context.operands.operand());
        }
        if (cursor.accept("MEMBER", "OF") || (cursor.at("MEMBER", "(") && cursor.accept("MEMBER"))) {
            return opaque(context.parenthesised(this::expression));
        }
        boolean negated = cursor.accept("NOT");
        if (cursor.accept("IN")) {
            Operand candidates = Operand.of(candidates());
            return new Predicate(
                    List.of(candidates),
                    skeleton -> not(skeleton, negated)
                            .add(Skeleton.Word.IN, Skeleton.Word.OPEN)
                            .placeholder(candidates)
                            .add(Skeleton.Word.CLOSE));
        }
        if (cursor.accept("BETWEEN")) {
            return between(negated);
        }
        if (cursor.accept("LIKE")) {
            return like(negated);
        }
        if (cursor.acceptAny("REGEXP", "RLIKE")) {
            return opaque(context.operands.operand());
        }
        if (negated) {
            throw cursor.error("expected IN, BETWEEN, LIKE or REGEXP");
        }
        return null;
    }

    private Predicate comparison() {
        Operand right = context.operands.operand();
        return new Predicate(
                List.of(right), skeleton -> skeleton.add(Skeleton.Word.EQUALS).placeholder(right));
    }

    private Predicate isNull(boolean negated) {
        cursor.expect("NULL");
        return new Predicate(
                List.of(),
                skeleton -> not(skeleton.add(Skeleton.Word.IS), negated).add(Skeleton.Word.NULL));
    }

    private Expr candidates() {
        int from = cursor.position();
        if (cursor.kind() == TokenKind.CONSTANT_LIST) {
            return new Expr.ConstantList(Span.token(cursor.next()));
        }
        if (context.queries.opensAt(from)) {
            return context.queries.subquery(Expr.Use.SET);
        }
        List<Operand> items = context.parenthesisedList(this::expression);
        return new Expr.Row(cursor.since(from), Operand.expressions(items));
    }

    private Predicate between(boolean negated) {
        Operand low = context.operands.operand();
        cursor.expect("AND");
        Operand high = context.operands.operand();
        return new Predicate(
                List.of(low, high),
                skeleton -> not(skeleton, negated)
                        .add(Skeleton.Word.BETWEEN)
                        .placeholder(low)
                        .add(Skeleton.Word.AND)
                        .placeholder(high));
    }

    private Predicate like(boolean negated) {
        Operand pattern = context.operands.concatenation();
        if (cursor.accept("ESCAPE")) {
            return opaque(pattern, context.operands.concatenation());
        }
        return negated
                ? opaque(pattern)
                : new Predicate(
                        List.of(pattern),
                        skeleton -> skeleton.add(Skeleton.Word.LIKE).placeholder(pattern));
    }

    private static Predicate opaque(Operand... operands) {
        return new Predicate(List.of(operands), null);
    }

    private static Skeleton not(Skeleton skeleton, boolean negated) {
        return negated ? skeleton.add(Skeleton.Word.NOT) : skeleton;
    }
}
