package io.shardgate.proxy.app.reload;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.placement.Placements;
import io.shardgate.proxy.cluster.placement.RetypedKeys;
import io.shardgate.proxy.cluster.placement.Vetting;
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

/** All that is built from one reading of the configuration. */
final class Generation implements AutoCloseable {
    private final Vetting vetting;
    private final Services services;

    private Generation(Vetting vetting, Services services) {
        this.vetting = vetting;
        this.services = services;
    }

    Services services() {
        return services;
    }
    /** Leaves the running generation as it was if it throws. Otherwise recovery has passed to the new one. */
    static Generation start(
            Config config, Pools pools, Clients clients, @Nullable Monitor monitor, @Nullable Generation running) {
        Topology topology = config.topology();
        Services earlier = running == null ? null : running.services();
        // Comes first, as starting the control plane creates the databases that are missing.
        Vetting vetting = new Vetting(config, running == null ? null : running.vetting, pools);
        ControlPlane control = ControlPlane.start(config, vetting);
        try {
            RetypedKeys retyped = new RetypedKeys(config, control);
            Placements placements = vetting.claim(control);
            TriggerWatch triggers = new TriggerWatch(
                    config,
                    control,
                    vetting::hasPassed,
                    table -> retyped.suspectTrigger(table, control.schema().current()));
            Replicas replicas = Replicas.start(config, control);
            vetting.watch(control, replicas);
            ShardPools shards = new ShardPools(config, pools, control, replicas);
            if (earlier != null) {
                retyped.inherit(earlier.checks().retypedKeys(), control.schema().current());
            }
            return new Generation(
                    vetting,
                    new Services(
                            config,
                            shards,
                            control,
                            new Planner(config.planCacheSize()),
                            TransactionServices.start(
                                    config, control, shards, earlier == null ? null : earlier.transactionServices()),
                            new Ids(control, earlier == null ? null : earlier.ids()),
                            new StatisticsStore(control.schema(), new TableSampler(topology, control.pools())),
                            clients,
                            monitor,
                            replicas,
                            new TableChecks(placements, retyped, triggers),
                            new KnownDescriptions(),
                            new Services.Access(topology.vschema(), false)));
        } catch (RuntimeException e) {
            control.close();
            throw e;
        }
    }

    Vetting vetting() {
        return vetting;
    }

    @Override
    public void close() {
        services.statistics().close();
        services.shards().close();
        services.control().close();
    }
}
