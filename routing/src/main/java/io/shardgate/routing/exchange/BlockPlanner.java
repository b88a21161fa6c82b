package io.shardgate.routing.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.analysis.Colocation;
import io.shardgate.routing.analysis.Combining;
import io.shardgate.routing.analysis.FoldedGroups;
import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.Bindings;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.BoundQuery;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Functions;
import io.shardgate.routing.binding.Output;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Query;
import io.shardgate.routing.syntax.Span;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans one block in two parts. Its joined and filtered rows are computed on the shards, and made as few as they can
 * be. The rest of its text then runs unchanged over those rows, wherever they are or have been moved to.
 */
final class BlockPlanner {
    /** With more rows than this to collapse, all shards share the work. */
    private static final double MANY_ROWS = 50_000;

    private final Workshop shop;
    private final Bindings bindings;
    private final Block block;
    private final Splice text;

    /** {@code text} receives the changes to the block. */
    BlockPlanner(Workshop shop, Block block, Splice text) {
        this.shop = shop;
        this.bindings = shop.bindings;
        this.block = block;
        this.text = text;
    }

    /** Otherwise the block gets the floor, which moves none of its text. */
    static boolean canReshape(Block block, Workshop shop) {
        BoundQuery alone = new BoundQuery(shop.bindings.root().query(), List.of(block), List.of(), List.of());

        return !shop.keepsBlocks
                && shop.bindings.unresolved().isEmpty()
                && !shop.statement.assignsPerRow()
                && !block.outputs().isEmpty()
                && block.outputs().stream()
                        .noneMatch(output -> output.item().span().isEmpty())
                && block.relations().stream().anyMatch(relation -> !Colocation.isReplicated(relation, shop.home))
                && block.relations().stream()
                        .allMatch(relation -> relation instanceof BaseTable
                                || (relation instanceof QueryTable table && shop.queries.standsAlone(table)))
                && !shop.bindings.isCorrelated(alone)
                && !shop.bindings.recurses(block)
                && !block.groupsFeedInnerAggregate()
                && Relevance.onlyFiltersTables(block, shop)
                && alone.allBlocks().stream()
                        .noneMatch(inner ->
                                inner.sharesAggregates() || !inner.locking().isEmpty())
                && alone.allNodes()
                        .noneMatch(node ->
                                Functions.isVolatile(node) || Functions.isOneOf(node, Set.of("DEFAULT", "VALUES")));
    }

    /** Changes the block so that each shard of the target computes its whole result. */
    List<Step> finishAt(Distribution target) {
        return finish(joined(), target);
    }

    /** Leaves the result spread if the shards can each finish a part of it, and gathers it otherwise. */
    PlannedQuery spreadOrGathered(Span query) {
        Unit rows = joined();
        Optional<Unit> spread =
                block.limit() == null && block.orderBy().isEmpty() ? finishSpread(rows, text) : Optional.empty();
        List<Step> steps = spread.map(Unit::steps).orElseGet(() -> finish(rows, Distribution.COORDINATOR));
        Distribution distribution = spread.map(Unit::distribution).orElse(Distribution.COORDINATOR);
        return new PlannedQuery(
                text.text(query),
                distribution,
                PlannedQuery.placingsOf(block, distribution),
                shop.queries.resultRows(block, rows.rows()),
                steps);
    }

    /** The last fragment of a statement, and what it needs. */
    record Last(List<Step> steps, Fragment fragment, Combination combination, Query.@Nullable Limit limit) {}

    /** For the statement's own block, whose rows the proxy can combine as in tier 2. */
    Last last() {
        Unit rows = joined();
        Splice spreadText = text.copy();
        Optional<Unit> spread = finishSpread(rows, spreadText);
        Optional<Last> combined = spread.isEmpty()
                ? folded(rows)
                : combining(spread.get(), spreadText)
                        .plan(shop.home, shop.oracle)
                        .optional()
                        .map(result -> last(spread.get(), result));
        return combined.orElseGet(() -> {
            List<Step> steps = finish(rows, Distribution.COORDINATOR);
            return new Last(
                    steps, new Fragment(Site.COORDINATOR, text.statement()), new Combination.Concatenate(), null);
        });
    }

    private Optional<Last> folded(Unit rows) {
        if (!shop.mayFold || !(rows.distribution() instanceof Distribution.Spread)) {
            return Optional.empty();
        }
        return FoldedGroups.of(shop.statement, block, shop.home, shop.oracle).map(groups -> {
            Splice foldedText = text.copy();
            Unit unit = read(rows, foldedText);
            return last(unit, combining(unit, foldedText).fold(groups));
        });
    }

    private Combining combining(Unit unit, Splice into) {
        return new Combining(shop.statement, block, into, unit::spell);
    }

    private Last last(Unit unit, Combining.Combined result) {
        return new Last(
                unit.steps(),
                new Fragment(unit.distribution().site(shop.home), result.sql()),
                result.combination(),
                result.limit());
    }

    private Unit joined() {
        return new JoinPlanner(shop, block, upperColumns(Set.of())).plan();
    }

    private Optional<Unit> finishSpread(Unit rows, Splice into) {
        if (!(rows.distribution() instanceof Distribution.Spread spread)) {
            return Optional.empty();
        }
        List<List<ColumnRef>> stages = GroupKeys.ofEveryStage(block, bindings);
        boolean local = spread.route() instanceof Route.Fixed
                || stages.stream()
                        .allMatch(keys -> spread.placings().stream().anyMatch(placing -> placing.groups(keys)));
        return local ? Optional.of(read(rows, into)) : redistributed(rows, stages, into);
    }

    /** Many groups are finished on all shards, each taking those whose keys hash to it. */
    private Optional<Unit> redistributed(Unit rows, List<List<ColumnRef>> stages, Splice into) {
        List<ColumnRef> keys = stages.getFirst().stream()
                .filter(key -> stages.stream().allMatch(stage -> stage.contains(key))
                        && HashForm.of(key, key).isPresent())
                .toList();
        Optional<AggregateInTwoLevels> split = AggregateInTwoLevels.of(shop, block, rows);
        Optional<Mover.Cargo> partial = split.map(levels -> levels.cargo(upperColumns(levels.merged())));
        double toGather = partial.map(Mover.Cargo::rows).orElse(rows.rows());
        List<JoinHints.Use> hints = shop.hints.redistributing(rows);
        boolean many =
                toGather > MANY_ROWS && shop.estimates.groups(keys, rows.rows()) > 10 * shop.estimates.homeShards();
        if (keys.isEmpty() || !dependsNotOnOrder(split.isPresent()) || (!many && hints.isEmpty())) {
            return Optional.empty();
        }
        shop.hints.used(hints);
        Mover.Destination destination =
                new Mover.ByKey(Placing.hashOf(keys), new Route.Everywhere(shop.home), List.of(), true, false);
        // Collapsing on each shard first pays unless hardly any rows collapse, and it defuses a hot key.
        boolean twoLevels = split.isPresent() && (toGather < rows.rows() / 2 || new Skews(shop).inGrouping(rows, keys));
        return Optional.of(
                twoLevels
                        ? inTwoLevels(rows, split.get(), destination, into)
                        : read(
                                shop.mover.move(rows, upperColumns(Set.of()), List.of(), destination, "many groups"),
                                into));
    }

    /** Aggregates that can't be merged, such as a sum of doubles, come out most like MySQL's in its own row order. */
    private boolean dependsNotOnOrder(boolean mergeable) {
        return mergeable || block.aggregates().isEmpty();
    }

    private List<Step> finish(Unit rows, Distribution target) {
        if (rows.distribution().isWholeAt(target, shop.home)) {
            return read(rows.at(target), text).steps();
        }
        Mover.Destination destination = new Mover.Whole(target, Long.MAX_VALUE);
        Optional<AggregateInTwoLevels> split = AggregateInTwoLevels.of(shop, block, rows);
        if (split.isPresent()) {
            return inTwoLevels(rows, split.get(), destination, text).steps();
        }
        Optional<SqlTemplate> top = PushTopN.tail(block, rows, shop);
        List<ColumnRef> columns = upperColumns(Set.of());
        Unit moved = top.isPresent()
                ? shop.mover.ship(
                        rows,
                        new Mover.Cargo(columns, List.of(), top.get(), Math.min(rows.rows(), PushTopN.TYPICAL_ROWS)),
                        List.of(),
                        destination,
                        "each shard's first rows")
                : shop.mover.move(rows, columns, List.of(), destination, "the rest of the query needs all rows");
        return read(moved, text).steps();
    }

    private Unit inTwoLevels(Unit rows, AggregateInTwoLevels split, Mover.Destination destination, Splice into) {
        Mover.Cargo cargo = split.cargo(upperColumns(split.merged()));
        Unit shipped = shop.mover.ship(rows, cargo, List.of(), destination, "each shard's groups");
        Unit result = read(shipped, into);
        split.merge(shipped, cargo, into);
        return result;
    }

    /** Makes the block's text read the unit in place of its own FROM and WHERE. */
    private Unit read(Unit rows, Splice into) {
        Query.Select select = block.select();
        Span from = shop.statement
                .tokens()
                .withBrackets(requireNonNull(select.from()).span());
        shop.spell(rows, into);
        into.replace(
                new Span(
                        from.from(),
                        select.where() == null
                                ? from.to()
                                : select.where().span().to()),
                rows.fromAndWhere());
        block.outputs().stream()
                .filter(output -> output.item().expr() instanceof Expr.Star)
                .collect(Collectors.groupingBy(output -> output.item().span()))
                .forEach((star, outputs) -> into.replace(star, namedColumns(outputs, rows)));
        Stream<QueryTable> subqueries =
                upperExpressions().flatMap(expr -> Conjunct.subqueriesOf(expr, bindings).stream());
        // Above a grouping, a column may be NULL or stand for rows of which the subquery's partners are elsewhere.
        Distribution seen = block.select().rollup() && rows.distribution() instanceof Distribution.Spread spread
                ? spread.with(List.of())
                : rows.distribution();
        return rows.after(new BringInputs(shop, seen, into).all(subqueries).steps());
    }

    private static SqlTemplate namedColumns(List<Output> outputs, Unit rows) {
        return SqlTemplate.join(
                ",",
                outputs.stream()
                        .map(output -> SqlTemplate.of(
                                rows.spell(requireNonNull(output.column())) + Mover.alias(output.name())))
                        .toList());
    }

    private Stream<Expr> upperExpressions() {
        Query.Select select = block.select();
        return Stream.of(
                        select.items().stream().map(Query.Item::expr),
                        select.groupBy().stream(),
                        Stream.ofNullable(select.having()).map(Query.Clause::condition),
                        select.windows().stream()
                                .flatMap(named -> named.window().expressions()),
                        block.orderBy().stream().map(Query.Order::expr))
                .flatMap(Function.identity());
    }

    /** The columns that the block needs after its FROM and WHERE, other than inside the given aggregates. */
    private List<ColumnRef> upperColumns(Set<Expr.Call> merged) {
        Set<ColumnRef> columns = new LinkedHashSet<>();
        block.outputs().forEach(output -> Optional.ofNullable(output.column()).ifPresent(columns::add));
        upperExpressions().forEach(expr -> collect(expr, merged, columns));
        return List.copyOf(columns);
    }

    private void collect(Expr expr, Set<Expr.Call> merged, Set<ColumnRef> columns) {
        if (expr.children().isEmpty()) {
            columns.addAll(Conjunct.columnsOf(expr, block, bindings));
        } else if (!(expr instanceof Expr.Call call && merged.contains(call))) {
            expr.children().forEach(child -> collect(child, merged, columns));
        }
    }
}
