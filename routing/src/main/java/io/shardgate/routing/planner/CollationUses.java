package io.shardgate.routing.planner;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.ViewLiteral.Use;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.BuiltInFunctions;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.OpaqueTable;
import io.shardgate.routing.semantics.binding.Output;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.sql.syntax.Window;
import io.shardgate.vschema.key.ColumnType;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds how the collation of each string literal in a view matters. Such a literal keeps the collation from the view's
 * creation, yet is coercible to a column's. Inlined SQL can express only one of the two, so the uses decide.
 */
final class CollationUses {
    private static final Set<String> PASS_ON = Keywords.setOf(
            "ANY_VALUE COALESCE CONCAT CONCAT_WS ELT EXPORT_SET FIRST_VALUE GROUP_CONCAT IF IFNULL INSERT LAG LAST_VALUE"
                    + " LCASE LEAD LEFT LOWER LPAD LTRIM MAKE_SET MID NTH_VALUE QUOTE REPEAT REPLACE REVERSE RIGHT RPAD"
                    + " RTRIM SOUNDEX SUBSTR SUBSTRING SUBSTRING_INDEX TRIM UCASE UPPER");
    private static final Set<String> COMPARE_AND_PASS_ON =
            Keywords.setOf("GREATEST LEAST MAX MIN NULLIF REGEXP_REPLACE REGEXP_SUBSTR");
    private static final Set<String> COMPARE = Keywords.setOf(
            "COLLATION COUNT FIELD FIND_IN_SET INSTR LOCATE POSITION REGEXP_INSTR REGEXP_LIKE STRCMP WEIGHT_STRING");
    /** Functions whose text has the collation of the session that runs them, even inside a view. */
    private static final Set<String> USE_SESSION_COLLATION = Keywords.setOf(
            "BIN CONV DATE_FORMAT DAYNAME FORMAT HEX MD5 MONTHNAME OCT SHA SHA1 SHA2 SPACE TIME_FORMAT TO_BASE64");

    private final BoundStatement statement;
    private final Bindings bindings;
    private final Tokens tokens;
    private final boolean isView;
    private final MysqlCollation collation;
    private final Predicate<ColumnRef> viewColumnIsFixed;
    private final Map<Span, Text> texts = new HashMap<>();
    private final Map<Object, Set<Use>> uses = new HashMap<>();

    /**
     * Where an expression's collation comes from.
     *
     * @param fixed whether it comes from a column, a cast or COLLATE, and so overrides a literal's collation
     * @param session whether it involves text in the collation of the session that reads the view
     * @param origins the view's literals (as spans) and the view columns made of literals that it is computed from
     */
    private record Text(boolean fixed, boolean session, Set<Object> origins) {
        static final Text NONE = new Text(false, false, Set.of());
        static final Text FIXED = new Text(true, false, Set.of());
        static final Text SESSION = new Text(false, true, Set.of());

        static Text from(Object origin) {
            return new Text(false, false, Set.of(origin));
        }
    }

    /**
     * @param isView whether the statement is a view's own query, not a statement that reads views
     *
     * @param collation the collation of the view's literals
     */
    CollationUses(
            BoundStatement statement,
            boolean isView,
            MysqlCollation collation,
            Predicate<ColumnRef> viewColumnIsFixed) {
        this.statement = statement;
        this.bindings = statement.bindings();
        this.tokens = statement.tokens();
        this.isView = isView;
        this.collation = collation;
        this.viewColumnIsFixed = viewColumnIsFixed;
        bindings.nodes().forEach(this::of);
        bindings.blocks().forEach(this::visit);
        Stream.of(Stream.of(bindings.root()), bindings.insertedQuery().stream(), bindings.nestedQueries())
                .flatMap(Function.identity())
                .forEach(this::visit);
    }

    Set<Use> usesOf(ColumnRef viewColumn) {
        return uses.getOrDefault(viewColumn, Set.of());
    }

    /** {@code literal} is a constant, or a folded list of them. */
    Set<Use> usesOf(Span literal) {
        return Set.copyOf(uses.getOrDefault(literal, Set.of()));
    }

    boolean outputIsFixed(int position) {
        return output(bindings.root(), position).fixed();
    }

    /** Records how the outer statement uses one of the view's columns. */
    void useOutput(int position, Set<Use> outside) {
        Text text = output(bindings.root(), position);
        outside.forEach(use -> note(text, use == Use.DECIDES && text.session() ? Use.COMPETES : use));
    }

    private void visit(Block block) {
        Stream.of(
                        block.select().groupBy().stream(),
                        block.orderBy().stream().map(Query.Order::expr),
                        block.windows().stream().flatMap(Window::expressions))
                .flatMap(Function.identity())
                .forEach(key -> compare(of(key)));
        if (block.select().distinct()) {
            block.outputs().forEach(output -> compare(of(output)));
        }
        for (Condition condition : block.conditions()) {
            if (condition.test() instanceof Condition.Equates(ColumnRef left, ColumnRef right)) {
                compare(combine(Stream.of(of(left), of(right))));
            }
        }
    }

    private void visit(BoundQuery query) {
        boolean compares = query.outer().stream()
                        .anyMatch(block -> !block.orderBy().isEmpty())
                || query.operations().stream()
                        .anyMatch(operation -> !operation.all() || operation.operator() != Query.SetOperator.UNION);
        for (int position = 0; position < query.columnNames().size(); position++) {
            Text text = output(query, position);
            if (compares) {
                compare(text);
            }
        }
    }

    private Text output(BoundQuery query, int position) {
        return combine(query.outputsAt(position).map(this::of));
    }

    private Text of(Output output) {
        return output.column() != null ? of(output.column()) : of(output.item().expr());
    }

    private Text of(ColumnRef column) {
        return switch (column.relation()) {
            case QueryTable table -> output(table.query(), column.index());
            case BaseTable table -> {
                ColumnType type = table.schema().columns().get(column.index()).type();
                if (type.charset() == null && !type.dataType().matches(".*(binary|blob|json)")) {
                    yield Text.NONE;
                }
                yield !table.schema().isView() || viewColumnIsFixed.test(column) ? Text.FIXED : Text.from(column);
            }
            case OpaqueTable table -> Text.FIXED;
        };
    }

    private Text of(Expr expr) {
        Text known = texts.putIfAbsent(expr.span(), Text.NONE);
        if (known != null) {
            return known;
        }
        Text text = bindings.alias(expr).map(this::of).orElseGet(() -> derive(expr));
        texts.put(expr.span(), text);
        return text;
    }

    private Text derive(Expr expr) {
        return switch (expr) {
            case Expr.Column name -> bindings.column(name).map(this::of).orElse(Text.FIXED);
            case Expr.Variable variable -> Text.FIXED;
            case Expr.Constant constant ->
                literal(constant.span(), tokens.kind(constant.span().from()));
            case Expr.ConstantList list -> {
                Tokens items = tokens.unfold(list.span().from());
                yield combine(IntStream.range(0, items.count())
                        .filter(index -> items.kind(index - 1) != TokenKind.INTRODUCER)
                        .mapToObj(index -> literal(list.span(), items.kind(index))));
            }
            case Expr.Row row -> combine(row.children());
            case Expr.Subquery subquery -> {
                BoundQuery query = bindings.subquery(subquery).query();
                yield subquery.use() == Expr.Use.EXISTS
                        ? Text.NONE
                        : combine(IntStream.range(0, query.columnNames().size()).mapToObj(at -> output(query, at)));
            }
            case Expr.Call call -> call(call);
            case Expr.Other other -> other(other);
            case Expr.IsNull test -> Text.NONE;
            default -> comparison(expr.children());
        };
    }

    private Text literal(Span span, TokenKind kind) {
        return switch (kind) {
            case STRING -> isView ? Text.from(span) : Text.SESSION;
            case NATIONAL_STRING, INTRODUCER, PARAMETER -> Text.SESSION;
            default -> Text.NONE;
        };
    }

    private Text call(Expr.Call call) {
        List<Expr> arguments = call.arguments();
        if (Functions.isOneOf(call, PASS_ON) || Functions.isOneOf(call, COMPARE_AND_PASS_ON)) {
            boolean firstChooses = Functions.is(call, "IF") || Functions.is(call, "ELT");
            Text text = combine(arguments.stream().skip(firstChooses ? 1 : 0).toList());
            if (call.distinct() || Functions.isOneOf(call, COMPARE_AND_PASS_ON)) {
                compare(text);
            }
            return text;
        }
        if (Functions.isOneOf(call, COMPARE)) {
            if (Functions.is(call, "COUNT")) {
                arguments.stream().filter(argument -> call.distinct()).forEach(argument -> compare(of(argument)));
            } else {
                compare(combine(arguments));
            }
            return Text.NONE;
        }
        if (Functions.isOneOf(call, USE_SESSION_COLLATION)) {
            return Text.SESSION;
        }
        boolean converts = Functions.isOneOf(call, Set.of("CAST", "CONVERT"))
                && Stream.of("CHAR", "BINARY", "USING").anyMatch(word -> statement.mentions(call.span(), word));
        return converts
                        || call.name().startsWith("JSON_")
                        || !BuiltInFunctions.isNamedAt(tokens, call.span().from())
                ? Text.FIXED
                : Text.NONE;
    }

    private Text other(Expr.Other other) {
        Span span = other.span();
        List<Expr> operands = other.children();
        if (tokens.is(span.from(), "CASE") && operands.getFirst().span().from() > span.from()) {
            Map<Boolean, List<Expr>> parts = operands.stream().collect(Collectors.partitioningBy(this::isCaseResult));
            comparison(requireNonNull(parts.get(false)));
            return combine(requireNonNull(parts.get(true)));
        }
        if (operands.size() == 1
                && tokens.is(span.to() - 2, "COLLATE")
                && tokens.name(span.to() - 1).equals(collation.name())) {
            // This is how an already inlined view's literal is written. Treat it as a literal of this view.
            return Text.from(span);
        }
        boolean explicit =
                operands.size() == 1 && (tokens.is(span.from(), "BINARY") || tokens.is(span.to() - 2, "COLLATE"));
        return explicit || tokens.is(span.to() - 2, "->>") ? Text.FIXED : comparison(operands);
    }

    private boolean isCaseResult(Expr operand) {
        int before = tokens.withBrackets(operand.span()).from() - 1;
        return tokens.is(before, "THEN") || tokens.is(before, "ELSE");
    }

    /** Collation matters only if two operands are text. Text beside a number or date is converted to that type. */
    private Text comparison(List<Expr> operands) {
        if (operands.stream().filter(operand -> !of(operand).equals(Text.NONE)).count() > 1) {
            compare(combine(operands));
        }
        return Text.NONE;
    }

    private Text combine(List<Expr> operands) {
        return combine(operands.stream().map(this::of));
    }

    private Text combine(Stream<Text> operands) {
        List<Text> all = operands.toList();
        if (all.stream().anyMatch(Text::fixed)) {
            all.forEach(text -> note(text, Use.YIELDS));
            return Text.FIXED;
        }
        return new Text(
                false,
                all.stream().anyMatch(Text::session),
                all.stream().flatMap(text -> text.origins().stream()).collect(Collectors.toSet()));
    }

    private void compare(Text text) {
        note(text, text.session() ? Use.COMPETES : Use.DECIDES);
    }

    private void note(Text text, Use use) {
        text.origins()
                .forEach(origin -> uses.computeIfAbsent(origin, unused -> EnumSet.noneOf(Use.class))
                        .add(use));
    }
}
