package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.route.Route;
import java.util.List;

/**
 * Says that some rows are exactly those that the shards yield, each from its own data, taken together.
 *
 * @param route the shards that can yield any
 * @param keys columns of the block's relations that tell a row's shard
 */
public record Partition(Route route, List<ShardKey> keys) {}
