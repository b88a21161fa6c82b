package io.shardgate.proxy.cluster.replica;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.cluster.sidecar.Heartbeats;
import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures the lag of every replica, and spreads reads over the healthy ones. Only {@link #start} blocks. */
public final class Replicas {
    private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);
    private static final Duration LONGEST_INTERVAL = Duration.ofSeconds(1);
    private static final int BEATS_WITHIN_LIMIT = 8;
    private static final Duration FIRST_BEAT_TRAVEL = Duration.ofMillis(200);
    private static final Duration START_WAIT = Duration.ofSeconds(2);

    private final Map<Shard, List<Replica>> groups = new LinkedHashMap<>();

    /**
     * One replica's health at one moment.
     *
     * @param lag as last measured; null if no heartbeat was found
     * @param problem why it is not healthy
     */
    public record State(
            Shard shard,
            Address address,
            boolean healthy,
            @Nullable Duration lag,
            @Nullable String problem) {}

    private Replicas(ServingMap serving) {
        serving.topology().locations().forEach((shard, location) -> {
            Function<Server, Replica> replica = server -> new Replica(shard, server, serving.health(server));
            groups.put(shard, Lists.map(location.replicas(), replica));
        });
    }

    /** Runs until the control plane closes. Waits briefly for the first results, so that reads can begin at once. */
    public static Replicas start(Config config, ControlPlane control) {
        Replicas replicas = new Replicas(control.serving());
        List<Shard> replicated = Lists.filter(
                replicas.groups.keySet(), shard -> !replicas.group(shard).isEmpty());
        control.scheduler()
                .runForEach("start replicas", replicated, START_WAIT, shard -> replicas.watch(shard, config, control));
        return replicas;
    }

    public List<State> states() {
        return groups.values().stream()
                .flatMap(List::stream)
                .map(Replica::state)
                .toList();
    }

    public boolean canServe(Shard shard) {
        return group(shard).stream().anyMatch(Replica::isHealthy);
    }

    public List<Replica> healthy(Shard shard) {
        return Lists.filter(group(shard), Replica::isHealthy);
    }

    /** A random healthy replica. Round robin could starve a replica, as some statements pick twice. */
    public Optional<Replica> tryNext(Shard shard) {
        List<Replica> healthy = healthy(shard);
        return healthy.isEmpty()
                ? Optional.empty()
                : Optional.of(healthy.get(ThreadLocalRandom.current().nextInt(healthy.size())));
    }

    public Replica next(Shard shard) {
        return tryNext(shard).orElseThrow(() -> {
            String reasons = group(shard).stream()
                    .map(Replica::state)
                    .map(state -> state.address() + ": " + state.problem())
                    .collect(Collectors.joining("; "));
            return ErrorCode.NO_REPLICA.error(shard, reasons.isEmpty() ? "none is configured" : reasons);
        });
    }

    private List<Replica> group(Shard shard) {
        return requireNonNull(groups.get(shard));
    }

    private void watch(Shard shard, Config config, ControlPlane control) {
        Topology.Location location = config.topology().location(shard);
        Duration maxLag = config.maxReplicaLag();
        Duration interval = Collections.min(List.of(LONGEST_INTERVAL, maxLag.dividedBy(BEATS_WITHIN_LIMIT)));
        Runnable beat = () -> beat(location, control.pools());
        List<Runnable> measurements = group(shard).stream()
                .<Runnable>map(replica -> () -> replica.measureLag(control.pools(), location.database(), maxLag))
                .toList();
        control.scheduler().repeat("heartbeat of " + shard, interval, beat);
        measurements.forEach(measure -> control.scheduler().repeat("replica of " + shard, interval, measure));
        beat.run();
        Pause.of(FIRST_BEAT_TRAVEL);
        measurements.forEach(Runnable::run);
    }

    private static void beat(Topology.Location location, ControlPools pools) {
        try (Connection connection = pools.connect(location.primary())) {
            Heartbeats.beat(connection, location.database());
        } catch (SQLException e) {
            LOG.debug("No heartbeat on {}: {}", location.primary().address(), Jdbc.reason(e));
        }
    }
}
