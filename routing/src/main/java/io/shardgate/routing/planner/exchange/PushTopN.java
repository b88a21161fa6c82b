package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Pushes ORDER BY and LIMIT down to the shards, when no row beyond the limit can reach the result. */
final class PushTopN {
    /** The estimate for any LIMIT. The real value is a literal, so it varies among statements that share a plan. */
    static final double TYPICAL_ROWS = 100;

    private PushTopN() {}

    /** The ORDER BY and LIMIT for the shards. */
    static Optional<SqlTemplate> tail(Block block, SubPlan rows, ExchangePlanningContext planning) {
        Query.Limit limit = block.limit();
        if (limit == null
                || block.isGrouped()
                || block.select().distinct()
                || block.select().having() != null
                || !block.windows().isEmpty()
                || block.select().options().contains("SQL_CALC_FOUND_ROWS")) {
            return Optional.empty();
        }
        List<SqlTemplate> keys = new ArrayList<>();
        for (Query.Order order : block.orderBy()) {
            Optional<SqlTemplate> key = Expansion.of(order.expr(), rows, planning);
            if (key.isEmpty()) {
                return key;
            }
            if (!Expansion.isConstant(order.expr(), planning.bindings)) {
                keys.add(SqlTemplate.of(key.get(), order.descending() ? "DESC" : ""));
            }
        }
        return Optional.of(SqlTemplate.of(
                SqlTemplate.clause("ORDER BY", ",", keys), "LIMIT", new Placeholders.RowsThrough(limit)));
    }
}
