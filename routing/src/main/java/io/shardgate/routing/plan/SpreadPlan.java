package io.shardgate.routing.plan;

import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Query;
import io.shardgate.vschema.Shard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The plan of a statement that one shard can't serve. */
public sealed interface SpreadPlan
        permits Plan.Rewrite, StagedPlan, SpreadPlan.Scatter, SpreadPlan.ScatterWrite, SpreadPlan.ReplicatedWrite {
    /** Tier 2: one query on several shards, whose rows need only combining. */
    record Scatter(Route route, SqlTemplate sql, Combination combination, Query.@Nullable Limit limit)
            implements SpreadPlan {}

    /** A write of which each shard does its own part. */
    record ScatterWrite(Route route, SqlTemplate sql) implements SpreadPlan {}

    /** A write that every copy of a reference table gets whole. */
    record ReplicatedWrite(List<Copy> copies) implements SpreadPlan {
        public record Copy(List<Shard> shards, SqlTemplate sql) {}
    }
}
