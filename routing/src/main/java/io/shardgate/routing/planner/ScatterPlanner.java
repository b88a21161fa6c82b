package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.analysis.Partition;
import io.shardgate.routing.analysis.SortKeys;
import io.shardgate.routing.analysis.Sums;
import io.shardgate.routing.analysis.TypeOracle;
import io.shardgate.routing.analysis.Verdict;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.BoundQuery;
import io.shardgate.routing.binding.Functions;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.route.ByValues;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Query;
import io.shardgate.vschema.Keyspace;
import java.util.List;

/** Tier 2: a query whose shards' rows need only concatenating, merging in order, limiting or adding up. */
final class ScatterPlanner {
    private final BoundStatement statement;
    private final TypeOracle oracle;
    private final Splice splice;

    private ScatterPlanner(BoundStatement statement, TypeOracle oracle) {
        this.statement = statement;
        this.oracle = oracle;
        this.splice = statement.shardText();
    }

    static Verdict<SpreadPlan> plan(BoundStatement statement, TypeOracle oracle) {
        if (statement.effects().leavesState()) {
            return Verdict.no(
                    statement.effects().countsRows()
                            ? "SQL_CALC_FOUND_ROWS across shards"
                            : "assigning variables across shards");
        }
        ScatterPlanner planner = new ScatterPlanner(statement, oracle);
        BoundQuery query = statement.bindings().root();
        return query.onlyBlock()
                .map(block -> statement.colocation().joinedRows(block).then(rows -> planner.block(block, rows)))
                .orElseGet(() -> statement.colocation().query(query).then(planner::concatenate));
    }

    /** Gives each shard only its own values of the IN list that routes. */
    static void splitLists(Route route, Splice splice) {
        if (route instanceof ByValues values) {
            values.splittableList().ifPresent(list -> splice.replace(list, new Holes.ShardValues(values)));
        }
    }

    private Verdict<SpreadPlan> concatenate(Route route) {
        return Verdict.yes(new SpreadPlan.Scatter(route, splice.statement(), new Combination.Concatenate(), null));
    }

    private Verdict<SpreadPlan> block(Block block, Partition rows) {
        Route route = rows.route();
        splitLists(route, splice);
        if (addsUp(block, route.keyspace())) {
            return Verdict.yes(new SpreadPlan.Scatter(route, splice.statement(), new Combination.AddUp(), null));
        }
        return statement.colocation().resultRows(block, rows).then(result -> {
            Query.Limit limit = block.limit();
            if (limit != null && limit.offset() != null) {
                splice.replace(limit.span(), "LIMIT", new Holes.RowsThrough(limit));
            }
            if (block.orderBy().isEmpty()) {
                return Verdict.yes(
                        new SpreadPlan.Scatter(route, splice.statement(), new Combination.Concatenate(), limit));
            }
            return new SortKeys(statement, block, splice)
                    .plan(route.keyspace(), oracle)
                    .then(sorted -> Verdict.yes(new SpreadPlan.Scatter(route, sorted.sql(), sorted.merge(), limit)));
        });
    }

    private boolean addsUp(Block block, Keyspace keyspace) {
        Query.Select select = block.select();
        boolean plain = select.groupBy().isEmpty()
                && select.having() == null
                && block.orderBy().isEmpty()
                && block.limit() == null
                && !block.sharesAggregates();
        List<Expr> items = select.items().stream().map(Query.Item::expr).toList();
        if (!plain || !items.stream().allMatch(this::isCountOrSum)) {
            return false;
        }
        return items.stream().allMatch(item -> Functions.is(item, "COUNT") || Sums.isOfExactColumn(item, statement))
                || oracle.describe(keyspace, splice.statement())
                        .filter(kinds -> kinds.stream().allMatch(ValueKind::isExactNumber))
                        .isPresent();
    }

    private boolean isCountOrSum(Expr item) {
        return Functions.isAggregate(item)
                && !((Expr.Call) item).distinct()
                && item.walk().noneMatch(Functions::isVolatile)
                && (Functions.is(item, "COUNT") || (Functions.is(item, "SUM") && !Sums.mayHideDigits(item, statement)));
    }
}
