package io.shardgate.proxy.cluster.replica;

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

/** One replica of one shard. Its health runs out unless a probe renews it, so a frozen server needs no verdict. */
public final class Replica {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(3);

    private final Shard shard;
    private final Server server;
    private volatile Health health = new Health(System.nanoTime(), null, "it has not answered yet");

    /** {@code problem} says what is wrong once {@code untilNanos} has passed. */
    private record Health(long untilNanos, @Nullable Duration lag, String problem) {
        boolean isGood() {
            return untilNanos - System.nanoTime() > 0;
        }
    }

    Replica(Shard shard, Server server) {
        this.shard = shard;
        this.server = server;
    }

    public Server server() {
        return server;
    }

    /** Keeps new work away until its next good probe. */
    public void failed(String reason) {
        set(new Health(System.nanoTime(), null, reason));
    }

    boolean isHealthy() {
        return health.isGood();
    }

    Replicas.State state() {
        Health now = health;
        boolean good = now.isGood();
        return new Replicas.State(shard, server.address(), good, now.lag(), good ? null : now.problem());
    }

    void probe(ControlPools pools, String database, Duration maxLag) {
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
        Duration left = maxLag.minus(lag);
        set(
                left.compareTo(LONGEST_SILENCE) > 0
                        ? new Health(askedAt + LONGEST_SILENCE.toNanos(), lag, "it doesn't answer")
                        : new Health(
                                askedAt + left.toNanos(),
                                lag,
                                "its lag is over the limit of %d ms".formatted(maxLag.toMillis())));
    }

    private synchronized void set(Health next) {
        if (next.isGood() && !health.isGood()) {
            LOG.info("Replica {} of {} takes reads", server.address(), shard);
        } else if (!next.isGood() && (health.isGood() || !next.problem().equals(health.problem()))) {
            LOG.warn("Replica {} of {} takes no reads: {}", server.address(), shard, next.problem());
        }
        health = next;
    }
}
