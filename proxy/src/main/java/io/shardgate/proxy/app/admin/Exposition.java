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
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.transaction.CommitCounters;
import io.shardgate.routing.support.Lists;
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
        cluster("joined", "1 while this proxy is a member", now -> now.joined() ? 1 : 0);
        cluster("members", "Proxies that hold a lease", Membership.Counters::members);
        cluster(
                "unfinished.fences",
                "Expelled proxies that some primary has yet to fence",
                Membership.Counters::fencing);
        cluster("holds", "Holds that this proxy enforces", Membership.Counters::holds);
        clusterTotal("expulsions", "Proxies that this proxy has expelled", Membership.Counters::expulsions);
        clusterTotal("fenced", "Times that this proxy has been fenced", Membership.Counters::timesFenced);
        commits("one_phase", CommitCounters::onePhase);
        commits("two_phase", CommitCounters::twoPhase);
        commits("failed", CommitCounters::failed);
        Stream.of(new JvmMemoryMetrics(), new ProcessorMetrics(), new FileDescriptorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
    }

    synchronized String scrape() {
        List<StatusSource.ShardStatus> shards = statusSource.shards();
        gauges.forEach((gauge, rows) -> gauge.register(Lists.flatMap(shards, rows), true));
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

    private void cluster(String name, String description, ToDoubleFunction<Membership.Counters> value) {
        Gauge.builder("shardgate.cluster." + name, () -> value.applyAsDouble(membership(statusSource)))
                .description(description)
                .register(registry);
    }

    private void clusterTotal(String name, String description, ToDoubleFunction<Membership.Counters> value) {
        FunctionCounter.builder("shardgate.cluster." + name, statusSource, now -> value.applyAsDouble(membership(now)))
                .description(description)
                .register(registry);
    }

    private static Membership.Counters membership(StatusSource source) {
        return source.services().control().membership().counters();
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
