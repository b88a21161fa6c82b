package io.shardgate.proxy.cluster.replica;

import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.sidecar.Heartbeats;
import io.shardgate.proxy.config.Server;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One replica of one shard. It takes reads while its server answers and its lag is sure to be within the limit. */
public final class Replica {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

    private final Shard shard;
    private final Server server;
    private final ServerHealth health;
    private volatile Freshness freshness = new Freshness(System.nanoTime(), null, "it has not answered yet");

    /** Good until {@code untilNanos}, when the lag could reach the limit. From then on {@code problem} applies. */
    private record Freshness(long untilNanos, @Nullable Duration lag, String problem) {
        boolean isGood() {
            return untilNanos - System.nanoTime() > 0;
        }
    }

    Replica(Shard shard, Server server, ServerHealth health) {
        this.shard = shard;
        this.server = server;
        this.health = health;
    }

    public Server server() {
        return server;
    }

    /** Keeps new reads away until a recent heartbeat is found. */
    public void failed(String reason) {
        set(new Freshness(System.nanoTime(), null, reason));
    }

    boolean isHealthy() {
        return freshness.isGood() && health.isAnswering();
    }

    Replicas.State state() {
        Freshness now = freshness;
        String problem = !now.isGood() ? now.problem() : health.isAnswering() ? null : "it doesn't answer";
        return new Replicas.State(shard, server.address(), problem == null, now.lag(), problem);
    }

    void measureLag(ControlPools pools, String database, Duration maxLag) {
        try (Connection connection = pools.connect(server)) {
            long askedAt = System.nanoTime();
            Heartbeats.age(connection, database)
                    .ifPresentOrElse(
                            lag -> measured(lag, maxLag, askedAt),
                            () -> failed("no heartbeat of the primary has reached it"));
        } catch (SQLException e) {
            if (!Thread.currentThread().isInterrupted()) {
                failed(Jdbc.reason(e));
            }
        }
    }

    private void measured(Duration lag, Duration maxLag, long askedAt) {
        health.noteAnswer();
        String problem = "its lag is over the limit of %d ms".formatted(maxLag.toMillis());
        set(new Freshness(askedAt + maxLag.minus(lag).toNanos(), lag, problem));
    }

    private synchronized void set(Freshness next) {
        if (next.isGood() && !freshness.isGood()) {
            LOG.info("Replica {} of {} takes reads", server.address(), shard);
        } else if (!next.isGood() && (freshness.isGood() || !next.problem().equals(freshness.problem()))) {
            LOG.warn("Replica {} of {} takes no reads: {}", server.address(), shard, next.problem());
        }
        freshness = next;
    }
}
