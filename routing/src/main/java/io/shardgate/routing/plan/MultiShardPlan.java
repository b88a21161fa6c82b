package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Query;
import org.jspecify.annotations.Nullable;

/** The plan of a statement that one shard can't serve. */
public sealed interface MultiShardPlan permits Plan.Rewrite, ExchangePlan, MultiShardPlan.Scatter, WritePlan {
    /** Tier 2: one query on several shards, whose rows the proxy combines. */
    record Scatter(Route route, SqlTemplate sql, Combination combination, Query.@Nullable Limit limit)
            implements MultiShardPlan {}
}
