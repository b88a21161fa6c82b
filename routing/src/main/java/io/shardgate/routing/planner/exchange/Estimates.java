package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.statistics.ColumnStatistics;
import io.shardgate.routing.planner.statistics.Statistics;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Estimates rows, bytes and costs. The unit of cost is one narrow row loaded into a temporary table. */
record Estimates(Statistics statistics, Keyspace home) {
    /** Below this many rows, round trips cost more than rows do, so gathering wins: it takes the fewest trips. */
    static final double FEW_ROWS = 1000;
    /** The share of rows that pass a condition about which nothing is known. */
    static final double UNKNOWN_SELECTIVITY = 0.3;

    static final double ROW_SCANNED = 0.05;
    private static final double TABLE_CREATED = 150;
    private static final double BYTES_PER_COST = 100;
    private static final double UNKNOWN_WIDTH = 10;
    /** Gathered rows cost extra, because one shard then processes them while the others are idle. */
    private static final double GATHER_PENALTY = 1.5;

    double rows(BaseTable table) {
        return Math.max(1, statistics.of(table.stored().name()).rows());
    }

    double matchingRows(BaseTable table, Route route, SqlTemplate condition) {
        return Math.max(1, statistics.matchingRows(table.stored().name(), table.name(), route, condition));
    }

    Optional<ColumnStatistics> of(ColumnRef column) {
        return column.origin()
                .flatMap(origin -> statistics
                        .of(((BaseTable) origin.relation()).stored().name())
                        .column(origin.name()));
    }

    /** The number of distinct values of a column in its whole table. */
    double distinct(ColumnRef column, double fallback) {
        return Math.max(1, of(column).map(ColumnStatistics::distinct).orElse(fallback));
    }

    double groups(Collection<ColumnRef> keys, double rows) {
        return Math.min(
                rows, keys.stream().mapToDouble(key -> distinct(key, rows)).reduce(1, (a, b) -> a * b));
    }

    double width(Collection<ColumnRef> columns) {
        return columns.stream()
                .mapToDouble(
                        column -> 1 + of(column).map(ColumnStatistics::width).orElse(UNKNOWN_WIDTH))
                .sum();
    }

    static double width(int computedColumns) {
        return computedColumns * UNKNOWN_WIDTH;
    }

    /** The rows of a join. Several equalities count as one composite key, not as independent conditions. */
    double joined(SubPlan left, SubPlan right, List<Condition.Equates> equalities, int otherConditions) {
        double pairs = left.rows() * right.rows() * Math.pow(UNKNOWN_SELECTIVITY, otherConditions);
        double keys = Math.max(
                keyCount(left, Lists.map(equalities, Condition.Equates::left)),
                keyCount(right, Lists.map(equalities, Condition.Equates::right)));
        return Math.max(1, pairs / keys);
    }

    private double keyCount(SubPlan subPlan, List<ColumnRef> columns) {
        double largestTable = columns.stream()
                .mapToDouble(column -> column.origin()
                        .map(origin -> rows((BaseTable) origin.relation()))
                        .orElse(subPlan.rows()))
                .max()
                .orElse(1);
        return Math.max(1, groups(columns, largestTable));
    }

    Step.Estimate exchange(double rows, double width, Movement movement, Site destination) {
        int shards = shards(destination);
        double loaded = switch (movement) {
            case Movement.Gather gather -> rows * GATHER_PENALTY;
            case Movement.Broadcast broadcast -> rows * shards;
            default -> rows;
        };
        double tables = movement instanceof Movement.ByVindex ? Math.min(shards, rows) : shards;
        return new Step.Estimate(rows, rows * width, loaded * (1 + width / BYTES_PER_COST) + tables * TABLE_CREATED);
    }

    int shards(Site site) {
        return site instanceof Site.Shards(Route route) && route.rank().compareTo(Route.Rank.VALUE) > 0
                ? route.keyspace().shards().size()
                : 1;
    }

    int homeShards() {
        return home.shards().size();
    }
}
