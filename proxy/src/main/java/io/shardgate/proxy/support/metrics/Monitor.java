package io.shardgate.proxy.support.metrics;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The statement metrics of all sessions since the proxy started. */
public final class Monitor {
    private static final Duration[] BUCKETS = LongStream.of(
                    100,
                    250,
                    500,
                    1_000,
                    2_500,
                    5_000,
                    10_000,
                    25_000,
                    50_000,
                    100_000,
                    250_000,
                    500_000,
                    1_000_000,
                    2_500_000,
                    10_000_000,
                    60_000_000)
            .mapToObj(micros -> Duration.of(micros, ChronoUnit.MICROS))
            .toArray(Duration[]::new);

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final StatementShapes shapes = new StatementShapes();
    private final SlowQueryLog slowLog = new SlowQueryLog();
    private final Map<Tier, Timer> latency = new EnumMap<>(Tier.class);
    private final Map<Shard, Traffic> traffic = new ConcurrentHashMap<>();
    private final Counter slow = counter("shardgate.slow.statements", "Statements that passed slow_query_threshold");
    private final Counter cacheHits = counter("shardgate.plan.cache.hits", "Statements whose plan was cached");
    private final Counter cacheMisses =
            counter("shardgate.plan.cache.misses", "Statements that were parsed and planned");
    private final long slowNanos;

    record Run(
            StatementShape shape,
            String user,
            Tier tier,
            boolean planWasCached,
            List<Shard> shards,
            long nanos,
            long rows,
            int errorCode) {}

    /** The number and total duration of the statements that reached a shard. */
    public record Traffic(LongAdder statements, LongAdder nanos) {}

    /** A null {@code slowThreshold} turns the slow-query log off. */
    public Monitor(@Nullable Duration slowThreshold) {
        slowNanos = slowThreshold == null ? Long.MAX_VALUE : slowThreshold.toNanos();
        for (Tier tier : Tier.values()) {
            latency.put(
                    tier,
                    Timer.builder("shardgate.statement.duration")
                            .description("From a statement's arrival to its last packet")
                            .tag("tier", tier.label())
                            .serviceLevelObjectives(BUCKETS)
                            .register(registry));
        }
    }

    public Measurement start(Tokens tokens, @Nullable String keyspace, String user) {
        return new Measurement(this, tokens, keyspace, user);
    }

    public PrometheusMeterRegistry registry() {
        return registry;
    }

    public Timer latency(Tier tier) {
        return requireNonNull(latency.get(tier));
    }

    /** From 0 to 1, or NaN before any statement. */
    public double planCacheHitRate() {
        return cacheHits.count() / (cacheHits.count() + cacheMisses.count());
    }

    public Traffic traffic(Shard shard) {
        Traffic known = traffic.get(shard);
        return known != null ? known : traffic.computeIfAbsent(shard, this::register);
    }

    public List<StatementShape.Totals> costliestShapes() {
        return shapes.costliestFirst();
    }

    StatementShapes shapes() {
        return shapes;
    }

    void record(Run run) {
        latency(run.tier()).record(run.nanos(), TimeUnit.NANOSECONDS);
        run.shape().add(run.tier(), run.nanos(), run.rows(), run.shards().size(), run.errorCode() != 0);
        for (Shard shard : run.shards()) {
            Traffic reached = traffic(shard);
            reached.statements().increment();
            reached.nanos().add(run.nanos());
        }
        if (run.tier() != Tier.OTHER) {
            (run.planWasCached() ? cacheHits : cacheMisses).increment();
        }
        if (run.errorCode() != 0) {
            counter("shardgate.statement.errors", "Statements that failed", "code", errorLabel(run.errorCode()))
                    .increment();
        }
        if (run.nanos() >= slowNanos) {
            slow.increment();
            slowLog.add(run);
        }
    }

    void moved(Movement movement, long rows, long bytes) {
        String kind = switch (movement) {
            case Movement.Gather gather -> "gather";
            case Movement.Broadcast broadcast -> "broadcast";
            case Movement.ByVindex byVindex -> "redistribute";
            case Movement.ByHash byHash -> "redistribute";
        };
        counter("shardgate.exchanges", "Exchanges that ran to their end", "movement", kind)
                .increment();
        counter("shardgate.exchange.rows", "Rows that exchanges delivered", "movement", kind)
                .increment((double) rows);
        counter("shardgate.exchange.bytes", "Bytes that exchanges read", "movement", kind)
                .increment((double) bytes);
    }

    /** A stored program can SIGNAL any number, so only MySQL's own error range gets a time series for each code. */
    private static String errorLabel(int code) {
        return code >= 1000 && code < 5000 ? Integer.toString(code) : "other";
    }

    private Traffic register(Shard shard) {
        Traffic fresh = new Traffic(new LongAdder(), new LongAdder());
        FunctionTimer.builder(
                        "shardgate.shard.statement.duration",
                        fresh,
                        counts -> counts.statements().sum(),
                        counts -> (double) counts.nanos().sum(),
                        TimeUnit.NANOSECONDS)
                .description("Statements that reached the shard, and their whole time")
                .tags("keyspace", shard.keyspace(), "shard", shard.name())
                .register(registry);
        return fresh;
    }

    private Counter counter(String name, String description, String... tags) {
        return Counter.builder(name).description(description).tags(tags).register(registry);
    }
}
