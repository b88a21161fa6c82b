package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.planner.analysis.TypeOracle;
import io.shardgate.routing.planner.statistics.Statistics;

/** What planning for several shards needs besides the statement and the catalog. */
public record PlannerInputs(TypeOracle types, Statistics statistics, Key key) {
    /**
     * The inputs that a cached plan must match.
     *
     * @param mayFold whether the session's settings let the proxy do the final aggregation itself
     */
    public record Key(long statisticsGeneration, JoinSettings settings, boolean mayFold) {}
}
