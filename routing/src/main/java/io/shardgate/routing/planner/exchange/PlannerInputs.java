package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.planner.analysis.TypeOracle;
import io.shardgate.routing.planner.statistics.Statistics;

/**
 * What tiers 2 and 3 ask of the outside while they plan.
 *
 * @param statisticsGeneration a plan is made anew when it changes
 * @param mayFold whether the session's settings let the proxy fold the shards' groups
 */
public record PlannerInputs(
        TypeOracle types, Statistics statistics, long statisticsGeneration, JoinSettings settings, boolean mayFold) {}
