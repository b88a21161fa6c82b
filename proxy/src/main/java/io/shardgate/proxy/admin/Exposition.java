package io.shardgate.proxy.admin;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.shardgate.proxy.transaction.Commits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Adds the metrics that are read when Prometheus asks, rather than counted by statements. */
final class Exposition {
    private final Observatory observatory;
    private final PrometheusMeterRegistry registry;
    private final Map<MultiGauge, ToDoubleFunction<Observatory.ShardStatus>> shardGauges = new LinkedHashMap<>();

    Exposition(Observatory observatory) {
        this.observatory = observatory;
        this.registry = observatory.monitor().registry();
        perShard(
                "shardgate.shard.up",
                "1 while the primary answers and takes writes",
                status -> status.state() == Health.State.UP ? 1 : 0);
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
        Gauge.builder(
                        "shardgate.clients",
                        () -> observatory.services().clients().all().count())
                .description("Clients that are logged in")
                .register(registry);
        commits("one_phase", Commits::onePhase);
        commits("two_phase", Commits::twoPhase);
        commits("failed", Commits::failed);
        Stream.of(new JvmMemoryMetrics(), new ProcessorMetrics(), new FileDescriptorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
    }

    synchronized String scrape() {
        List<Observatory.ShardStatus> shards = observatory.shards();
        shardGauges.forEach((gauge, value) -> gauge.register(
                shards.stream()
                        .<MultiGauge.Row<?>>map(status -> MultiGauge.Row.of(
                                Tags.of(
                                        "keyspace",
                                        status.shard().keyspace(),
                                        "shard",
                                        status.shard().name()),
                                value.applyAsDouble(status)))
                        .toList(),
                true));
        return registry.scrape();
    }

    private void perShard(String name, String description, ToDoubleFunction<Observatory.ShardStatus> value) {
        shardGauges.put(MultiGauge.builder(name).description(description).register(registry), value);
    }

    private void commits(String kind, Function<Commits, LongAdder> count) {
        FunctionCounter.builder(
                        "shardgate.commits",
                        observatory,
                        now -> count.apply(now.services().coordinator().commits())
                                .doubleValue())
                .description("Commits of transactions that wrote")
                .tag("kind", kind)
                .register(registry);
    }
}
