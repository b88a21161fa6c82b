package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import net.sf.jsqlparser.expression.operators.relational.ExpressionList;
import net.sf.jsqlparser.statement.select.PlainSelect;
import net.sf.jsqlparser.statement.select.SelectItem;
import org.jspecify.annotations.Nullable;

/** Parses one query block: builds its {@link Skeleton} for JSqlParser, and converts the resulting tree. */
record Blocks(ParseContext context, TokenCursor cursor) {
    private static final Set<String> OPTIONS = Set.of(
            "ALL",
            "DISTINCT",
            "DISTINCTROW",
            "HIGH_PRIORITY",
            "SQL_BIG_RESULT",
            "SQL_BUFFER_RESULT",
            "SQL_CALC_FOUND_ROWS",
            "SQL_NO_CACHE",
            "SQL_SMALL_RESULT",
            "STRAIGHT_JOIN");

    /** An alias, which ends before the token {@code end}. */
    private record Alias(String name, int end) {}

    Query.Select select() {
        int from = cursor.position();
        Skeleton skeleton = new Skeleton(cursor);
        if (!context.acceptHinted("SELECT")) {
            throw cursor.error("expected SELECT");
        }
        List<String> options = options();
        spellItems(skeleton.add(Skeleton.Word.SELECT));
        context.clauses.readInto();
        if (cursor.accept("FROM") && !cursor.accept("DUAL")) {
            context.tables.spell(skeleton.add(Skeleton.Word.FROM));
        }
        if (cursor.accept("WHERE")) {
            context.conditions.spell(skeleton.add(Skeleton.Word.WHERE));
        }
        boolean rollup =
                cursor.accept("GROUP", "BY") && spellGroups(skeleton.add(Skeleton.Word.GROUP, Skeleton.Word.BY));
        if (cursor.accept("HAVING")) {
            context.conditions.spell(skeleton.add(Skeleton.Word.HAVING));
        }
        List<Query.NamedWindow> windows = cursor.accept("WINDOW") ? cursor.list(this::namedWindow) : List.of();

        PlainSelect select = skeleton.parseSelect();
        ExpressionTree expressions = new ExpressionTree(skeleton);
        return new Query.Select(
                cursor.since(from),
                options,
                Lists.map(select.getSelectItems(), item -> item(skeleton, item)),
                select.getFromItem() == null ? null : new JoinTree(skeleton, select).source(),
                select.getWhere() == null
                        ? null
                        : expressions.convert(select.getWhere()).clause(),
                groups(select, expressions),
                rollup,
                select.getHaving() == null
                        ? null
                        : expressions.convert(select.getHaving()).clause(),
                windows);
    }

    /** The expressions of DO and a loadable function's arguments may have aliases, which nothing refers to. */
    Expr expressionIgnoringAlias() {
        Expr expr = context.conditions.expression().expr();
        alias();
        return expr;
    }

    private @Nullable Alias alias() {
        if (!cursor.accept("AS") && !cursor.atName() && cursor.kind() != TokenKind.STRING) {
            return null;
        }
        String name = cursor.nameOrString();
        return new Alias(name, cursor.position());
    }

    private List<String> options() {
        List<String> options = new ArrayList<>();
        for (String word = context.peek(); context.acceptAny(OPTIONS); word = context.peek()) {
            options.add(word.equals("DISTINCTROW") ? "DISTINCT" : word);
        }
        return List.copyOf(options);
    }

    private void spellItems(Skeleton skeleton) {
        do {
            Expr.Star star = context.operands.star();
            if (star != null) {
                skeleton.placeholder(Operand.of(star));
            } else {
                context.conditions.spell(skeleton);
                Alias alias = alias();
                if (alias != null) {
                    skeleton.add(Skeleton.Word.AS).placeholder(alias);
                }
            }
        } while (spellComma(skeleton));
    }

    /** Adds the GROUP BY keys to the skeleton, and returns whether there is a ROLLUP. */
    private boolean spellGroups(Skeleton skeleton) {
        boolean enclosed = cursor.accept("ROLLUP", "(");
        do {
            context.conditions.spell(skeleton);
        } while (spellComma(skeleton));
        if (enclosed) {
            cursor.expect(")");
        }
        return enclosed || cursor.accept("WITH", "ROLLUP");
    }

    private boolean spellComma(Skeleton skeleton) {
        boolean found = cursor.accept(",");
        if (found) {
            skeleton.add(Skeleton.Word.COMMA);
        }
        return found;
    }

    private Query.NamedWindow namedWindow() {
        String name = cursor.name();
        cursor.expect("AS");
        return new Query.NamedWindow(name, context.calls.window());
    }

    private static Query.Item item(Skeleton skeleton, SelectItem<?> item) {
        Operand operand = new ExpressionTree(skeleton).convert(item.getExpression());
        if (item.getAlias() == null) {
            return new Query.Item(operand.outer(), operand.expr(), null);
        }
        Alias alias = (Alias) skeleton.part(item.getAlias().getName());
        return new Query.Item(new Span(operand.outer().from(), alias.end()), operand.expr(), alias.name());
    }

    private static List<Expr> groups(PlainSelect select, ExpressionTree expressions) {
        if (select.getGroupBy() == null) {
            return List.of();
        }
        ExpressionList<?> groups = select.getGroupBy().getGroupByExpressionList();
        return Lists.map(groups, group -> expressions.convert(group).expr());
    }
}
