package io.shardgate.proxy.app.admin;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.transaction.CommitCounters;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Adds the gauges that are read at each Prometheus scrape, as opposed to counters that statements update. */
final class Exposition {
    private final StatusSource statusSource;
    private final PrometheusMeterRegistry registry;
    private final Map<MultiGauge, Function<StatusSource.ShardStatus, Stream<MultiGauge.Row<?>>>> gauges =
            new LinkedHashMap<>();

    Exposition(StatusSource statusSource) {
        this.statusSource = statusSource;
        this.registry = statusSource.monitor().registry();
        perShard(
                "shardgate.shard.up",
                "1 while the primary answers and takes writes",
                status -> status.state() == ServerHealth.State.UP ? 1 : 0);
        perShard(
                "shardgate.pool.open.connections",
                "Connections to the primary",
                status -> status.pool().open());
        perShard(
                "shardgate.pool.idle.connections",
                "Open connections that are free",
                status -> status.pool().idle());
        perShard(
                "shardgate.pool.waiting.statements",
                "Statements that wait for a connection",
                status -> status.pool().waiting());
        perReplica("shardgate.replica.up", "1 while the replica takes reads", replica -> replica.healthy() ? 1 : 0);
        perReplica("shardgate.replica.lag.seconds", "The age of the replica's last heartbeat", Exposition::lagSeconds);
        Gauge.builder(
                        "shardgate.clients",
                        () -> statusSource.services().clients().all().count())
                .description("Clients that are logged in")
                .register(registry);
        commits("one_phase", CommitCounters::onePhase);
        commits("two_phase", CommitCounters::twoPhase);
        commits("failed", CommitCounters::failed);
        Stream.of(new JvmMemoryMetrics(), new ProcessorMetrics(), new FileDescriptorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
    }

    synchronized String scrape() {
        List<StatusSource.ShardStatus> shards = statusSource.shards();
        gauges.forEach(
                (gauge, rows) -> gauge.register(shards.stream().flatMap(rows).toList(), true));
        return registry.scrape();
    }

    private void perShard(String name, String description, ToDoubleFunction<StatusSource.ShardStatus> value) {
        gauges.put(
                gauge(name, description),
                status -> Stream.of(MultiGauge.Row.of(tags(status.shard()), value.applyAsDouble(status))));
    }

    private void perReplica(String name, String description, ToDoubleFunction<Replicas.State> value) {
        gauges.put(
                gauge(name, description),
                status -> status.replicas().stream()
                        .map(replica -> MultiGauge.Row.of(
                                tags(status.shard())
                                        .and("address", replica.address().toString()),
                                value.applyAsDouble(replica))));
    }

    private MultiGauge gauge(String name, String description) {
        return MultiGauge.builder(name).description(description).register(registry);
    }

    private static Tags tags(Shard shard) {
        return Tags.of("keyspace", shard.keyspace(), "shard", shard.name());
    }

    private static double lagSeconds(Replicas.State replica) {
        Duration lag = replica.lag();
        return lag == null ? Double.NaN : (double) lag.toMillis() / TimeUnit.SECONDS.toMillis(1);
    }

    private void commits(String kind, Function<CommitCounters, LongAdder> count) {
        FunctionCounter.builder(
                        "shardgate.commits",
                        statusSource,
                        now -> count.apply(now.services().transactionServices().commits())
                                .doubleValue())
                .description("Commits of transactions that wrote")
                .tag("kind", kind)
                .register(registry);
    }
}
