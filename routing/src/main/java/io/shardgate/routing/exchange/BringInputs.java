package io.shardgate.routing.exchange;

import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.BoundQuery;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Functions;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes relations readable where their query runs, by putting a copy in the place of each that isn't there. Done to a
 * whole statement for the coordinator, this is the floor: it serves any query, and every other plan is a cheaper way to
 * its answer.
 */
final class BringInputs {
    private final Workshop shop;
    private final Distribution target;
    private final Splice text;
    private final List<Step> steps = new ArrayList<>();

    /**
     * @param target the rows for which the relations are read; a relation tied to their key needs only to go with it
     */
    BringInputs(Workshop shop, Distribution target, Splice text) {
        this.shop = shop;
        this.target = target;
        this.text = text;
    }

    List<Step> steps() {
        return Lists.union(steps, List.of());
    }

    BringInputs all(Stream<? extends Relation> relations) {
        relations.toList().forEach(relation -> {
            if (relation instanceof BaseTable table) {
                table(table);
            } else if (relation instanceof QueryTable query) {
                query(query);
            }
        });
        return this;
    }

    private void table(BaseTable table) {
        Unit leaf = shop.leaves.of(table);
        if (isInPlace(leaf.distribution())) {
            return;
        }
        // ON DUPLICATE KEY UPDATE can name the inserted query's columns, which binding leaves to MySQL.
        List<ColumnRef> needed = Stream.concat(
                        table.columns().stream().filter(shop.bindings::isUsed),
                        shop.bindings.unresolved().stream().flatMap(name -> table.column(name.name()).stream()))
                .toList();
        Unit moved = shop.mover.move(leaf, needed, searched(table), destination(leaf), "its query runs elsewhere");
        steps.addAll(moved.steps());
        text.replace(table.source().span(), moved.from());
        for (Expr pushed : new PushFilters(shop, table).own()) {
            if (pushed.walk().anyMatch(node -> Functions.is(node, "MATCH"))) {
                // A copy has no full-text index, and holds only rows that matched.
                text.replace(pushed.span(), shop.bindings.blockOf(table).isNullable(table) ? present(moved) : "TRUE");
            }
        }
    }

    /** Tells a row of the copy from an outer join's padding. */
    private static String present(Unit moved) {
        return moved.copied().keySet().stream()
                .sorted(Comparator.comparingInt(ColumnRef::index))
                .map(column -> moved.spell(column) + " IS NOT NULL")
                .collect(Collectors.joining(" OR ", "(", ")"));
    }

    private void query(QueryTable table) {
        BoundQuery query = table.query();
        if (!shop.queries.isShared(table) && !shop.queries.standsAlone(table)) {
            if (shop.bindings.isCorrelated(query) || shop.queries.isRecursive(table)) {
                all(query.blocks().flatMap(Block::inputs));
            } else if (!isInPlace(shop.queries.asWritten(table))) {
                PlannedQuery whole = shop.queries.whole(query, withoutKeys());
                steps.addAll(whole.steps());
                text.replace(query.query().span(), whole.sql());
            }
            return;
        }
        Unit leaf = shop.leaves.of(table);
        boolean hasItsCopies = !(target instanceof Distribution.Spread spread) || leaf.runsOn(spread.route());
        if (isInPlace(leaf.distribution()) && hasItsCopies && !shop.queries.isShared(table)) {
            steps.addAll(leaf.steps());
            text.replace(query.query().span(), shop.queries.inPlace(table).sql());
            return;
        }
        Expr.Use use = table.origin() instanceof QueryTable.Subquery(Expr.Subquery subquery) ? subquery.use() : null;
        List<ColumnRef> columns = use == Expr.Use.EXISTS ? List.of() : table.columns();
        // One row shows that some exist, and a second that a scalar subquery has too many.
        SqlTemplate tail = use == Expr.Use.EXISTS
                ? SqlTemplate.of("LIMIT 1")
                : use == Expr.Use.SCALAR ? SqlTemplate.of("LIMIT 2") : Mover.Cargo.ALL_ROWS;
        double rows = use == Expr.Use.EXISTS || use == Expr.Use.SCALAR ? 1 : leaf.rows();
        Unit moved = shop.mover.ship(
                leaf,
                new Mover.Cargo(columns, List.of(), tail, rows),
                use == Expr.Use.SET ? columns : searched(table),
                destination(leaf),
                "it runs first");
        steps.addAll(moved.steps());
        String items = columns.isEmpty()
                ? "1"
                : columns.stream()
                        .map(column -> moved.spell(column) + (use == null ? Mover.alias(column.name()) : ""))
                        .collect(Collectors.joining(", "));
        SqlTemplate copy = SqlTemplate.of("SELECT " + items + " FROM", moved.from());
        if (table.origin() instanceof QueryTable.Common) {
            text.replace(
                    shop.statement.tokens().withBrackets(table.span()),
                    "(",
                    copy,
                    ") AS " + SqlTemplate.quote(table.name()));
        } else {
            text.replace(query.query().span(), copy);
        }
    }

    private Distribution withoutKeys() {
        return target instanceof Distribution.Spread spread ? spread.with(List.of()) : target;
    }

    private boolean isInPlace(@Nullable Distribution distribution) {
        return distribution != null
                && (distribution.isWholeAt(target, shop.home)
                        || distribution.placings().stream().anyMatch(this::isTied));
    }

    private boolean isTied(Placing own) {
        return target.placings().stream()
                .anyMatch(other -> own.agreesWith(other)
                        && IntStream.range(0, own.columns().size())
                                .allMatch(index -> shop.equalities()
                                        .equalTo(own.columns().get(index))
                                        .contains(other.columns().get(index))));
    }

    private Mover.Destination destination(Unit leaf) {
        List<ColumnRef> own = leaf.relations().getFirst().columns();
        return target.placings().stream()
                .flatMap(placing -> placing
                        .translated(key -> own.stream()
                                .filter(column ->
                                        shop.equalities().equalTo(column).contains(key))
                                .findFirst())
                        .stream())
                .<Mover.Destination>map(placing ->
                        new Mover.ByKey(placing, ((Distribution.Spread) target).route(), List.of(), false, false))
                .findFirst()
                .orElseGet(() -> new Mover.Whole(target, Long.MAX_VALUE));
    }

    private List<ColumnRef> searched(Relation relation) {
        return relation.columns().stream()
                .filter(column -> shop.equalities().equalTo(column).size() > 1)
                .toList();
    }
}
