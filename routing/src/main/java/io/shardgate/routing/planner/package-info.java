/**
 * Chooses the cheapest tier that answers a statement exactly, and caches the plan by the statement's shape.
 * {@code Planner} is the entry. It first rewrites session values, system tables and views, and then asks
 * {@code RoutePlanner} (tier 1). For several shards it tries {@code ScatterPlanner} (tier 2), then the exchange
 * planner.
 */
@NullMarked
package io.shardgate.routing.planner;

import org.jspecify.annotations.NullMarked;
