package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks a statement's queries and resolves their names as MySQL does. */
public final class Binder {
    /** MySQL's limit on the nesting of queries, counting the outermost. */
    private static final int DEEPEST_QUERY = 64;

    final Tokens tokens;
    final Catalog catalog;
    final @Nullable String keyspace;
    final Bindings bindings = new Bindings();

    /** The aggregate calls whose arguments are being bound, innermost first. */
    final Deque<Aggregate> aggregates = new ArrayDeque<>();

    private int depth;

    /** An aggregate call. {@code named} collects the blocks whose columns its arguments refer to. */
    record Aggregate(Block writtenIn, Set<Block> named) {}

    private Binder(Tokens tokens, Catalog catalog, @Nullable String keyspace) {
        this.tokens = tokens;
        this.catalog = catalog;
        this.keyspace = keyspace;
    }

    public static Bindings bind(Dml statement, Tokens tokens, Catalog catalog, @Nullable String keyspace) {
        Binder binder = new Binder(tokens, catalog, keyspace);
        binder.statement(statement);
        binder.bindings.blocks.forEach(block -> binder.bindings.columnsUsed.addAll(block.columnsUsed));
        return binder.bindings;
    }

    private void statement(Dml statement) {
        switch (statement) {
            case Dml.Read read -> bindings.roots.add(query(read.query(), null, null, new ArrayList<>()));
            case Dml.Evaluate evaluate -> root(List.of(), null, null, List.of(), null, evaluate.expressions());
            case Dml.Update update ->
                root(
                        update.with(),
                        update.from(),
                        update.where(),
                        update.orderBy(),
                        update.limit(),
                        expressionsOf(update.assignments()));
            case Dml.Delete delete ->
                root(delete.with(), delete.from(), delete.where(), delete.orderBy(), delete.limit(), List.of());
            case Dml.Insert insert -> insert(insert);
        }
    }

    private void insert(Dml.Insert insert) {
        List<Expr> expressions = new ArrayList<>(insert.columns());
        switch (insert.rows()) {
            case Dml.ValueRows rows -> expressions.addAll(rows.expressions());
            case Dml.AssignedRow row -> expressions.addAll(expressionsOf(row.assignments()));
            case Dml.QueryRows rows -> {}
        }
        expressions.addAll(expressionsOf(insert.onDuplicate()));
        root(List.of(), insert.table(), null, List.of(), null, expressions);
        if (insert.rows() instanceof Dml.QueryRows(Query query)) {
            bindings.roots.add(query(query, null, null, new ArrayList<>()));
        }
    }

    private static List<Expr> expressionsOf(List<Dml.Assignment> assignments) {
        return Lists.flatMap(assignments, assignment -> Stream.of(assignment.column(), assignment.expr()));
    }

    private void root(
            List<Query.CommonTable> with,
            @Nullable Source from,
            Query.@Nullable Clause where,
            List<Query.Order> orderBy,
            Query.@Nullable Limit limit,
            List<Expr> expressions) {
        Span span = new Span(0, tokens.count());
        Query.Select select = standIn(span, List.of(), from, where);
        BlockBinder block = new BlockBinder(this, select, orderBy, limit, null, CommonTables.extend(null, with, null));
        Query query = new Query(span, with, select, orderBy, limit, List.of());
        noteCommonTables(query);
        bindings.roots.add(new BoundQuery(query, List.of(block.bind(expressions)), List.of(), List.of()));
    }

    /** Binds a query. {@code arms} is filled block by block, so that a recursive CTE can see its first arm. */
    BoundQuery query(Query query, @Nullable Scope outer, @Nullable CommonTables common, List<Block> arms) {
        BoundQuery bound = new BoundQuery(query, arms, new ArrayList<>(), new ArrayList<>());
        if (++depth > DEEPEST_QUERY) {
            throw ErrorCode.QUERIES_TOO_DEEP.error();
        }
        addQuery(query, outer, common, bound);
        depth--;
        if (arms.size() > 1) {
            bindings.armsOfSetOperations.addAll(arms);
        }
        return new BoundQuery(query, List.copyOf(arms), List.copyOf(bound.operations()), List.copyOf(bound.outer()));
    }

    private void addQuery(Query query, @Nullable Scope outer, @Nullable CommonTables inherited, BoundQuery into) {
        CommonTables common = CommonTables.extend(inherited, query.with(), outer);
        noteCommonTables(query);
        int firstArm = into.arms().size();
        if (query.body() instanceof Query.Select select) {
            into.arms()
                    .add(new BlockBinder(this, select, query.orderBy(), query.limit(), outer, common).bind(List.of()));
        } else {
            addBody(query.body(), outer, common, into);
            if (!query.orderBy().isEmpty() || query.limit() != null) {
                Query.Select standIn = standIn(query.span(), List.of(), null, null);
                into.outer()
                        .add(new BlockBinder(this, standIn, query.orderBy(), query.limit(), outer, common)
                                .bindOver(into.arms().get(firstArm).outputs()));
            }
        }
        into.arms().getLast().locking.addAll(query.locking());
    }

    private void noteCommonTables(Query query) {
        if (!query.with().isEmpty()) {
            bindings.withCommonTables.add(query);
        }
    }

    private void addBody(Query.Body body, @Nullable Scope outer, @Nullable CommonTables common, BoundQuery into) {
        // A long UNION is a left-deep tree, so walk its left side in a loop to spare the stack.
        Deque<Query.Body> operands = new ArrayDeque<>();
        Query.Body leftmost = body;
        while (leftmost instanceof Query.SetOperation operation) {
            into.operations().add(operation);
            operands.push(operation.right());
            leftmost = operation.left();
        }
        operands.push(leftmost);
        for (Query.Body operand : operands) {
            switch (operand) {
                case Query.Select select ->
                    into.arms().add(new BlockBinder(this, select, List.of(), null, outer, common).bind(List.of()));
                case Query.Values values -> into.arms().add(values(values, outer, common));
                case Query.Nested nested -> addQuery(nested.query(), outer, common, into);
                case Query.SetOperation operation -> addBody(operation, outer, common, into);
            }
        }
    }

    private Block values(Query.Values values, @Nullable Scope outer, @Nullable CommonTables common) {
        Span nowhere = Span.before(values.span().from());
        List<Query.Item> items = Lists.generate(
                values.rows().getFirst().children().size(),
                index -> new Query.Item(nowhere, new Expr.Other(nowhere, List.of()), "column_" + index));
        return new BlockBinder(this, standIn(values.span(), items, null, null), List.of(), null, outer, common)
                .bind(List.copyOf(values.rows()));
    }

    private static Query.Select standIn(
            Span span, List<Query.Item> items, @Nullable Source from, Query.@Nullable Clause where) {
        return new Query.Select(span, List.of(), items, from, where, List.of(), false, null, List.of());
    }
}
