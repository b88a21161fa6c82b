package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import net.sf.jsqlparser.expression.operators.relational.ExpressionList;
import net.sf.jsqlparser.statement.select.PlainSelect;
import net.sf.jsqlparser.statement.select.SelectItem;
import org.jspecify.annotations.Nullable;

/** Respells one query block for JSqlParser, and converts its tree into ours. */
final class Blocks {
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

    private final Reading reading;
    private final TokenCursor cursor;

    Blocks(Reading reading, TokenCursor cursor) {
        this.reading = reading;
        this.cursor = cursor;
    }

    Query.Select select() {
        int from = cursor.position();
        Script script = new Script(cursor);
        if (!reading.acceptHinted("SELECT")) {
            throw cursor.error("expected SELECT");
        }
        List<String> options = options();
        spellItems(script.add(Script.Word.SELECT));
        reading.clauses.readInto();
        if (cursor.accept("FROM") && !cursor.accept("DUAL")) {
            reading.tables.spell(script.add(Script.Word.FROM));
        }
        if (cursor.accept("WHERE")) {
            reading.conditions.spell(script.add(Script.Word.WHERE));
        }
        boolean rollup = cursor.accept("GROUP", "BY") && spellGroups(script.add(Script.Word.GROUP, Script.Word.BY));
        if (cursor.accept("HAVING")) {
            reading.conditions.spell(script.add(Script.Word.HAVING));
        }
        List<Query.NamedWindow> windows = cursor.accept("WINDOW") ? reading.list(this::namedWindow) : List.of();

        PlainSelect select = script.parseSelect();
        ExpressionTree expressions = new ExpressionTree(script);
        return new Query.Select(
                cursor.since(from),
                options,
                select.getSelectItems().stream().map(item -> item(script, item)).toList(),
                select.getFromItem() == null ? null : new JoinTree(script, select).source(),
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
        Expr expr = reading.conditions.expression().expr();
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
        for (String word = reading.peek(); reading.acceptAny(OPTIONS); word = reading.peek()) {
            options.add(word.equals("DISTINCTROW") ? "DISTINCT" : word);
        }
        return List.copyOf(options);
    }

    private void spellItems(Script script) {
        do {
            Expr.Star star = reading.operands.star();
            if (star != null) {
                script.placeholder(Operand.of(star));
            } else {
                reading.conditions.spell(script);
                Alias alias = alias();
                if (alias != null) {
                    script.add(Script.Word.AS).placeholder(alias);
                }
            }
        } while (spellComma(script));
    }

    /** Returns whether the groups roll up. */
    private boolean spellGroups(Script script) {
        boolean enclosed = cursor.accept("ROLLUP", "(");
        do {
            reading.conditions.spell(script);
        } while (spellComma(script));
        if (enclosed) {
            cursor.expect(")");
        }
        return enclosed || cursor.accept("WITH", "ROLLUP");
    }

    private boolean spellComma(Script script) {
        boolean found = cursor.accept(",");
        if (found) {
            script.add(Script.Word.COMMA);
        }
        return found;
    }

    private Query.NamedWindow namedWindow() {
        String name = cursor.name();
        cursor.expect("AS");
        return new Query.NamedWindow(name, reading.calls.window());
    }

    private static Query.Item item(Script script, SelectItem<?> item) {
        Operand operand = new ExpressionTree(script).convert(item.getExpression());
        if (item.getAlias() == null) {
            return new Query.Item(operand.outer(), operand.expr(), null);
        }
        Alias alias = (Alias) script.part(item.getAlias().getName());
        return new Query.Item(new Span(operand.outer().from(), alias.end()), operand.expr(), alias.name());
    }

    private static List<Expr> groups(PlainSelect select, ExpressionTree expressions) {
        if (select.getGroupBy() == null) {
            return List.of();
        }
        ExpressionList<?> groups = select.getGroupBy().getGroupByExpressionList();
        return groups.stream().map(group -> expressions.convert(group).expr()).toList();
    }
}
