package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.Colocation;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes the sub-plan of a single relation: its rows where they are stored, under its pushed-down filters. */
final class Leaves {
    /** The memory charged for a relation's sub-plan, and for the steps and fragments made from it. */
    private static final int BYTES_PER_RELATION = 8 << 10;

    private final ExchangePlanningContext planning;
    private final Map<Relation, SubPlan> subPlans = new HashMap<>();

    Leaves(ExchangePlanningContext planning) {
        this.planning = planning;
    }

    SubPlan of(Relation relation) {
        SubPlan subPlan = subPlans.get(relation);
        if (subPlan == null) {
            planning.statement.tokens().memory().expect(BYTES_PER_RELATION);
            subPlan = relation instanceof BaseTable table
                    ? table(table)
                    : subPlanOf((QueryTable) relation, planning.queries.inPlace((QueryTable) relation));
            subPlans.put(relation, subPlan);
        }
        return subPlan;
    }

    private SubPlan table(BaseTable table) {
        Colocation colocation = planning.statement.colocation();
        Route route = colocation.route(table).orElseGet(() -> Route.firstShard(table.keyspace()));
        Distribution distribution = table.isReference()
                ? new Distribution.Everywhere(table.keyspace())
                : new Distribution.Partitioned(route, Partitioning.of(colocation.keysOf(table)));
        PushFilters filters = new PushFilters(planning, table);
        SubPlan subPlan = SubPlan.of(
                table,
                planning.text().text(table.source().span()),
                distribution,
                planning.estimates.rows(table),
                List.of());
        Splice text = planning.text(subPlan);
        List<Expr> own = filters.own();
        List<SqlTemplate> conditions =
                Lists.concat(Lists.map(own, conjunct -> text.parenthesised(conjunct.span())), filters.implied(text));
        if (conditions.isEmpty()) {
            return subPlan;
        }
        SqlTemplate condition = SqlTemplate.join("AND", conditions);
        double selectivity = planning.estimates.matchingRows(table, route, condition) / subPlan.rows();
        return subPlan.filtered(condition, own, Math.min(1, selectivity), List.of());
    }

    static SubPlan subPlanOf(QueryTable table, PlannedQuery planned) {
        SqlTemplate from = SqlTemplate.of("(", planned.sql(), ") AS " + SqlTemplate.quote(table.name()));
        List<ColumnRef> columns = table.columns();
        // Name the columns _c0, _c1 .., because the query's own names may be missing, repeated or too long.
        List<String> names = Lists.generate(columns.size(), Mover::columnName);
        Map<ColumnRef, String> spelling = new HashMap<>();
        columns.forEach(
                column -> spelling.put(column, SqlTemplate.quote(table.name()) + "." + names.get(column.index())));
        return new SubPlan(
                List.of(table),
                SqlTemplate.of(from, "(" + String.join(", ", names) + ")"),
                List.of(),
                spelling,
                planned.distributionAs(table),
                planned.rows(),
                Set.of(),
                Set.of(),
                planned.steps());
    }

    static Span spanOf(Relation relation) {
        return relation instanceof BaseTable table ? table.source().span() : ((QueryTable) relation).span();
    }
}
