package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Prints a tree's structure, with the text of each leaf's span. */
record Outline(Tokens tokens, Dml statement) {
    static Outline of(String sql) {
        return of(sql, Dialect.DEFAULT);
    }

    static Outline of(String sql, Dialect dialect) {
        Tokens tokens = Lexer.lex(sql, dialect);
        return new Outline(tokens, DmlParser.parse(tokens));
    }

    Query query() {
        return ((Dml.Read) statement).query();
    }

    Query.Select select() {
        return (Query.Select) query().body();
    }

    Source from() {
        return Objects.requireNonNull(select().from());
    }

    Expr firstItem() {
        return select().items().getFirst().expr();
    }

    String text(@Nullable Span span) {
        return span == null ? "" : tokens.text(span.from(), span.to());
    }

    String text(Query.@Nullable Clause clause) {
        return clause == null ? "" : text(clause.span());
    }

    String print(Expr expr) {
        String label = switch (expr) {
            case Expr.Comparison comparison -> comparison.operator().name();
            case Expr.Call call -> call.name();
            case Expr.Subquery subquery -> subquery.use().name();
            case Expr.In in -> in.negated() ? "NotIn" : "In";
            case Expr.Between between -> between.negated() ? "NotBetween" : "Between";
            case Expr.IsNull isNull -> isNull.negated() ? "IsNotNull" : "IsNull";
            default -> expr.getClass().getSimpleName();
        };
        return switch (label) {
            case "Column", "Variable", "Star" -> text(expr.span());
            case "Constant", "ConstantList" -> "#" + text(expr.span());
            default -> expr.children().stream().map(this::print).collect(Collectors.joining(" ", label + "[", "]"));
        };
    }

    String print(Source source) {
        if (!(source instanceof Source.Join join)) {
            return text(source.span());
        }
        String condition =
                join.on() != null ? " " + text(join.on()) : join.using().isEmpty() ? "" : " " + join.using();
        return "<%s %s%s %s%s>"
                .formatted(
                        print(join.left()),
                        join.natural() ? "NATURAL " : "",
                        join.kind(),
                        print(join.right()),
                        condition);
    }

    String print(Query.Body body) {
        return body instanceof Query.SetOperation set
                ? "<%s %s%s %s>"
                        .formatted(print(set.left()), set.operator(), set.all() ? " ALL" : "", print(set.right()))
                : text(body.span());
    }
}
