/**
 * The plans that the planner makes and the proxy runs. A plan serves every statement of one shape, is immutable, and is
 * shared between sessions. {@code Plan.Routed} is tried first, and a {@code MultiShardPlan} serves values that span
 * shards. A plan's SQL has {@code Placeholders}, which {@code Rendering} fills for each execution.
 */
@NullMarked
package io.shardgate.routing.plan;

import org.jspecify.annotations.NullMarked;
