package io.shardgate.proxy.transaction.deadlock;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.xa.LockWaits;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.routing.support.Lists;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detects distributed deadlocks, and aborts a victim. Each such deadlock involves a session with several connections, so
 * servers are polled only while such a session's statement is slow, and less often the longer it runs.
 */
public final class DeadlockDetector {
    private static final Logger LOG = LoggerFactory.getLogger(DeadlockDetector.class);
    private static final Duration TICK = Duration.ofMillis(50);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long ANSWER_MILLIS = 500;

    private final Set<SessionConnections> sessions = ConcurrentHashMap.newKeySet();
    private final Map<Server, Sampler> samplers = new HashMap<>();
    private final Topology topology;
    private final ShardKeys keys;
    private long lastLook = System.nanoTime();

    /** Samples one server's lock waits, one query at a time, so that a frozen server delays only one round. */
    private static final class Sampler {
        private final Server server;
        private final LockWaits waits;
        private CompletableFuture<Optional<LockWaits.Sample>> asked =
                CompletableFuture.completedFuture(Optional.empty());
        private boolean failing;

        Sampler(Server server, ControlPools pools) {
            this.server = server;
            waits = new LockWaits(pools, server);
        }

        CompletableFuture<Optional<LockWaits.Sample>> ask() {
            if (!asked.isDone()) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            asked = CompletableFuture.supplyAsync(this::sample, Thread::startVirtualThread);
            return asked.copy().completeOnTimeout(Optional.empty(), ANSWER_MILLIS, TimeUnit.MILLISECONDS);
        }

        private Optional<LockWaits.Sample> sample() {
            try {
                LockWaits.Sample sample = waits.sample();
                failing = false;
                return Optional.of(sample);
            } catch (SQLException e) {
                if (!failing) {
                    LOG.warn("Cannot look for deadlocks on {}: {}", server.address(), e.getMessage());
                }
                failing = true;
                return Optional.empty();
            }
        }
    }

    private DeadlockDetector(Topology topology, ControlPools pools, ShardKeys keys) {
        this.topology = topology;
        this.keys = keys;
        topology.primaries().forEach(server -> samplers.put(server, new Sampler(server, pools)));
    }

    /** Runs until the control plane closes. */
    public static DeadlockDetector start(Topology topology, ControlPlane control, ShardKeys keys) {
        DeadlockDetector detector = new DeadlockDetector(topology, control.pools(), keys);
        control.scheduler().repeat("deadlock detector", TICK, detector::tick);
        return detector;
    }

    public void watch(SessionConnections session) {
        sessions.add(session);
    }

    public void forget(SessionConnections session) {
        sessions.remove(session);
    }

    private void tick() {
        long now = System.nanoTime();
        if (sessions.stream().noneMatch(session -> deservesLook(session.spanningNanos(now), now - lastLook))) {
            return;
        }
        WaitSnapshot waits = look();
        if (!waits.victimsHere().isEmpty()) {
            waits.keepWaitsAlsoIn(look());
            waits.victimsHere().forEach(victim -> Thread.startVirtualThread(victim::loseDeadlock));
        }
        lastLook = System.nanoTime();
    }

    private static boolean deservesLook(long runningNanos, long sinceLastLook) {
        return runningNanos > TICK.toNanos() && sinceLastLook >= Math.min(runningNanos / 4, LONGEST_PAUSE_NANOS);
    }

    private WaitSnapshot look() {
        Map<Server, CompletableFuture<Optional<LockWaits.Sample>>> answers = new HashMap<>();
        samplers.forEach((server, sampler) -> answers.put(server, sampler.ask()));
        Map<Server, LockWaits.Sample> samples = new HashMap<>();
        answers.forEach((server, answer) -> answer.join().ifPresent(sample -> samples.put(server, sample)));
        return new WaitSnapshot(samples, Lists.map(sessions, SessionConnections::view), topology, keys);
    }
}
