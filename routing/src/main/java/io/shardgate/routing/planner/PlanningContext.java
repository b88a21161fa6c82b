package io.shardgate.routing.planner;

import io.shardgate.routing.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/** All that a plan depends on besides the statement. */
public record PlanningContext(Catalog catalog, @Nullable String keyspace) {}
