package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.route.ByLookup;
import io.shardgate.routing.plan.route.ByValues;
import io.shardgate.routing.plan.route.Choice;
import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.semantics.binding.Condition.Fact;
import io.shardgate.routing.semantics.binding.Conjuncts;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Turns conditions on a vindex's columns (equality, IN, range, LIKE, IS NULL and ORs of them) into routes. */
record Restrictions(Bindings bindings, Equalities equalities, boolean variablesAreConstant) {

    Optional<Route> route(ShardKey key) {
        List<Set<ColumnRef>> columns = Lists.map(key.columns(), equalities::equalTo);
        return best(facts(columns), facts -> routes(key.key(), columns, facts));
    }

    Optional<Route> route(LookupKey key, ColumnRef first) {
        Set<ColumnRef> column = equalities.equalTo(first);
        return best(facts(List.of(column)), facts -> {
            List<Fact> usable = Lists.filter(facts, fact -> !(fact.conjunct() instanceof Expr.IsNull));
            return bestChoice(column, usable).stream()
                    .<Route>map(choice -> new ByLookup(key, choice))
                    .toList();
        });
    }

    /** The best of the routes that the facts give directly, and those that every arm of an OR gives. */
    private Optional<Route> best(List<Fact> facts, Function<List<Fact>, List<Route>> direct) {
        List<Route> routes = new ArrayList<>(direct.apply(facts));
        for (Fact fact : facts) {
            if (fact.conjunct() instanceof Expr.Or or) {
                anyOf(or, fact.condition(), direct).ifPresent(routes::add);
            }
        }
        return routes.stream().min(Route.BEST_FIRST);
    }

    private List<Fact> facts(List<Set<ColumnRef>> columns) {
        return columns.stream()
                .flatMap(Set::stream)
                .map(column -> bindings.blockOf(column.relation()))
                .distinct()
                .flatMap(block -> block.conditions().stream())
                .flatMap(Condition::facts)
                .toList();
    }

    private List<Route> routes(VindexKey key, List<Set<ColumnRef>> columns, List<Fact> facts) {
        List<Route> routes = new ArrayList<>();
        List<Choice> leading = columns.stream()
                .map(column -> bestChoice(column, facts))
                .takeWhile(Optional::isPresent)
                .map(Optional::orElseThrow)
                .toList();
        if (leading.size() >= key.mapper().minimumColumns()) {
            routes.add(new ByValues(key, leading));
        }
        if (key.mapper().ordered()) {
            range(key, columns.getFirst(), facts).ifPresent(routes::add);
        }
        for (Fact fact : facts) {
            if (fact.conjunct() instanceof Expr.Like like
                    && key.mapper().routesPrefixes()
                    && isColumn(like.value(), columns.getFirst(), fact)
                    && isConstant(like.pattern())) {
                routes.add(new Route.ByPrefix(key, like.pattern().span()));
            }
        }
        return routes;
    }

    private Optional<Route> anyOf(Expr.Or or, Condition condition, Function<List<Fact>, List<Route>> direct) {
        List<Route> arms = new ArrayList<>();
        for (Expr arm : or.children()) {
            List<Fact> facts = Lists.map(Conjuncts.of(arm), conjunct -> new Fact(conjunct, condition));
            Optional<Route> route = best(facts, direct);
            if (route.isEmpty()) {
                return route;
            }
            arms.add(route.get());
        }
        return Optional.of(new Route.AnyOf(arms));
    }

    private Optional<Choice> bestChoice(Set<ColumnRef> column, List<Fact> facts) {
        return facts.stream()
                .flatMap(fact -> choice(column, fact).stream())
                .min(Comparator.comparing(Choice.Listed.class::isInstance));
    }

    private Optional<Choice> choice(Set<ColumnRef> column, Fact fact) {
        return switch (fact.conjunct()) {
            case Expr.Comparison comparison
            when comparison.operator() == Expr.Operator.EQUAL
                    || comparison.operator() == Expr.Operator.NULL_SAFE_EQUAL ->
                equality(comparison.left(), comparison.right(), comparison.operator(), column, fact)
                        .or(() -> equality(comparison.right(), comparison.left(), comparison.operator(), column, fact));
            case Expr.IsNull isNull
            when !isNull.negated() && isColumn(isNull.value(), column, fact) && nullIsStored(isNull.value(), fact) ->
                Optional.of(new Choice.Null());
            case Expr.In in when !in.negated() && isListOfConstants(in.candidates()) -> listed(in, column, fact);
            default -> Optional.empty();
        };
    }

    private Optional<Choice> equality(Expr side, Expr other, Expr.Operator operator, Set<ColumnRef> column, Fact fact) {
        List<Expr> names = side.cells();
        List<Expr> values = other.cells();
        boolean nullSafe = operator == Expr.Operator.NULL_SAFE_EQUAL;
        return IntStream.range(0, names.size() == values.size() ? names.size() : 0)
                .filter(index -> isColumn(names.get(index), column, fact) && isConstant(values.get(index)))
                .filter(index -> !nullSafe || !isNullable(names.get(index), fact))
                .<Choice>mapToObj(index -> new Choice.One(values.get(index).span(), nullSafe))
                .findFirst();
    }

    private Optional<Choice> listed(Expr.In in, Set<ColumnRef> column, Fact fact) {
        List<Expr> names = in.value().cells();
        return IntStream.range(0, names.size())
                .filter(index -> isColumn(names.get(index), column, fact))
                .<Choice>mapToObj(index ->
                        new Choice.Listed(in.candidates().span(), in.value() instanceof Expr.Row ? index : null))
                .findFirst();
    }

    private Optional<Route> range(VindexKey key, Set<ColumnRef> column, List<Fact> facts) {
        Span low = null;
        Span high = null;
        boolean excludesHigh = false;
        for (Fact fact : facts) {
            if (fact.conjunct() instanceof Expr.Between between
                    && !between.negated()
                    && isColumn(between.value(), column, fact)
                    && isConstant(between.low())
                    && isConstant(between.high())) {
                low = between.low().span();
                high = between.high().span();
                excludesHigh = false;
            } else if (fact.conjunct() instanceof Expr.Comparison comparison) {
                boolean flipped = isColumn(comparison.right(), column, fact);
                Expr bound = flipped ? comparison.left() : comparison.right();
                if (isConstant(bound) && (flipped || isColumn(comparison.left(), column, fact))) {
                    Expr.Operator operator = comparison.operator();
                    boolean less = operator == Expr.Operator.LESS || operator == Expr.Operator.LESS_OR_EQUAL;
                    boolean greater = operator == Expr.Operator.GREATER || operator == Expr.Operator.GREATER_OR_EQUAL;
                    low = (flipped ? less : greater) ? bound.span() : low;
                    if (flipped ? greater : less) {
                        high = bound.span();
                        excludesHigh = operator == Expr.Operator.LESS || operator == Expr.Operator.GREATER;
                    }
                }
            }
        }
        return low == null && high == null
                ? Optional.empty()
                : Optional.of(new Route.ByRange(key, low, high, excludesHigh));
    }

    private boolean isColumn(Expr expr, Set<ColumnRef> column, Fact fact) {
        return bindings.isColumn(
                expr,
                found -> column.contains(found) && fact.condition().filters().contains(found.relation()));
    }

    private boolean isNullable(Expr name, Fact fact) {
        return fact.condition()
                .nullable()
                .contains(bindings.column(name).orElseThrow().relation());
    }

    /** IS NULL also matches NULL-extended rows and, in a NOT NULL column, zero dates or the last generated id. */
    private boolean nullIsStored(Expr name, Fact fact) {
        return !isNullable(name, fact)
                && bindings.column(name)
                        .flatMap(ColumnRef::stored)
                        .filter(ColumnSchema::nullable)
                        .isPresent();
    }

    private boolean isListOfConstants(Expr list) {
        return list instanceof Expr.ConstantList
                || (list instanceof Expr.Row
                        && list.children().stream()
                                .flatMap(item -> item.cells().stream())
                                .allMatch(this::isConstant));
    }

    private boolean isConstant(Expr expr) {
        return expr instanceof Expr.Constant || (variablesAreConstant && expr instanceof Expr.Variable);
    }
}
