package io.shardgate.proxy.deployment;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.ControlPools;
import io.shardgate.proxy.control.TableSampler;
import io.shardgate.proxy.control.placement.Placements;
import io.shardgate.proxy.control.placement.RetypedKeys;
import io.shardgate.proxy.control.placement.Survey;
import io.shardgate.proxy.control.replica.Replicas;
import io.shardgate.proxy.execution.KnownDescriptions;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.TableChecks;
import io.shardgate.proxy.ids.Ids;
import io.shardgate.proxy.metrics.Monitor;
import io.shardgate.proxy.shard.Pools;
import io.shardgate.proxy.shard.Shards;
import io.shardgate.proxy.state.Clients;
import io.shardgate.proxy.statistics.StatisticsStore;
import io.shardgate.proxy.transaction.Coordinator;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.Planner;
import org.jspecify.annotations.Nullable;

/** All that is built from one reading of the configuration. */
final class Generation implements AutoCloseable {
    private final Services services;

    private Generation(Services services) {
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
        Survey survey = survey(config, earlier == null ? null : earlier.config().topology());
        ControlPlane control = ControlPlane.start(config);
        try {
            RetypedKeys retyped = new RetypedKeys(topology, control);
            Placements placements = Placements.claim(topology, survey, control);
            Replicas replicas = Replicas.start(config, control);
            Shards shards = new Shards(config, pools, control, replicas);
            if (earlier != null) {
                retyped.inherit(earlier.checks().retypedKeys(), control.schema().current());
            }
            return new Generation(new Services(
                    config,
                    shards,
                    control,
                    new Planner(config.planCacheSize()),
                    Coordinator.start(config, control, shards, earlier == null ? null : earlier.coordinator()),
                    new Ids(control),
                    new StatisticsStore(control.schema(), new TableSampler(topology, control.pools())),
                    clients,
                    monitor,
                    replicas,
                    new TableChecks(placements, retyped),
                    new KnownDescriptions(),
                    new Services.Access(topology.vschema(), false)));
        } catch (RuntimeException e) {
            control.close();
            throw e;
        }
    }

    /** Comes first, as starting the control plane creates the databases that are missing. */
    private static Survey survey(Config config, @Nullable Topology running) {
        try (ControlPools pools = new ControlPools(config.control())) {
            Survey survey = new Survey(config.topology(), running, pools);
            survey.unreachable().forEach((server, reason) -> {
                // A mistyped address or password must not take the place of one that works.
                if (running != null && !running.primaries().contains(server)) {
                    throw ErrorCode.NEW_SERVER_UNUSABLE.error(server.address(), reason);
                }
            });
            survey.requireNoneStranded(pools);
            return survey;
        }
    }

    @Override
    public void close() {
        services.statistics().close();
        services.shards().close();
        services.control().close();
    }
}
