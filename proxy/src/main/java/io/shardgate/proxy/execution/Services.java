package io.shardgate.proxy.execution;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Rights;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.proxy.execution.statistics.StatisticsStore;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.transaction.TransactionServices;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.vschema.VSchema;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What all sessions share under one reading of the configuration, as seen by a user with some {@link Access}. There is
 * no {@code monitor} unless something reads it.
 */
public record Services(
        Config config,
        ShardPools shards,
        ControlPlane control,
        Planner planner,
        TransactionServices transactionServices,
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
                transactionServices,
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

    /** The latest catalog, as the user sees it. A running statement uses the one that it has pinned. */
    public Catalog catalog() {
        Catalog whole = control.schema().current();
        return access.vschema().isLimited() ? whole.limitedTo(access.vschema()) : whole;
    }
}
