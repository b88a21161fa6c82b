package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Binds one block: its FROM clause, then its expressions clause by clause. */
final class BlockBinder {
    /** A cap on the columns that stars expand to: four times MySQL's limit of 4,096 for a table. */
    private static final int MOST_OUTPUTS = 16_384;

    /** The memory charged for each column of a star, which may be written out in several fragments and a copy. */
    private static final int BYTES_PER_STAR_COLUMN = 300;

    private final Binder binder;
    private final Bindings bindings;
    private final Block block;
    private final @Nullable Scope outer;
    private final @Nullable CommonTables common;

    BlockBinder(
            Binder binder,
            Query.Select select,
            List<Query.Order> orderBy,
            Query.@Nullable Limit limit,
            @Nullable Scope outer,
            @Nullable CommonTables common) {
        this.binder = binder;
        this.bindings = binder.bindings;
        this.block = new Block(
                select, orderBy, limit, outer == null ? 0 : outer.block().depth() + 1);
        this.outer = outer;
        this.common = common;
        bindings.blocks.add(block);
    }

    /** {@code further} are expressions outside the block's clauses, such as an UPDATE's assignments. */
    Block bind(List<Expr> further) {
        Query.Select select = block.select();
        Namespace names = select.from() == null ? Namespace.EMPTY : source(select.from(), Namespace.EMPTY);
        block.nullable.addAll(names.nullable());
        Scope scope = scope(names);
        select.items().forEach(item -> item(item, scope.at(Scope.Place.ITEM)));
        further.forEach(expr -> expression(expr, scope));
        if (select.where() != null) {
            condition(select.where().condition(), scope, names.relations());
        }
        select.groupBy().forEach(key -> key(key, scope.at(Scope.Place.GROUP_BY)));
        if (select.having() != null) {
            expression(select.having().condition(), scope.at(Scope.Place.HAVING));
        }
        select.windows().stream()
                .flatMap(named -> named.window().expressions())
                .forEach(expr -> expression(expr, scope.at(Scope.Place.RESULT)));
        orderBy(scope);
        return block;
    }

    /** Binds an ORDER BY that sees nothing but the result of a set operation or a parenthesised query. */
    Block bindOver(List<Output> outputs) {
        block.outputs.addAll(outputs);
        orderBy(scope(Namespace.EMPTY));
        return block;
    }

    private Scope scope(Namespace names) {
        return new Scope(block, names, Scope.Place.ROWS, outer);
    }

    private void orderBy(Scope scope) {
        for (Query.Order order : block.orderBy()) {
            boolean bare = order.expr() instanceof Expr.Column;
            Scope.Place place = bare ? Scope.Place.SORT_KEY : Scope.Place.RESULT;
            key(order.expr(), block.outputs.isEmpty() ? scope : scope.at(place));
        }
    }

    /** A key of GROUP BY or ORDER BY, where a bare integer is a position. */
    private void key(Expr key, Scope scope) {
        expression(key, scope);
        if (key instanceof Expr.Constant) {

            String text = binder.tokens.text(key.span());
            int position = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
            if (position >= 1 && position <= block.outputs.size()) {
                bindings.aliases.put(key.span(), block.outputs.get(position - 1));
            }
        }
    }

    private void item(Query.Item item, Scope scope) {
        if (item.expr() instanceof Expr.Star star) {
            block.expressions.add(star);
            for (ColumnRef column : scope.names().columnsOf(star.keyspace(), star.table())) {
                if (column.visible()) {
                    block.columnsUsed.add(column);
                    binder.tokens.memory().expect(BYTES_PER_STAR_COLUMN);
                    addOutput(new Output(column.name(), item, column, null));
                }
            }
            return;
        }
        block.expressions.add(item.expr());
        node(item.expr(), scope, scope.at(Scope.Place.RESULT));
        // MySQL drops the spaces before an alias.
        String name = item.alias() != null
                ? item.alias().stripLeading()
                : item.expr() instanceof Expr.Column column ? column.name() : binder.tokens.text(item.span());
        Optional<ColumnRef> extremeOf = Lists.find(
                        item.expr().children(), argument -> Functions.isOneOf(item.expr(), Set.of("MIN", "MAX")))
                .flatMap(bindings::column);
        addOutput(new Output(name, item, bindings.column(item.expr()).orElse(null), extremeOf.orElse(null)));
    }

    private void addOutput(Output output) {
        if (block.outputs.size() == MOST_OUTPUTS) {
            throw ErrorCode.TOO_MANY_COLUMNS.error(MOST_OUTPUTS);
        }
        block.outputs.add(output);
    }

    /** Binds a part of FROM. {@code before} has the tables to its left, which a LATERAL table may refer to. */
    private Namespace source(Source source, Namespace before) {
        return switch (source) {
            case Source.Table table -> add(table(table));
            case Source.Derived derived -> {
                Scope around = derived.lateral() ? scope(before) : outer;
                BoundQuery query = binder.query(derived.query(), around, common, new ArrayList<>());
                yield add(new QueryTable(
                        derived.alias(), derived.columns(), query, derived.span(), new QueryTable.Derived(derived)));
            }
            case Source.TableFunction function -> {
                expression(function.argument(), scope(before));
                yield add(new OpaqueTable(function.alias(), function.columns()));
            }
            case Source.Join join -> join(join, before);
        };
    }

    private Namespace add(Relation relation) {
        if (block.relations.size() == Source.MOST_TABLES) {
            throw ErrorCode.TOO_MANY_TABLES.error(Source.MOST_TABLES);
        }
        block.relations.add(relation);
        bindings.owners.put(relation, block);
        return Namespace.of(relation);
    }

    private Relation table(Source.Table source) {
        CommonTables entry = CommonTables.find(common, source.name());
        if (entry == null) {
            Optional<SystemTable> system = SystemTable.of(source, binder.keyspace, block);
            if (system.isPresent()) {
                bindings.systemTables.add(system.get());
                return new OpaqueTable(source.exposedName(), List.of());
            }
            BaseTable table =
                    new BaseTable(source, StoredTable.resolve(source.name(), binder.catalog, binder.keyspace));
            VindexHints.check(source, table.table());
            bindings.tables.add(table);
            return table;
        }
        Query.CommonTable definition = entry.definition;
        VindexHints.check(source, Table.unlisted(new TableName("", definition.name())));
        if (entry.bound == null && entry.armsSoFar != null) {
            bindings.recursiveUses
                    .computeIfAbsent(definition.span(), span -> new ArrayList<>())
                    .add(source);
            List<String> columns = definition.columns().isEmpty() && !entry.armsSoFar.isEmpty()
                    ? Lists.map(entry.armsSoFar.getFirst().outputs, Output::name)
                    : definition.columns();
            return new OpaqueTable(source.exposedName(), columns);
        }
        if (entry.bound == null) {
            entry.armsSoFar = new ArrayList<>();
            entry.bound = binder.query(definition.query(), entry.outer, entry.seenFromBody(), entry.armsSoFar);
        }
        QueryTable.Common origin = new QueryTable.Common(source, definition);
        return new QueryTable(source.exposedName(), definition.columns(), entry.bound, source.span(), origin);
    }

    private Namespace join(Source.Join join, Namespace before) {
        Namespace left = source(join.left(), before);
        Namespace right = source(join.right(), before.plus(left));
        Namespace both = left.plus(right);
        // A right join is a left join with its sides swapped, also for the order of shared columns.
        Namespace first = join.kind() == Source.JoinKind.RIGHT ? right : left;
        Namespace second = join.kind() == Source.JoinKind.RIGHT ? left : right;
        boolean inner = join.kind() == Source.JoinKind.INNER;
        List<Relation> filtered = inner ? both.relations() : second.relations();
        if (join.on() != null) {
            condition(join.on().condition(), scope(both), filtered);
        }
        Set<ColumnRef> ordered = new LinkedHashSet<>();
        Set<ColumnRef> merged = new HashSet<>();
        for (ColumnRef column : first.columns()) {
            for (ColumnRef partner : second.columns()) {
                if (isShared(join, column, partner)) {
                    ordered.add(column);
                    merged.add(partner);
                    block.columnsUsed.addAll(List.of(column, partner));
                    Condition.Equates equality = new Condition.Equates(column, partner);
                    block.sharedColumns
                            .computeIfAbsent(join, ignored -> new ArrayList<>())
                            .add(equality);
                    require(equality, filtered, both);
                }
            }
        }
        ordered.addAll(
                join.natural() || !join.using().isEmpty() ? first.plus(second).columns() : both.columns());
        ordered.removeAll(merged);
        Set<Relation> nullable =
                first.plus(inner ? second : second.madeNullable()).nullable();
        return new Namespace(both.relations(), List.copyOf(ordered), nullable);
    }

    private static boolean isShared(Source.Join join, ColumnRef left, ColumnRef right) {
        return left.name().equalsIgnoreCase(right.name())
                && (join.natural()
                        ? left.visible() && right.visible()
                        : join.using().stream().anyMatch(left.name()::equalsIgnoreCase));
    }

    private void condition(Expr condition, Scope scope, List<Relation> filtered) {
        expression(condition, scope);
        for (Expr conjunct : Conjuncts.of(condition)) {
            require(new Condition.Holds(conjunct), filtered, scope.names());
            EqualColumns.of(conjunct, bindings).forEach(equality -> require(equality, filtered, scope.names()));
            if (conjunct instanceof Expr.In in && !in.negated() && in.candidates() instanceof Expr.Subquery set) {
                QueryTable subquery = bindings.subquery(set);
                List<Relation> withSubquery =
                        Stream.concat(filtered.stream(), Stream.of(subquery)).toList();
                EqualColumns.of(in.value(), subquery, bindings)
                        .forEach(equality -> require(equality, withSubquery, scope.names()));
            } else if (conjunct instanceof Expr.Comparison comparison
                    && comparison.operator() == Expr.Operator.EQUAL
                    && comparison.right() instanceof Expr.Subquery scalar) {
                // The equality filters only the outer rows: a second row of the subquery is an error, whatever its
                // value.
                EqualColumns.of(comparison.left(), bindings.subquery(scalar), bindings)
                        .forEach(equality -> require(equality, filtered, scope.names()));
            }
        }
    }

    private void require(Condition.Test test, List<Relation> filtered, Namespace names) {
        block.conditions.add(new Condition(test, Set.copyOf(filtered), names.nullable()));
    }

    private void expression(Expr expr, Scope scope) {
        block.expressions.add(expr);
        node(expr, scope, scope);
    }

    private void node(Expr expr, Scope scope, Scope aroundSubqueries) {
        switch (expr) {
            case Expr.Column column -> {
                Binder.Aggregate around = binder.aggregates.peek();
                Optional<Block> found = scope.resolve(column, around == null ? null : around.writtenIn(), bindings);
                if (around != null) {
                    found.ifPresent(around.named()::add);
                }
            }
            case Expr.Subquery subquery -> {
                BoundQuery query = binder.query(subquery.query(), aroundSubqueries, common, new ArrayList<>());
                QueryTable table = new QueryTable(
                        "subquery", List.of(), query, subquery.span(), new QueryTable.Subquery(subquery));
                block.subqueries.add(table);
                bindings.owners.put(table, block);
                bindings.subqueries.put(subquery.span(), table);
            }
            case Expr.Call call when Functions.isAggregate(call) -> aggregate(call, scope);
            default -> expr.children().forEach(child -> node(child, scope, aroundSubqueries));
        }
    }

    private void aggregate(Expr.Call call, Scope scope) {
        Scope inside = scope.place() == Scope.Place.HAVING ? scope.at(Scope.Place.RESULT) : scope;
        Scope aroundSubqueries = scope.place() == Scope.Place.ITEM ? scope.at(Scope.Place.RESULT) : inside;
        binder.aggregates.push(new Binder.Aggregate(block, new HashSet<>()));
        call.children().forEach(child -> node(child, inside, aroundSubqueries));
        Set<Block> named = binder.aggregates.pop().named();
        Block owner = scope.aggregating(named);
        owner.aggregates.add(call);
        if (!owner.equals(block)) {
            bindings.outerAggregates.put(call.span(), owner);
            owner.sharesAggregates = true;
            block.sharesAggregates = true;
        }
        scope.outwards()
                .filter(around -> around.block().depth() < owner.depth()
                        && around.place().allowsAggregates()
                        && named.contains(around.block()))
                .forEach(around -> around.block().feedsInnerAggregate = true);
    }
}
