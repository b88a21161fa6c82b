package io.shardgate.routing.exchange;

import io.shardgate.routing.analysis.TypeOracle;
import io.shardgate.routing.statistics.Statistics;

/** What tier 3 asks of the outside while it plans. A plan is made anew when {@code statisticsGeneration} changes. */
public record Advice(TypeOracle types, Statistics statistics, long statisticsGeneration, JoinSettings settings) {}
