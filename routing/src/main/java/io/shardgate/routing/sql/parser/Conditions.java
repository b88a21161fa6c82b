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

/** Respells the logical and comparison operators of an expression for JSqlParser. */
final class Conditions {
    static final Map<String, Expr.Operator> COMPARISONS = Map.of(
            "=", Expr.Operator.EQUAL,
            "<=>", Expr.Operator.NULL_SAFE_EQUAL,
            "<>", Expr.Operator.NOT_EQUAL,
            "!=", Expr.Operator.NOT_EQUAL,
            "<", Expr.Operator.LESS,
            "<=", Expr.Operator.LESS_OR_EQUAL,
            ">", Expr.Operator.GREATER,
            ">=", Expr.Operator.GREATER_OR_EQUAL);

    /** An operator with the operands after it; {@code spelling} is null where the tree has no node for it. */
    private record Predicate(
            List<Operand> operands, @Nullable Consumer<Script> spelling) {}

    private final Reading reading;
    private final TokenCursor cursor;

    Conditions(Reading reading, TokenCursor cursor) {
        this.reading = reading;
        this.cursor = cursor;
    }

    Operand expression() {
        Script script = new Script(cursor);
        spell(script);
        return new ExpressionTree(script).convert(script.parseExpression());
    }

    /** An expression up to the first AND, OR or XOR. */
    Operand factor() {
        Script script = new Script(cursor);
        spellFactor(script);
        return new ExpressionTree(script).convert(script.parseExpression());
    }

    /** An expression, or DEFAULT. */
    Operand value() {
        return cursor.at("DEFAULT") && !cursor.at("DEFAULT", "(")
                ? Operand.other(Span.token(cursor.next()), List.of())
                : expression();
    }

    void spell(Script script) {
        spellFactor(script);
        for (Script.Word connective = connective(); connective != null; connective = connective()) {
            spellFactor(script.add(connective));
        }
    }

    /** JSqlParser binds XOR too loosely, so it goes as OR, and {@link ExpressionTree} regroups it. */
    private Script.@Nullable Word connective() {
        if (cursor.acceptAny("AND", "&&")) {
            return Script.Word.AND;
        }
        boolean pipesAsOr = !reading.tokens.dialect().pipesAsConcat();
        return cursor.acceptAny("OR", "XOR") || (pipesAsOr && cursor.accept("||")) ? Script.Word.OR : null;
    }

    private void spellFactor(Script script) {
        if (!reading.tokens.dialect().highNotPrecedence() && cursor.at("NOT")) {
            script.add(Script.Word.NOT);
            while (cursor.at("NOT")) {
                cursor.next();
            }
        }
        Operand first = reading.operands.operand();
        List<Predicate> predicates = predicates();
        Consumer<Script> spelling =
                predicates.size() == 1 ? predicates.getFirst().spelling() : null;
        if (spelling != null) {
            spelling.accept(script.placeholder(first));
        } else if (predicates.isEmpty()) {
            script.placeholder(first);
        } else {
            // No link of a chain such as a = b = 1 holds by itself.
            List<Operand> operands = new ArrayList<>(List.of(first));
            predicates.forEach(predicate -> operands.addAll(predicate.operands()));
            script.placeholder(Operand.other(cursor.since(first.outer().from()), operands));
        }
    }

    /**
     * Stops exactly where MySQL's grammar does. That matters inside an assignment: in {@code a AND @x := b IN (1) IN
     * (2) OR c} the second IN ends the assignment, so the OR is outermost.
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
            } else if (reading.acceptAny(COMPARISONS.keySet())) {
                afterOperand =
                        !(reading.queries.opensAt(cursor.position() + 1) && cursor.acceptAny("ANY", "SOME", "ALL"));
                predicates.add(
                        afterOperand ? comparison() : opaque(Operand.of(reading.queries.subquery(Expr.Use.SET))));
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
            return opaque(reading.operands.operand());
        }
        if (cursor.accept("MEMBER", "OF") || (cursor.at("MEMBER", "(") && cursor.accept("MEMBER"))) {
            return opaque(reading.parenthesised(this::expression));
        }
        boolean negated = cursor.accept("NOT");
        if (cursor.accept("IN")) {
            Operand candidates = Operand.of(candidates());
            return new Predicate(
                    List.of(candidates),
                    script -> not(script, negated)
                            .add(Script.Word.IN, Script.Word.OPEN)
                            .placeholder(candidates)
                            .add(Script.Word.CLOSE));
        }
        if (cursor.accept("BETWEEN")) {
            return between(negated);
        }
        if (cursor.accept("LIKE")) {
            return like(negated);
        }
        if (cursor.acceptAny("REGEXP", "RLIKE")) {
            return opaque(reading.operands.operand());
        }
        if (negated) {
            throw cursor.error("expected IN, BETWEEN, LIKE or REGEXP");
        }
        return null;
    }

    private Predicate comparison() {
        Operand right = reading.operands.operand();
        return new Predicate(
                List.of(right), script -> script.add(Script.Word.EQUALS).placeholder(right));
    }

    private Predicate isNull(boolean negated) {
        cursor.expect("NULL");
        return new Predicate(
                List.of(), script -> not(script.add(Script.Word.IS), negated).add(Script.Word.NULL));
    }

    private Expr candidates() {
        int from = cursor.position();
        if (cursor.kind() == TokenKind.CONSTANT_LIST) {
            return new Expr.ConstantList(Span.token(cursor.next()));
        }
        if (reading.queries.opensAt(from)) {
            return reading.queries.subquery(Expr.Use.SET);
        }
        List<Operand> items = reading.parenthesisedList(this::expression);
        return new Expr.Row(cursor.since(from), Operand.expressions(items));
    }

    private Predicate between(boolean negated) {
        Operand low = reading.operands.operand();
        cursor.expect("AND");
        Operand high = reading.operands.operand();
        return new Predicate(
                List.of(low, high),
                script -> not(script, negated)
                        .add(Script.Word.BETWEEN)
                        .placeholder(low)
                        .add(Script.Word.AND)
                        .placeholder(high));
    }

    private Predicate like(boolean negated) {
        Operand pattern = reading.operands.concatenation();
        if (cursor.accept("ESCAPE")) {
            return opaque(pattern, reading.operands.concatenation());
        }
        return negated
                ? opaque(pattern)
                : new Predicate(
                        List.of(pattern), script -> script.add(Script.Word.LIKE).placeholder(pattern));
    }

    private static Predicate opaque(Operand... operands) {
        return new Predicate(List.of(operands), null);
    }

    private static Script not(Script script, boolean negated) {
        return negated ? script.add(Script.Word.NOT) : script;
    }
}
