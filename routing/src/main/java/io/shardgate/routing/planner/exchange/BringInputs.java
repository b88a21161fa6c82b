package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Step;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes relations readable on the shards where their query runs, by replacing each missing one with a temporary copy.
 * Applied to a whole statement on the coordinator, this is the fallback plan: it serves any query, and every other plan
 * is an optimisation of it.
 */
final class BringInputs {
    private final ExchangePlanningContext planning;
    private final Distribution target;
    private final Splice text;
    private final List<Step> steps = new ArrayList<>();

    /** {@code target} is where the query runs. A relation joined on its partitioning key is sent by that key. */
    BringInputs(ExchangePlanningContext planning, Distribution target, Splice text) {
        this.planning = planning;
        this.target = target;
        this.text = text;
    }

    /** Makes the relations readable, and returns the steps to run first. */
    List<Step> bring(Stream<? extends Relation> relations) {
        all(relations);
        return Lists.union(steps, List.of());
    }

    private void all(Stream<? extends Relation> relations) {
        relations.toList().forEach(relation -> {
            if (relation instanceof BaseTable table) {
                table(table);
            } else if (relation instanceof QueryTable query) {
                query(query);
            }
        });
    }

    private void table(BaseTable table) {
        SubPlan leaf = planning.leaves.of(table);
        if (isInPlace(leaf.distribution())) {
            return;
        }
        // ON DUPLICATE KEY UPDATE can name columns of the INSERT's SELECT, and the binder leaves those unresolved.
        List<ColumnRef> needed = Stream.concat(
                        table.columns().stream().filter(planning.bindings::isUsed),
                        planning.bindings.unresolved().stream().flatMap(name -> table.column(name.name()).stream()))
                .toList();
        List<Expr> matches = Relevance.searching(table, planning.bindings);
        Map<String, Mover.Computed> scores = new LinkedHashMap<>();
        matches.forEach(match -> scores.put(Relevance.columnName(match), score(match, leaf)));
        SubPlan moved = planning.mover.move(
                leaf, needed, scores, planning.searched(table), destination(leaf), "its query runs elsewhere");
        steps.addAll(moved.steps());
        text.replace(table.source().span(), moved.from());
        groupBySorting(table);
        List<Expr> pushed = new PushFilters(planning, table).own();
        for (Expr match : matches) {
            text.replace(match.span(), Relevance.value(match, table, planning.bindings.blockOf(table)));
            // The table's shards have applied this filter already, so it only has to reject NULL-extended rows.
            pushed.stream()
                    .filter(filter -> filter.span().contains(match.span()))
                    .forEach(filter ->
                            text.replace(filter.span(), "(" + Relevance.column(match, table) + " IS NOT NULL)"));
        }
    }

    /** The MATCH as a computed column. Tables of a subquery in AGAINST are brought to the searched table's shards. */
    private Mover.Computed score(Expr match, SubPlan leaf) {
        Splice source = planning.text(leaf);
        Distribution beside = leaf.distribution().atSite(planning.home);
        steps.addAll(new BringInputs(planning, beside, source)
                .bring(Conjunct.subqueriesOf(match, planning.bindings).stream()));
        return new Mover.Computed(source.text(match.span()), Relevance.TYPE);
    }

    /**
     * Forces grouping by sort. When MySQL 8.4 groups in a temporary table, an outer aggregate in a subquery sees the
     * last row scanned, not the group's row. Without a primary key, a copy and its table differ in their last row.
     */
    private void groupBySorting(BaseTable table) {
        Block block = planning.bindings.blockOf(table);
        if (block.groupsFeedInnerAggregate() && table.schema().primaryKey().isEmpty()) {
            Span beforeItems =
                    Span.token(block.select().items().getFirst().span().from() - 1);
            text.replace(beforeItems, planning.text().text(beforeItems), "SQL_BIG_RESULT");
        }
    }

    private void query(QueryTable table) {
        BoundQuery query = table.query();
        if (!planning.queries.isShared(table) && !planning.queries.canMaterialize(table)) {
            if (planning.bindings.isCorrelated(query) || planning.bindings.isRecursive(table)) {
                all(query.blocks().flatMap(Block::inputs));
            } else if (!isInPlace(planning.queries.asWritten(table))) {
                PlannedQuery whole = planning.queries.whole(query, target.with(List.of()));
                steps.addAll(whole.steps());
                text.replace(query.query().span(), whole.sql());
            }
            return;
        }
        SubPlan leaf = planning.leaves.of(table);
        boolean hasItsCopies =
                !(target instanceof Distribution.Partitioned partitioned) || leaf.runsOn(partitioned.route());
        if (isInPlace(leaf.distribution()) && hasItsCopies && !planning.queries.isShared(table)) {
            steps.addAll(leaf.steps());
            text.replace(query.query().span(), planning.queries.inPlace(table).sql());
            return;
        }
        Expr.Use use = table.origin() instanceof QueryTable.Subquery(Expr.Subquery subquery) ? subquery.use() : null;
        List<ColumnRef> columns = use == Expr.Use.EXISTS ? List.of() : table.columns();
        // EXISTS needs one row. A scalar subquery needs two, so that MySQL can raise its too-many-rows error.
        SqlTemplate tail = use == Expr.Use.EXISTS
                ? SqlTemplate.of("LIMIT 1")
                : use == Expr.Use.SCALAR ? SqlTemplate.of("LIMIT 2") : Mover.Payload.ALL_ROWS;
        double rows = use == Expr.Use.EXISTS || use == Expr.Use.SCALAR ? 1 : leaf.rows();
        SubPlan moved = planning.mover.ship(
                leaf,
                new Mover.Payload(columns, List.of(), tail, rows),
                use == Expr.Use.SET ? columns : planning.searched(table),
                destination(leaf),
                "it runs first");
        steps.addAll(moved.steps());
        String items = columns.isEmpty()
                ? "1"
                : Lists.join(
                        ", ", columns, column -> moved.spell(column) + (use == null ? Mover.alias(column.name()) : ""));
        SqlTemplate copy = SqlTemplate.of("SELECT " + items + " FROM", moved.from());
        if (table.origin() instanceof QueryTable.Common) {
            text.replace(
                    planning.statement.tokens().withBrackets(table.span()),
                    "(",
                    copy,
                    ") AS " + SqlTemplate.quote(table.name()));
        } else {
            text.replace(query.query().span(), copy);
        }
    }

    private boolean isInPlace(@Nullable Distribution distribution) {
        return distribution != null
                && (distribution.isWholeAt(target, planning.home)
                        || distribution.partitionings().stream().anyMatch(this::isTied));
    }

    private boolean isTied(Partitioning own) {
        return target.partitionings().stream()
                .anyMatch(other -> own.agreesWith(other)
                        && IntStream.range(0, own.columns().size())
                                .allMatch(index -> planning.equalities()
                                        .equalTo(own.columns().get(index))
                                        .contains(other.columns().get(index))));
    }

    private Mover.Destination destination(SubPlan leaf) {
        List<ColumnRef> own = leaf.relations().getFirst().columns();
        return target.partitionings().stream()
                .flatMap(partitioning -> partitioning
                        .translated(key -> Lists.find(
                                own,
                                column -> planning.equalities().equalTo(column).contains(key)))
                        .stream())
                .<Mover.Destination>map(partitioning -> new Mover.ByKey(
                        partitioning, ((Distribution.Partitioned) target).route(), List.of(), false, false))
                .findFirst()
                .orElseGet(() -> new Mover.Whole(target));
    }
}
