package io.shardgate.proxy.execution;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.ids.Ids;
import io.shardgate.proxy.metrics.Monitor;
import io.shardgate.proxy.shard.Shards;
import io.shardgate.proxy.state.Clients;
import io.shardgate.proxy.statistics.StatisticsStore;
import io.shardgate.proxy.transaction.Coordinator;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.planner.Planner;
import org.jspecify.annotations.Nullable;

/** What all sessions share. There is no {@code monitor} unless something reads it. */
public record Services(
        Shards shards,
        ControlPlane control,
        Planner planner,
        Coordinator coordinator,
        Ids ids,
        Config.Exchange exchange,
        StatisticsStore statistics,
        Clients clients,
        @Nullable Monitor monitor) {
    public Catalog catalog() {
        return control.schema().current();
    }
}
