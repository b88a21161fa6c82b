package io.shardgate.proxy.app.admin;

import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.support.metrics.Tier;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The proxy's present state, as the metrics and the page read it. */
final class StatusSource {
    private final Supplier<Services> services;
    private final Monitor monitor;
    private final Rate statements = new Rate();
    private final Map<Shard, Rate> load = new ConcurrentHashMap<>();

    record ShardStatus(
            Shard shard,
            Topology.Location location,
            ServerHealth.State state,
            Rate load,
            double meanNanos,
            ShardPool.Counters pool,
            List<Replicas.State> replicas) {
        String stateLabel() {
            return state.name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    StatusSource(Supplier<Services> services, Monitor monitor) {
        this.services = services;
        this.monitor = monitor;
    }

    void sample() {
        statements.sample(Arrays.stream(Tier.values())
                .mapToLong(tier -> monitor.latency(tier).count())
                .sum());
        Topology topology = services().config().topology();
        for (Shard shard : topology.locations().keySet()) {
            load(shard).sample(monitor.traffic(shard).statements().sum());
        }
    }

    Services services() {
        return services.get();
    }

    Monitor monitor() {
        return monitor;
    }

    /** A line for each shard that is not up. */
    List<String> troubles() {
        Services now = services();
        List<String> troubles = new ArrayList<>();
        for (ShardStatus status : shards(now)) {
            if (status.state() != ServerHealth.State.UP) {
                troubles.add(status.shard() + " is " + status.stateLabel());
            } else if (now.shards().hasDeadLinks(status.shard())) {
                troubles.add(status.shard() + " has connections that have gone silent");
            }
        }
        return troubles;
    }

    Rate statements() {
        return statements;
    }

    /** All shards, by keyspace and then by key range. */
    List<ShardStatus> shards() {
        return shards(services());
    }

    private List<ShardStatus> shards(Services now) {
        Topology topology = now.config().topology();
        Map<Shard, List<Replicas.State>> replicas =
                now.replicas().states().stream().collect(Collectors.groupingBy(Replicas.State::shard));
        return topology.vschema()
                .shards()
                .map(shard -> {
                    Topology.Location location = topology.location(shard);
                    Monitor.Traffic traffic = monitor.traffic(shard);
                    return new ShardStatus(
                            shard,
                            location,
                            now.control().serving().health(location.primary()).state(),
                            load(shard),
                            traffic.nanos().doubleValue() / traffic.statements().doubleValue(),
                            now.shards().counters(shard),
                            replicas.getOrDefault(shard, List.of()));
                })
                .toList();
    }

    private Rate load(Shard shard) {
        return load.computeIfAbsent(shard, absent -> new Rate());
    }
}
