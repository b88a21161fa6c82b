package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads what stands between comparison operators. Arithmetic stays a flat list, since only MySQL evaluates it. */
record Operands(ParseContext context, TokenCursor cursor) {
    private static final Set<String> PREFIXES = Set.of("+", "-", "~", "!", "BINARY");
    private static final Set<String> INFIXES = Set.of("+", "-", "*", "/", "%", "DIV", "MOD", "|", "&", "^", "<<", ">>");

    Operand operand() {
        return joinedBy(INFIXES);
    }

    /** An operand without arithmetic, as after LIKE. */
    Operand concatenation() {
        return joinedBy(Set.of());
    }

    private Operand joinedBy(Set<String> infixes) {
        context.descend();
        int from = cursor.position();
        List<Operand> terms = new ArrayList<>();
        do {
            boolean added = !terms.isEmpty() && (previousIs("+") || previousIs("-"));
            terms.add(added && atInterval() ? interval() : term());
        } while (context.acceptAny(infixes) || (context.tokens.dialect().pipesAsConcat() && cursor.accept("||")));
        context.ascend();
        return terms.size() == 1 ? terms.getFirst() : Operand.other(cursor.since(from), terms);
    }

    Expr.Column column() {
        int from = cursor.position();
        List<String> names = new ArrayList<>();
        do {
            names.add(cursor.name());
        } while (names.size() < 3 && cursor.accept("."));
        return new Expr.Column(cursor.since(from), fromEnd(names, 3), fromEnd(names, 2), names.getLast());
    }

    /** {@code *}, {@code t.*} or {@code k.t.*}, if one comes next. */
    Expr.@Nullable Star star() {
        int from = cursor.position();
        List<String> names = new ArrayList<>();
        while (names.size() < 2 && context.tokens.is(cursor.position() + 1, ".") && cursor.atName()) {
            names.add(cursor.name());
            cursor.next();
        }
        if (cursor.accept("*")) {
            return new Expr.Star(cursor.since(from), fromEnd(names, 2), fromEnd(names, 1));
        }
        cursor.moveTo(from);
        return null;
    }

    private static @Nullable String fromEnd(List<String> names, int place) {
        return names.size() < place ? null : names.get(names.size() - place);
    }

    private boolean previousIs(String symbol) {
        return context.tokens.is(cursor.position() - 1, symbol);
    }

    private boolean atConstant() {
        return !cursor.atEnd() && Constants.end(context.tokens, cursor.position()) > cursor.position();
    }

    private Operand term() {
        int from = cursor.position();
        while (!atConstant()
                && (PREFIXES.contains(context.peek())
                        || (context.tokens.dialect().highNotPrecedence() && cursor.at("NOT")))) {
            cursor.next();
        }
        int primaryStart = cursor.position();
        Operand primary = primary();
        // MySQL drops a unary plus, so that in ORDER BY what follows it is still an alias or a position.
        if ((primary.expr() instanceof Expr.Column || primary.expr() instanceof Expr.Constant)
                && IntStream.range(from, primaryStart).allMatch(index -> context.tokens.is(index, "+"))) {
            primary = new Operand(cursor.since(from), primary.expr());
        }
        while (cursor.accept("COLLATE")) {
            if (!cursor.accept("BINARY")) {
                cursor.nameOrString();
            }
        }
        return primary.outer().equals(cursor.since(from))
                ? primary
                : Operand.other(cursor.since(from), List.of(primary));
    }

    private Operand primary() {
        int from = cursor.position();
        if (atConstant()) {
            cursor.moveTo(Constants.end(context.tokens, from));
            return Operand.of(new Expr.Constant(cursor.since(from)));
        }
        return switch (cursor.kind()) {
            case USER_VARIABLE, SYSTEM_VARIABLE -> variable();
            // The lexer also folds the parentheses in POSITION('a' IN ('abc')), which are no IN list.
            case CONSTANT_LIST -> Operand.of(new Expr.ConstantList(Span.token(cursor.next())));
            default -> {
                if (cursor.at("(")) {
                    yield group();
                }
                if (atInterval()) {
                    yield leadingInterval();
                }
                yield cursor.at("ROW", "(") ? Operand.of(row()) : wordLed();
            }
        };
    }

    private Operand wordLed() {
        int from = cursor.position();
        List<Operand> operands = new ArrayList<>();
        if (cursor.accept("CASE")) {
            readCase(operands);
        } else if (cursor.accept("EXISTS")) {
            operands.add(Operand.of(context.queries.subquery(Expr.Use.EXISTS)));
        } else if (cursor.accept("{")) {
            cursor.name();
            operands.add(context.conditions.expression());
            cursor.expect("}");
        } else if (context.calls.comesNext()) {
            return Operand.of(context.calls.call());
        } else if (!cursor.atName()) {
            throw cursor.error("expected an expression");
        } else {
            operands.add(Operand.of(column()));
            if (!cursor.acceptAny("->", "->>")) {
                return operands.getFirst();
            }
            operands.add(Operand.of(new Expr.Constant(Span.token(context.expect(TokenKind.STRING, "a JSON path")))));
        }
        return Operand.other(cursor.since(from), operands);
    }

    private void readCase(List<Operand> operands) {
        if (!cursor.at("WHEN")) {
            operands.add(context.conditions.expression());
        }
        do {
            cursor.expect("WHEN");
            operands.add(context.conditions.expression());
            cursor.expect("THEN");
            operands.add(context.conditions.expression());
        } while (cursor.at("WHEN"));
        if (cursor.accept("ELSE")) {
            operands.add(context.conditions.expression());
        }
        cursor.expect("END");
    }

    private Operand variable() {
        int from = cursor.next();
        boolean system = context.tokens.kind(from) == TokenKind.SYSTEM_VARIABLE;
        while (system && cursor.accept(".")) {
            cursor.nameOrString();
        }
        Operand variable = Operand.of(new Expr.Variable(cursor.since(from)));
        if (system || !cursor.accept(":=")) {
            return variable;
        }
        // The right side of := extends as far as it can, even over OR.
        Operand value = context.conditions.expression();
        return Operand.other(cursor.since(from), List.of(variable, value));
    }

    private Operand group() {
        int from = cursor.position();
        if (context.queries.opensAt(from)) {
            return Operand.of(context.queries.subquery(Expr.Use.SCALAR));
        }
        List<Operand> items = context.parenthesisedList(context.conditions::expression);
        Span span = cursor.since(from);
        return new Operand(
                span, items.size() == 1 ? items.getFirst().expr() : new Expr.Row(span, Operand.expressions(items)));
    }

    /** {@code ROW(..)}; the span includes the word. */
    Expr.Row row() {
        int from = cursor.position();
        cursor.expect("ROW");
        List<Operand> items = context.possiblyEmptyList(context.conditions::value);
        return new Expr.Row(cursor.since(from), Operand.expressions(items));
    }

    /** Whether INTERVAL starts a time interval. With several arguments in parentheses, it is a function. */
    private boolean atInterval() {
        if (!cursor.at("INTERVAL", "(")) {
            return cursor.at("INTERVAL");
        }
        int opening = cursor.position() + 1;
        return context.queries.opensAt(opening)
                || new TokenCursor(context.tokens, opening + 1, context.tokens.closing(opening))
                                .splitAtCommas()
                                .size()
                        < 2;
    }

    private Operand interval() {
        int from = cursor.next();
        Operand amount = context.conditions.expression();
        context.expect(TokenKind.WORD, "a unit of time");
        return Operand.other(cursor.since(from), List.of(amount));
    }

    /** MySQL reads {@code INTERVAL 1 DAY + a = b} as {@code INTERVAL 1 DAY + (a = b)}. */
    private Operand leadingInterval() {
        Operand interval = interval();
        if (!cursor.accept("+")) {
            return interval;
        }
        Operand date = context.conditions.factor();
        return Operand.other(interval.through(date), List.of(interval, date));
    }
}
