package io.shardgate.proxy.app.reload;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.placement.PrimaryValidator;
import io.shardgate.proxy.cluster.placement.RetypedKeys;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.cluster.schema.TableSampler;
import io.shardgate.proxy.cluster.trigger.TriggerWatch;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.execution.KnownDescriptions;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.TableChecks;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.proxy.execution.statistics.StatisticsStore;
import io.shardgate.proxy.session.connections.Pools;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.transaction.TransactionServices;
import io.shardgate.routing.planner.Planner;
import org.jspecify.annotations.Nullable;

/** The services for one reading of the configuration. Successive generations share the services that stay valid. */
record Generation(PrimaryValidator validator, Services services) implements AutoCloseable {
    /** On failure the running generation is unchanged. On success the new generation has taken over recovery. */
    static Generation start(
            Config config,
            PrimaryValidator validator,
            Pools pools,
            Membership membership,
            Clients clients,
            @Nullable Monitor monitor,
            @Nullable Generation running) {
        Services earlier = running == null ? null : running.services();
        ControlPlane control =
                ControlPlane.start(config, validator, membership, earlier == null ? null : earlier.control());
        try {
            // If the control plane has kept the schema, routing is unchanged, so plans and statistics stay valid.
            Services kept = earlier != null && earlier.control().schema().equals(control.schema()) ? earlier : null;
            RetypedKeys retyped =
                    kept == null ? new RetypedKeys(control) : kept.checks().retypedKeys();
            validator.writeRosters(control);
            TriggerWatch triggers = new TriggerWatch(
                    config,
                    control,
                    server -> validator.passedRun(server) != null,
                    table -> retyped.suspectTrigger(table, control.schema().current()));
            Replicas replicas = Replicas.start(config, control);
            validator.watch(control, replicas);
            ShardPools shards = new ShardPools(config, pools, control, replicas);
            if (earlier != null && kept == null) {
                retyped.inherit(earlier.checks().retypedKeys(), control.schema().current());
            }
            return new Generation(
                    validator,
                    new Services(
                            config,
                            shards,
                            control,
                            kept == null || kept.config().planCacheSize() != config.planCacheSize()
                                    ? new Planner(config.planCacheSize())
                                    : kept.planner(),
                            TransactionServices.start(
                                    config, control, shards, earlier == null ? null : earlier.transactionServices()),
                            new Ids(control, earlier == null ? null : earlier.ids()),
                            kept == null
                                    ? new StatisticsStore(control.schema(), new TableSampler(control.newestServing()))
                                    : kept.statistics(),
                            clients,
                            monitor,
                            replicas,
                            new TableChecks(retyped, triggers),
                            kept == null ? new KnownDescriptions() : kept.descriptions()));
        } catch (RuntimeException e) {
            if (earlier != null) {
                earlier.control().publishServingMap();
            }
            control.close();
            throw e;
        }
    }

    Topology topology() {
        return services.config().topology();
    }

    @Override
    public void close() {
        services.shards().close();
        services.control().close();
    }
}
