package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.planner.analysis.TypeOracle;
import io.shardgate.routing.planner.statistics.Statistics;

/**
 * What planning for several shards needs besides the statement and the catalog.
 *
 * @param statisticsGeneration the version of the statistics; a cached plan is replaced when it changes
 * @param mayFold whether the session's settings let the proxy do the final aggregation itself
 */
public record PlannerInputs(
        TypeOracle types, Statistics statistics, long statisticsGeneration, JoinSettings settings, boolean mayFold) {}
