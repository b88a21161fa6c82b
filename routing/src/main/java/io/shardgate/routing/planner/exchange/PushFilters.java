package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.semantics.binding.Condition.Fact;
import io.shardgate.routing.semantics.binding.Conjuncts;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Predicate pushdown: finds the conditions that a table's shards can evaluate before its rows are moved. */
final class PushFilters {
    private final ExchangePlanningContext planning;
    private final Bindings bindings;
    private final Tokens tokens;
    private final BaseTable table;

    PushFilters(ExchangePlanningContext planning, BaseTable table) {
        this.planning = planning;
        this.bindings = planning.bindings;
        this.tokens = planning.statement.tokens();
        this.table = table;
    }

    /** The conjuncts that refer only to this table and are safe to push down. */
    List<Expr> own() {
        return conjunctsOn(table)
                .filter(fact -> isPushable(fact.conjunct(), table, fact.condition()))
                .map(Fact::conjunct)
                .toList();
    }

    /** SQL for the filters on this table that are implied by conditions that involve other tables. */
    List<SqlTemplate> implied(Splice text) {
        Stream<SqlTemplate> ofDisjunctions = conjunctsOn(table)
                .filter(fact ->
                        fact.conjunct() instanceof Expr.Or && !isPushable(fact.conjunct(), table, fact.condition()))
                .flatMap(fact -> ownPart(fact, text).stream());
        Stream<SqlTemplate> carried = table.columns().stream()
                .flatMap(column -> planning.equalities().equalTo(column).stream()
                        .skip(1)
                        .flatMap(partner -> carried(partner, column)));
        return Stream.concat(ofDisjunctions, carried).distinct().toList();
    }

    private Stream<Fact> conjunctsOn(Relation relation) {
        int pushdownEnd = pushdownEnd(relation);
        return bindings.blockOf(relation).conditions().stream()
                .filter(condition -> condition.filters().contains(relation))
                .flatMap(Condition::facts)
                .filter(fact -> fact.conjunct().span().from() < pushdownEnd || choosesRowsByIndex(fact.conjunct()));
    }

    /** The token at which pushdown stops: a later filter could hide a row on which a strict write must fail. */
    private int pushdownEnd(Relation relation) {
        if (!planning.settings.mayTestEarly()) {
            return 0;
        }
        boolean writes = planning.statement.effects().access() == Effects.Access.WRITE;
        return bindings.blockOf(relation).conditions().stream()
                .flatMap(Condition::conjunct)
                .filter(expr -> writes && comparesTextWithNumericSubquery(expr, relation))
                .mapToInt(expr -> expr.span().from())
                .min()
                .orElse(Integer.MAX_VALUE);
    }

    /** Such a comparison can't be pushed down, and fails a strict write on text that is not a number. */
    private boolean comparesTextWithNumericSubquery(Expr expr, Relation relation) {
        return expr instanceof Expr.Comparison
                && expr.children().stream()
                        .anyMatch(operand -> bindings.isColumn(
                                operand,
                                column -> column.relation().equals(relation) && ValueKind.TEXT.isKindOf(column)))
                && expr.children().stream()
                        .anyMatch(operand -> operand instanceof Expr.Subquery subquery
                                && bindings.subquery(subquery).columns().stream()
                                        .anyMatch(
                                                column -> Materializability.isExactNumber(column, planning.statement)));
    }

    /** Whether MySQL would use an index for the conjunct, and so evaluate nothing on the rows that it rejects. */
    private boolean choosesRowsByIndex(Expr conjunct) {
        if (conjunct.walk().anyMatch(node -> Functions.is(node, "MATCH"))) {
            return true;
        }
        List<Expr> operands = conjunct.children();
        return (conjunct instanceof Expr.Comparison || conjunct instanceof Expr.In || conjunct instanceof Expr.Between)
                && bindings.isColumn(
                        operands.getFirst(),
                        column -> leadsIndex(column)
                                && operands.stream()
                                        .skip(1)
                                        .flatMap(operand -> operand.cells().stream())
                                        .allMatch(operand -> isKeyOf(operand, column)));
    }

    static boolean leadsIndex(ColumnRef column) {
        return column.relation() instanceof BaseTable table
                && table.schema().indexes().stream().anyMatch(index -> index.startsWith(column.name()));
    }

    /** Whether the operand is a constant that the column's index can look up without converting stored values. */
    private boolean isKeyOf(Expr operand, ColumnRef column) {
        TokenKind kind = tokens.kind(operand.span().to() - 1);
        return column.type().orElseThrow().isInteger()
                ? operand instanceof Expr.Constant || operand instanceof Expr.ConstantList
                : operand instanceof Expr.Constant && kind == TokenKind.STRING && ValueKind.TEXT.isKindOf(column);
    }

    /** This table's part of an OR: {@code (t.a AND u.x) OR (t.b AND u.y)} implies {@code t.a OR t.b}. */
    private Optional<SqlTemplate> ownPart(Fact or, Splice text) {
        List<SqlTemplate> arms = new ArrayList<>();
        for (Expr arm : or.conjunct().children()) {
            List<SqlTemplate> own = Conjuncts.of(arm).stream()
                    .filter(conjunct -> isPushable(conjunct, table, or.condition()))
                    .map(conjunct -> text.parenthesised(conjunct.span()))
                    .toList();
            if (own.isEmpty()) {
                return Optional.empty();
            }
            arms.add(SqlTemplate.join("AND", own));
        }
        return Optional.of(SqlTemplate.of("(", SqlTemplate.join("OR", arms), ")"));
    }

    /** Transitive filters: {@code a.x = b.y AND b.y < 5} implies {@code a.x < 5}. */
    private Stream<SqlTemplate> carried(ColumnRef partner, ColumnRef column) {
        return conjunctsOn(partner.relation())
                .map(Fact::conjunct)
                .filter(expr -> rejectsNull(expr) && expr.children().size() > 1)
                .flatMap(expr -> {
                    List<Expr> variable = expr.children().stream()
                            .filter(child -> !(child instanceof Expr.Constant || child instanceof Expr.ConstantList))
                            .toList();
                    if (variable.size() != 1
                            || !bindings.column(variable.getFirst()).equals(Optional.of(partner))
                            || !comparesOnly(expr, partner)) {
                        return Stream.empty();
                    }
                    Splice text = planning.text();
                    text.replace(variable.getFirst().span(), column.qualified());
                    return Stream.of(text.parenthesised(expr.span()));
                });
    }

    /** Whether a filter carries over an equality. Equal strings can differ under LIKE, or as numbers or bytes. */
    private boolean comparesOnly(Expr expr, ColumnRef column) {
        boolean text = ValueKind.TEXT.isKindOf(column);
        return !(expr instanceof Expr.Like)
                && (!text
                        || expr.children().stream()
                                .allMatch(child -> child instanceof Expr.Column
                                        || tokens.kind(child.span().from()) == TokenKind.STRING));
    }

    private boolean isPushable(Expr conjunct, Relation relation, Condition condition) {
        boolean assigns = !planning.statement.effects().assignedVariables().isEmpty();
        boolean alone = conjunct.walk().allMatch(node -> switch (node) {
            case Expr.Column column ->
                bindings.alias(column).isEmpty()
                        && bindings.isColumn(column, found -> found.relation().equals(relation));
            case Expr.Subquery subquery -> false;
            case Expr.Variable variable -> !assigns;
            default -> !Functions.isVolatile(node) && !Functions.isAggregate(node);
        });
        // Filtering an outer join's inner side adds NULL-extended rows, so the conjunct must reject those.
        return alone
                && conjunct.walk().anyMatch(Expr.Column.class::isInstance)
                && (!condition.nullable().contains(relation) || rejectsNull(conjunct));
    }

    private boolean rejectsNull(Expr expr) {
        return switch (expr) {
            case Expr.Comparison comparison ->
                comparison.operator() != Expr.Operator.NULL_SAFE_EQUAL
                        && (comparison.left() instanceof Expr.Column || comparison.right() instanceof Expr.Column);
            case Expr.In in -> in.value() instanceof Expr.Column && !(in.candidates() instanceof Expr.Subquery);
            case Expr.Between between -> between.value() instanceof Expr.Column;
            case Expr.Like like -> like.value() instanceof Expr.Column;
            case Expr.IsNull isNull -> isNull.negated() && isNull.value() instanceof Expr.Column;
            case Expr.And and -> and.children().stream().anyMatch(this::rejectsNull);
            case Expr.Or or -> or.children().stream().allMatch(this::rejectsNull);
            default -> Functions.is(expr, "MATCH");
        };
    }
}
