package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.route.Route;
import java.util.List;

/**
 * Describes a result that is the union of what each shard computes from its own data.
 *
 * @param route the shards that can yield rows
 * @param keys columns of the block's relations that determine a row's shard
 */
public record ShardSplit(Route route, List<ShardKey> keys) {}
