/**
 * Plans queries whose rows must move between shards, as SQL fragments linked by exchanges into temporary copies.
 * {@code ExchangePlanner} is the entry, and first rewrites the text ({@code InlineCommonTables} and others).
 * {@code QueryPlanner} gives each block to {@code BlockPlanner}, or to the fallback, {@code BringInputs}. In a block,
 * {@code Leaves} makes a {@code SubPlan} of each relation, {@code JoinPlanner} orders the joins, {@code JoinStrategies}
 * chooses which side moves, and {@code Mover} plans that exchange. docs/architecture.md follows one query through these
 * steps.
 */
@NullMarked
package io.shardgate.routing.planner.exchange;

import org.jspecify.annotations.NullMarked;
