package io.shardgate.routing.planner.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.Colocation;
import io.shardgate.routing.planner.analysis.Combining;
import io.shardgate.routing.planner.analysis.FinalAggregation;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.Output;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans one query block in two parts. The shards compute FROM and WHERE, and reduce the rows by partial aggregation or
 * top-N where possible. The rest of the block's SQL then runs over those rows, in place or after an exchange.
 */
final class BlockPlanner {
    /** Above this many rows, grouping is redistributed over all shards in place of being gathered on one. */
    private static final double MANY_ROWS = 50_000;

    private final ExchangePlanningContext planning;
    private final Bindings bindings;
    private final Block block;
    private final Splice text;

    /** The planner writes its edits of the block's SQL into {@code text}. */
    BlockPlanner(ExchangePlanningContext planning, Block block, Splice text) {
        this.planning = planning;
        this.bindings = planning.bindings;
        this.block = block;
        this.text = text;
    }

    /** Whether the block can be split. If not, it runs as written over copies of its tables: see BringInputs. */
    static boolean canReshape(Block block, ExchangePlanningContext planning) {
        BoundQuery alone = new BoundQuery(planning.bindings.root().query(), List.of(block), List.of(), List.of());

        return !planning.keepsBlocks
                && planning.bindings.unresolved().isEmpty()
                && !planning.statement.assignsPerRow()
                && !block.outputs().isEmpty()
                && block.outputs().stream()
                        .noneMatch(output -> output.item().span().isEmpty())
                && block.relations().stream().anyMatch(relation -> !Colocation.isReplicated(relation, planning.home))
                && block.relations().stream()
                        .allMatch(relation -> relation instanceof BaseTable
                                || (relation instanceof QueryTable table && planning.queries.canMaterialize(table)))
                && !planning.bindings.isCorrelated(alone)
                && !planning.bindings.recurses(block)
                && !block.groupsFeedInnerAggregate()
                && Relevance.onlyFiltersTables(block, planning)
                && alone.allBlocks().stream()
                        .noneMatch(inner ->
                                inner.sharesAggregates() || !inner.locking().isEmpty())
                && alone.allNodes()
                        .noneMatch(node ->
                                Functions.isVolatile(node) || Functions.isOneOf(node, Set.of("DEFAULT", "VALUES")));
    }

    /** Edits the block's SQL so that each shard of the target computes the block's whole result. */
    List<Step> finishAt(Distribution target) {
        return finish(joined(), target);
    }

    /** Leaves the result partitioned if each shard can compute its part alone, and gathers it otherwise. */
    PlannedQuery partitionedOrGathered(Span query) {
        SubPlan rows = joined();
        Optional<SubPlan> onShards =
                block.limit() == null && block.orderBy().isEmpty() ? finishOnShards(rows, text) : Optional.empty();
        List<Step> steps = onShards.map(SubPlan::steps).orElseGet(() -> finish(rows, Distribution.COORDINATOR));
        Distribution distribution = onShards.map(SubPlan::distribution).orElse(Distribution.COORDINATOR);
        return new PlannedQuery(
                text.text(query),
                distribution,
                PlannedQuery.partitioningsOf(block, distribution),
                planning.queries.resultRows(block, rows.rows()),
                steps);
    }

    /** The fragment that yields the client's rows, the steps that run before it, and how its rows are combined. */
    record Last(List<Step> steps, Fragment fragment, Combination combination, Query.@Nullable Limit limit) {
        static Last onCoordinator(List<Step> steps, Splice text) {
            return new Last(
                    steps, new Fragment(Site.COORDINATOR, text.statement()), new Combination.Concatenate(), null);
        }
    }

    /** Plans the outermost block, whose rows the proxy can merge from several shards as it does for a scatter. */
    Last last() {
        SubPlan rows = joined();
        Splice shardText = text.copy();
        Optional<SubPlan> onShards = finishOnShards(rows, shardText);
        Optional<Last> combined = onShards.isEmpty()
                ? folded(rows)
                : combining(onShards.get(), shardText)
                        .plan(planning.home, planning.oracle)
                        .optional()
                        .map(result -> last(onShards.get(), result));
        return combined.orElseGet(() -> Last.onCoordinator(finish(rows, Distribution.COORDINATOR), text));
    }

    private Optional<Last> folded(SubPlan rows) {
        if (!planning.mayFold || !(rows.distribution() instanceof Distribution.Partitioned)) {
            return Optional.empty();
        }
        return FinalAggregation.of(planning.statement, block, planning.home, planning.oracle)
                .map(groups -> {
                    Splice foldedText = text.copy();
                    SubPlan subPlan = read(rows, foldedText);
                    return last(subPlan, combining(subPlan, foldedText).fold(groups));
                });
    }

    private Combining combining(SubPlan subPlan, Splice into) {
        return new Combining(planning.statement, block, into, subPlan::spell);
    }

    private Last last(SubPlan subPlan, Combining.Combined result) {
        return new Last(
                subPlan.steps(),
                new Fragment(subPlan.distribution().site(planning.home), result.sql()),
                result.combination(),
                result.limit());
    }

    private SubPlan joined() {
        return new JoinPlanner(planning, block, upperColumns(Set.of())).plan();
    }

    private Optional<SubPlan> finishOnShards(SubPlan rows, Splice into) {
        if (!(rows.distribution() instanceof Distribution.Partitioned partitioned)) {
            return Optional.empty();
        }
        List<List<ColumnRef>> stages = GroupKeys.ofEveryStage(block, bindings);
        boolean local = partitioned.route() instanceof Route.Fixed
                || stages.stream()
                        .allMatch(keys -> partitioned.partitionings().stream()
                                .anyMatch(partitioning -> partitioning.groups(keys)));
        return local ? Optional.of(read(rows, into)) : redistributed(rows, stages, into);
    }

    /** Redistributes rows by a hash of the grouping keys, so that each shard finishes a share of the groups. */
    private Optional<SubPlan> redistributed(SubPlan rows, List<List<ColumnRef>> stages, Splice into) {
        List<ColumnRef> keys = Lists.filter(
                stages.getFirst(),
                key -> stages.stream().allMatch(stage -> stage.contains(key))
                        && HashForm.of(key, key).isPresent());
        Optional<AggregateInTwoLevels> split = AggregateInTwoLevels.of(planning, block, rows);
        Optional<Mover.Payload> partial = split.map(levels -> levels.payload(upperColumns(levels.merged())));
        double toGather = partial.map(Mover.Payload::rows).orElse(rows.rows());
        List<JoinHints.Use> hints = planning.hints.redistributing(rows);
        boolean many = toGather > MANY_ROWS
                && planning.estimates.groups(keys, rows.rows()) > 10 * planning.estimates.homeShards();
        if (keys.isEmpty() || !ignoresRowOrder(split.isPresent()) || (!many && hints.isEmpty())) {
            return Optional.empty();
        }
        planning.hints.used(hints);
        Mover.Destination destination =
                new Mover.ByKey(Partitioning.hashOf(keys), new Route.Everywhere(planning.home), List.of(), true, false);
        // Partial aggregation is worth doing if it halves the rows, or if a hot key would overload one shard.
        boolean twoLevels =
                split.isPresent() && (toGather < rows.rows() / 2 || new Skews(planning).inGrouping(rows, keys));
        if (twoLevels) {
            return Optional.of(inTwoLevels(rows, split.get(), destination, into));
        }
        SubPlan moved = planning.mover.move(rows, upperColumns(Set.of()), List.of(), destination, "many groups");
        return Optional.of(read(moved, into));
    }

    /** Aggregates that can't be merged, such as a sum of doubles, depend on row order, which redistribution mixes. */
    private boolean ignoresRowOrder(boolean mergeable) {
        return mergeable || block.aggregates().isEmpty();
    }

    private List<Step> finish(SubPlan rows, Distribution target) {
        if (rows.distribution().isWholeAt(target, planning.home)) {
            return read(rows.at(target), text).steps();
        }
        Mover.Destination destination = new Mover.Whole(target);
        Optional<AggregateInTwoLevels> split = AggregateInTwoLevels.of(planning, block, rows);
        if (split.isPresent()) {
            return inTwoLevels(rows, split.get(), destination, text).steps();
        }
        Optional<SqlTemplate> top = PushTopN.tail(block, rows, planning);
        List<ColumnRef> columns = upperColumns(Set.of());
        SubPlan moved = top.isPresent()
                ? planning.mover.ship(
                        rows,
                        new Mover.Payload(columns, List.of(), top.get(), Math.min(rows.rows(), PushTopN.TYPICAL_ROWS)),
                        List.of(),
                        destination,
                        "each shard's first rows")
                : planning.mover.move(rows, columns, List.of(), destination, "the rest of the query needs all rows");
        return read(moved, text).steps();
    }

    private SubPlan inTwoLevels(SubPlan rows, AggregateInTwoLevels split, Mover.Destination destination, Splice into) {
        Mover.Payload payload = split.payload(upperColumns(split.merged()));
        SubPlan shipped = planning.mover.ship(rows, payload, List.of(), destination, "each shard's groups");
        SubPlan result = read(shipped, into);
        split.merge(shipped, payload, into);
        return result;
    }

    /** Replaces the block's FROM and WHERE by those of the sub-plan, and renames columns to match. */
    private SubPlan read(SubPlan rows, Splice into) {
        Query.Select select = block.select();
        Span from = planning.statement
                .tokens()
                .withBrackets(requireNonNull(select.from()).span());
        planning.spell(rows, into);
        Span last = select.where() == null ? from : select.where().span();
        into.replace(new Span(from.from(), last.to()), rows.fromAndWhere());
        block.stars().forEach((star, outputs) -> into.replace(star, namedColumns(outputs, rows)));
        Stream<QueryTable> subqueries =
                upperExpressions().flatMap(expr -> Conjunct.subqueriesOf(expr, bindings).stream());
        // ROLLUP sets key columns to NULL, so a subquery above it can't count on being co-located by key.
        Distribution seen = block.select().rollup() ? rows.distribution().with(List.of()) : rows.distribution();
        return rows.after(new BringInputs(planning, seen, into).bring(subqueries));
    }

    private static SqlTemplate namedColumns(List<Output> outputs, SubPlan rows) {
        List<String> items =
                Lists.map(outputs, output -> rows.spell(requireNonNull(output.column())) + Mover.alias(output.name()));
        return SqlTemplate.join(",", Lists.map(items, SqlTemplate::of));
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

    /** The columns that the block uses after its FROM and WHERE, except inside the {@code merged} aggregates. */
    private List<ColumnRef> upperColumns(Set<Expr.Call> merged) {
        Set<ColumnRef> columns = new LinkedHashSet<>(block.outputColumns().toList());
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
