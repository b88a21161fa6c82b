package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Step;
import io.shardgate.routing.planner.analysis.ShardKey;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Plans whole queries: the statement's own, and those that it uses as tables. */
final class QueryPlanner {
    private final ExchangePlanningContext planning;
    private final IdentityHashMap<BoundQuery, PlannedQuery> planned = new IdentityHashMap<>();

    QueryPlanner(ExchangePlanningContext planning) {
        this.planning = planning;
    }

    /** Whether the query's result can be computed first, and stored in a temporary table. */
    boolean canMaterialize(QueryTable table) {
        return !planning.keepsBlocks
                && !planning.bindings.isCorrelated(table.query())
                && !planning.bindings.isRecursive(table)
                && Materializability.isMovable(table, planning.statement);
    }

    /** Whether this is a non-deterministic CTE, whose uses must read one result. Other CTEs are inlined by now. */
    boolean isShared(QueryTable table) {
        return table.origin() instanceof QueryTable.Common && !planning.bindings.isRecursive(table);
    }

    /** The distribution of the query's rows if its SQL runs unchanged on shards; null if it can't run that way. */
    @Nullable
    Distribution asWritten(QueryTable table) {
        PlannedQuery query =
                asWritten(table.query(), planning.statement.colocation().keysOf(table));
        return query == null ? null : query.distributionAs(table);
    }

    /** Plans the query, and leaves its rows wherever they are cheapest to compute. */
    PlannedQuery inPlace(QueryTable table) {
        PlannedQuery query = planned.get(table.query());
        if (query == null) {
            query = isShared(table) ? stored(table) : compute(table);
            planned.put(table.query(), query);
        }
        return query;
    }

    private PlannedQuery compute(QueryTable table) {
        BoundQuery query = table.query();
        PlannedQuery asWritten =
                asWritten(query, planning.statement.colocation().keysOf(table));
        if (asWritten != null) {
            return asWritten;
        }
        return query.onlyBlock()
                .filter(block -> BlockPlanner.canReshape(block, planning))
                .map(block -> new BlockPlanner(planning, block, planning.text())
                        .partitionedOrGathered(query.query().span()))
                .orElseGet(() -> whole(query, Distribution.COORDINATOR));
    }

    private PlannedQuery stored(QueryTable table) {
        CollationCoercibility.refuseIfStoringChangesAnswers(table, planning.statement);
        PlannedQuery once = whole(table.query(), Distribution.COORDINATOR);
        SubPlan source = Leaves.subPlanOf(table, once);
        Mover.Payload payload = new Mover.Payload(table.columns(), List.of(), Mover.Payload.ALL_ROWS, once.rows());
        SubPlan copy = planning.mover.ship(
                source,
                payload,
                List.of(),
                new Mover.Whole(Distribution.COORDINATOR),
                "it is computed once for all its uses");
        String columns = Lists.join(", ", table.columns(), copy::spell);
        return new PlannedQuery(
                SqlTemplate.of("SELECT " + columns + " FROM", copy.from()),
                Distribution.COORDINATOR,
                List.of(),
                once.rows(),
                copy.steps());
    }

    private @Nullable PlannedQuery asWritten(BoundQuery query, List<ShardKey> keys) {
        List<BaseTable> tables = query.baseTables();
        boolean shares = query.allRelations().stream()
                .anyMatch(relation -> relation instanceof QueryTable table && isShared(table));
        Set<Distribution> whole = tables.stream()
                .map(table -> planning.leaves.of(table).distribution())
                .collect(Collectors.toSet());
        SqlTemplate sql = planning.text().text(query.query().span());
        if (shares) {
            return null;
        }
        if (whole.size() <= 1 && whole.stream().allMatch(only -> only.isWholeAt(only, planning.home))) {
            Distribution only = whole.stream().findFirst().orElse(new Distribution.Everywhere(null));
            if (query.allNodes().noneMatch(Functions::isVolatile)) {
                return new PlannedQuery(sql, only, List.of(), rows(query), List.of());
            }
        }
        List<PlannedQuery.OutputPartitioning> partitionings = Lists.map(
                Partitioning.of(keys),
                partitioning -> new PlannedQuery.OutputPartitioning(
                        partitioning.placer(), Lists.map(partitioning.columns(), ColumnRef::index)));
        return planning.statement
                .colocation()
                .query(query)
                .optional()
                .map(route -> new PlannedQuery(
                        sql, new Distribution.Partitioned(route, List.of()), partitionings, rows(query), List.of()))
                .orElse(null);
    }

    /** Plans the query so that each shard of the target computes its whole result. */
    PlannedQuery whole(BoundQuery query, Distribution target) {
        Splice text = planning.text();
        List<Step> steps = bring(query, target, text);
        return new PlannedQuery(text.text(query.query().span()), target, List.of(), rows(query), steps);
    }

    /** Edits {@code text} so that each shard of the target can run the query, and returns the steps to run first. */
    List<Step> bring(BoundQuery query, Distribution target, Splice text) {
        List<Step> steps = new ArrayList<>();
        for (Block arm : query.arms()) {
            steps.addAll(
                    BlockPlanner.canReshape(arm, planning)
                            ? new BlockPlanner(planning, arm, text).finishAt(target)
                            : new BringInputs(planning, target, text).bring(arm.inputs()));
        }
        return Lists.union(
                steps,
                new BringInputs(planning, target, text)
                        .bring(query.outer().stream().flatMap(Block::inputs)));
    }

    /** A rough estimate of the result's rows, for a query that is not planned join by join. */
    double rows(BoundQuery query) {
        return query.arms().stream()
                .mapToDouble(block -> resultRows(block, joinedRows(block)))
                .sum();
    }

    /** Assumes that each join follows a foreign key from the largest table, so the other tables only filter it. */
    double joinedRows(Block block) {
        double largest = 1;
        double selectivity = 1;
        for (Relation relation : block.relations()) {
            if (relation instanceof BaseTable table) {
                largest = Math.max(largest, planning.estimates.rows(table));
                selectivity *=
                        block.isNullable(table) ? 1 : planning.leaves.of(table).rows() / planning.estimates.rows(table);
            } else if (relation instanceof QueryTable table) {
                largest = Math.max(largest, rows(table.query()));
            }
        }
        return Math.max(1, largest * selectivity);
    }

    double resultRows(Block block, double joinedRows) {
        double rows = block.isGrouped() || block.select().distinct()
                ? planning.estimates.groups(GroupKeys.columnsNamed(block, planning.bindings), joinedRows)
                : joinedRows;
        rows *= block.select().having() == null ? 1 : Estimates.UNKNOWN_SELECTIVITY;
        return Math.max(1, block.limit() == null ? rows : Math.min(rows, PushTopN.TYPICAL_ROWS));
    }
}
