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
import io.shardgate.vschema.VSchema;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What all sessions share under one configuration. {@code monitor} is null unless something reads the metrics. */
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
        KnownDescriptions descriptions) {
    /** What one user may do. {@code vschema} has only the keyspaces that the user may use. */
    public record Access(VSchema vschema, boolean readOnly) {}

    public Access access(Rights rights) {
        VSchema whole = control.schema().current().vschema();
        Set<String> keyspaces = rights.keyspaces();
        return new Access(keyspaces == null ? whole : whole.limitedTo(keyspaces), rights.readOnly());
    }
}
