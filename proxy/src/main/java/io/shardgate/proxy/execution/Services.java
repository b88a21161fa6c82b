package io.shardgate.proxy.execution;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Rights;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.replica.Replicas;
import io.shardgate.proxy.ids.Ids;
import io.shardgate.proxy.metrics.Monitor;
import io.shardgate.proxy.shard.Shards;
import io.shardgate.proxy.state.Clients;
import io.shardgate.proxy.statistics.StatisticsStore;
import io.shardgate.proxy.transaction.Coordinator;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.planner.Planner;
import io.shardgate.vschema.VSchema;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What all sessions share under one reading of the configuration, as seen by a user with some {@link Access}. There is
 * no {@code monitor} unless something reads it.
 */
public record Services(
        Config config,
        Shards shards,
        ControlPlane control,
        Planner planner,
        Coordinator coordinator,
        Ids ids,
        StatisticsStore statistics,
        Clients clients,
        @Nullable Monitor monitor,
        Replicas replicas,
        TableChecks checks,
        KnownDescriptions descriptions,
        Access access) {

    /** {@code vschema} has only the keyspaces that the user may use. */
    public record Access(VSchema vschema, boolean readOnly) {}

    public Services limitedTo(Rights rights) {
        VSchema whole = access.vschema().whole();
        Set<String> keyspaces = rights.keyspaces();
        Access limited = new Access(keyspaces == null ? whole : whole.limitedTo(keyspaces), rights.readOnly());
        return new Services(
                config,
                shards,
                control,
                planner,
                coordinator,
                ids,
                statistics,
                clients,
                monitor,
                replicas,
                checks,
                descriptions,
                limited);
    }

    public Config.Exchange exchange() {
        return config.exchange();
    }

    /** Every name that a client writes is resolved here. */
    public Catalog catalog() {
        Catalog whole = control.schema().current();
        return access.vschema().isLimited() ? new Catalog(access.vschema(), whole.tables(), whole.functions()) : whole;
    }
}
