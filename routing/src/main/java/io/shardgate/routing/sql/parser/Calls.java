package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses function calls, even those with special syntax, into a name and the expressions among the arguments. */
record Calls(ParseContext context, TokenCursor cursor) {
    private static final Set<String> WITHOUT_PARENTHESES = Set.of(
            "CURRENT_DATE",
            "CURRENT_TIME",
            "CURRENT_TIMESTAMP",
            "CURRENT_USER",
            "LOCALTIME",
            "LOCALTIMESTAMP",
            "UTC_DATE",
            "UTC_TIME",
            "UTC_TIMESTAMP");
    private static final Set<String> RESERVED_FUNCTIONS = Set.of(
            "CHAR",
            "CHARACTER",
            "CONVERT",
            "CUME_DIST",
            "DATABASE",
            "DEFAULT",
            "DENSE_RANK",
            "FIRST_VALUE",
            "GROUPING",
            "IF",
            "INSERT",
            "INTERVAL",
            "LAG",
            "LAST_VALUE",
            "LEAD",
            "LEFT",
            "MOD",
            "NTH_VALUE",
            "NTILE",
            "PERCENT_RANK",
            "RANK",
            "REPEAT",
            "REPLACE",
            "RIGHT",
            "ROW_NUMBER",
            "SCHEMA",
            "VALUES");

    boolean comesNext() {
        String word = context.peek();
        if (WITHOUT_PARENTHESES.contains(word) || RESERVED_FUNCTIONS.contains(word) || word.equals("MATCH")) {
            return true;
        }
        int next = cursor.position() + 1;
        return cursor.atName() && context.tokens.is(context.tokens.is(next, ".") ? next + 2 : next, "(");
    }

    Expr.Call call() {
        int from = cursor.position();
        // A quoted or qualified function name never has special syntax, as CAST or TRIM do.
        String keyword = context.tokens.is(from + 1, ".") ? "" : context.peek();
        String keyspace = null;
        String name = keyword;
        if (keyword.isEmpty()) {
            QualifiedName qualified = cursor.qualifiedName();
            keyspace = qualified.keyspace();
            name = qualified.name().toUpperCase(Locale.ROOT);
        } else if (!context.acceptHinted("INSERT") && !context.acceptHinted("REPLACE")) {
            cursor.next();
        }
        List<Expr> arguments = new ArrayList<>();
        boolean distinct = false;
        if (keyword.equals("MATCH")) {
            readMatch(arguments);
        } else if (cursor.at("(") || !WITHOUT_PARENTHESES.contains(keyword)) {
            cursor.expect("(");
            distinct = cursor.acceptAny("DISTINCT", "DISTINCTROW");
            cursor.accept("ALL");
            if (!cursor.at(")") && !(keyword.equals("COUNT") && cursor.accept("*"))) {
                readArguments(keyword, arguments);
            }
            cursor.expect(")");
        }
        Window over = over(keyword);
        return new Expr.Call(cursor.since(from), keyspace, name, distinct, List.copyOf(arguments), over);
    }

    private void readArguments(String keyword, List<Expr> arguments) {
        switch (keyword) {
            case "CAST", "CONVERT" -> {
                arguments.add(expression());
                if (!cursor.acceptAny("AS", "AT", "USING", ",")) {
                    throw cursor.error("expected a type");
                }
                context.skipToClosing();
            }
            case "JSON_VALUE" -> {
                arguments.addAll(cursor.list(this::expression));
                context.skipToClosing();
            }
            case "CHAR", "CHARACTER", "WEIGHT_STRING" -> {
                arguments.addAll(cursor.list(this::expression));
                if (cursor.acceptAny("USING", "AS")) {
                    context.skipToClosing();
                }
            }
            case "EXTRACT", "GET_FORMAT", "TIMESTAMPADD", "TIMESTAMPDIFF" -> {
                context.expect(TokenKind.WORD, "a unit of time");
                cursor.expect(keyword.equals("EXTRACT") ? "FROM" : ",");
                arguments.addAll(cursor.list(this::expression));
            }
            case "POSITION" -> {
                arguments.add(context.operands.operand().expr());
                cursor.expect("IN");
                arguments.add(expression());
            }
            case "TRIM", "SUBSTRING", "SUBSTR", "MID" -> {
                if (cursor.acceptAny("LEADING", "TRAILING", "BOTH")) {
                    cursor.accept("FROM");
                }
                do {
                    arguments.add(expression());
                } while (cursor.acceptAny(",", "FROM", "FOR"));
            }
            case "GROUP_CONCAT" -> {
                arguments.addAll(cursor.list(this::expression));
                arguments.addAll(sortKeys("ORDER"));
                if (cursor.accept("SEPARATOR")) {
                    arguments.add(expression());
                }
            }
            default -> arguments.addAll(cursor.list(context.blocks::expressionIgnoringAlias));
        }
    }

    private Expr expression() {
        return context.conditions.expression().expr();
    }

    private void readMatch(List<Expr> arguments) {
        arguments.addAll(
                cursor.at("(")
                        ? context.parenthesisedList(context.operands::column)
                        : cursor.list(context.operands::column));
        cursor.expect("AGAINST", "(");
        arguments.add(context.operands.operand().expr());
        if (!cursor.accept("IN", "BOOLEAN", "MODE")) {
            cursor.accept("IN", "NATURAL", "LANGUAGE", "MODE");
            cursor.accept("WITH", "QUERY", "EXPANSION");
        }
        cursor.expect(")");
    }

    private @Nullable Window over(String keyword) {
        if (keyword.equals("NTH_VALUE") && cursor.accept("FROM") && !cursor.accept("LAST")) {
            cursor.expect("FIRST");
        }
        if (!cursor.accept("RESPECT", "NULLS")) {
            cursor.accept("IGNORE", "NULLS");
        }
        if (!cursor.accept("OVER")) {
            return null;
        }
        return cursor.at("(") ? window() : new Window(cursor.name(), List.of(), List.of());
    }

    Window window() {
        cursor.expect("(");
        String base = cursor.atName() ? cursor.name() : null;
        Window window = new Window(base, sortKeys("PARTITION"), sortKeys("ORDER"));
        if (cursor.acceptAny("ROWS", "RANGE", "GROUPS")) {
            context.skipToClosing();
        }
        cursor.expect(")");
        return window;
    }

    private List<Expr> sortKeys(String keyword) {
        return context.clauses.sortedBy(keyword).stream().map(Query.Order::expr).toList();
    }
}
