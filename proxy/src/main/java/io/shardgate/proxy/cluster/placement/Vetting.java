package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.mysql.client.Census;
import io.shardgate.proxy.cluster.topology.ServingMap;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.check.Requirements;
import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets nothing use a primary until it meets the {@link Requirements} and its databases are known to be their shards.
 * One that is down at the start is judged when it first answers, and again after a restart, as it may then have
 * other files. So is a new server behind an old address.
 */
public final class Vetting implements ControlPools.Gate {
    private static final Logger LOG = LoggerFactory.getLogger(Vetting.class);
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);
    private static final Duration SIGHTING_INTERVAL = Duration.ofMinutes(1);
    private static final Duration LAST_SIGHTING_LIMIT = Duration.ofSeconds(1);
    private static final String REPLACED = "it has restarted, or another server answers at its address";

    private final Config config;
    private final Topology topology;
    private final Set<Server> primaries;
    private final ServerHealth.Listener connections;
    private final Survey first;
    private final Map<Holder.Seat, Holder> holdersAtFirst;

    /** The run of each that was judged. */
    private final Map<Server, String> passed = new ConcurrentHashMap<>();

    private final Map<Server, Refusal> refused = new ConcurrentHashMap<>();
    private final Set<Server> unrecorded = ConcurrentHashMap.newKeySet();
    private final ReentrantLock reviewing = new ReentrantLock();
    private volatile List<Holder> remembered;

    private record Refusal(String reason, long atNanos) {
        boolean isFresh() {
            return System.nanoTime() - atNanos < WATCH_INTERVAL.toNanos();
        }
    }

    /**
     * Throws unless every server that answers may be used. It changes nothing.
     *
     * @param running that of the configuration which this one is to replace
     * @param connections is told to close those to a server that turns out to be the wrong one
     */
    public Vetting(Config config, @Nullable Vetting running, ServerHealth.Listener connections) {
        this.config = config;
        this.connections = connections;
        topology = config.topology();
        primaries = Set.copyOf(topology.primaries());
        remembered = running == null ? List.of() : running.remembered;
        try (ControlPools pools = new ControlPools(config.control())) {
            first = new Survey(config, running == null ? null : running.topology, pools);
            List<Finding> lacks = first.unmet(Finding.Severity.ERROR);
            if (!lacks.isEmpty()) {
                throw ErrorCode.SERVER_UNFIT.error(
                        lacks.stream().map(Finding::message).collect(joining("\n", "\n", "")));
            }
            requireAgreement(first);
            first.unreachable().forEach((server, reason) -> {
                // A mistyped address or password must not take the place of one that works.
                if (running != null && !running.primaries.contains(server)) {
                    throw ErrorCode.NEW_SERVER_UNUSABLE.error(server.address(), reason);
                }
            });
            first.requireNoneStranded(pools);
            Recognition recognition = new Recognition(topology, first, remembered, pools);
            recognition.refusals().values().stream().findFirst().ifPresent(refusal -> {
                throw refusal;
            });
            holdersAtFirst = recognition.holders();
        }
        passed.putAll(first.runs());
        first.unmet(Finding.Severity.WARNING).forEach(finding -> LOG.warn("{}", finding.message()));
    }

    /** Records what has been judged, on the databases that the control plane has created by now. */
    public Placements claim(ControlPlane control) {
        record(first, holdersAtFirst, control.pools());
        return Placements.claim(topology, first, control);
    }

    /** Runs until the control plane closes. */
    public void watch(ControlPlane control, Replicas replicas) {
        for (Server server : primaries) {
            control.scheduler().repeat("vet " + server.address(), WATCH_INTERVAL, () -> watch(server, control.serving()));
            ReplicaNotes notes = new ReplicaNotes(topology, server, control.pools(), replicas);
            if (passed.containsKey(server)) {
                notes.run();
            }
            control.scheduler().repeat("replicas of " + server.address(), WATCH_INTERVAL, notes);
        }
        control.scheduler().repeat("vet all servers", SIGHTING_INTERVAL, this::review);
    }

    /** Leaves behind the copies that were made while this proxy ran. A server that hangs doesn't hold it up. */
    public void sightOnceMore() {
        CompletableFuture.runAsync(this::review, Thread::startVirtualThread)
                .exceptionally(failure -> null)
                .completeOnTimeout(null, LAST_SIGHTING_LIMIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** Blocks only for a primary that has yet to pass. */
    @Override
    public void pass(Server server) throws SQLException {
        if (passed.containsKey(server) || !primaries.contains(server)) {
            return;
        }
        if (!isFreshlyRefused(server)) {
            // A server that is still down fails here, with the real cause, and no other is troubled.
            try (ControlPools pools = new ControlPools(config.control())) {
                pools.connect(server).close();
            }
            reviewIf(() -> !passed.containsKey(server) && !isFreshlyRefused(server));
        }
        if (!passed.containsKey(server)) {
            throw refusalOf(server);
        }
    }

    /** Blocks only for a run that has yet to pass. */
    @Override
    public void pass(Server server, String run) throws SQLException {
        if (run.equals(passed.get(server))) {
            return;
        }
        reviewIf(() -> {
            if (run.equals(passed.get(server))) {
                return false;
            }
            withdraw(server, REPLACED);
            return !isFreshlyRefused(server);
        });
        if (!run.equals(passed.get(server))) {
            throw refusalOf(server);
        }
    }

    private SQLException refusalOf(Server server) {
        return new SQLException(
                Optional.ofNullable(refused.get(server)).map(Refusal::reason).orElse("it has not been inspected yet"));
    }

    @Override
    public @Nullable String passedRun(Server server) {
        return primaries.contains(server) ? passed.get(server) : "";
    }

    private boolean isFreshlyRefused(Server server) {
        Refusal refusal = refused.get(server);
        return refusal != null && refusal.isFresh();
    }

    private void review() {
        reviewIf(() -> true);
    }

    private void reviewIf(BooleanSupplier stillDue) {
        reviewing.lock();
        try (ControlPools pools = new ControlPools(config.control())) {
            if (stillDue.getAsBoolean()) {
                judge(new Survey(config, null, pools), pools);
            }
        } catch (SqlError e) {
            waiting().forEach(server -> refuse(server, String.valueOf(e.getMessage())));
        } finally {
            reviewing.unlock();
        }
    }

    private void judge(Survey survey, ControlPools pools) {
        survey.runs().forEach((server, run) -> {
            if (!run.equals(passed.get(server))) {
                withdraw(server, REPLACED);
            }
        });
        Recognition recognition = new Recognition(topology, survey, remembered, pools);
        Map<Server, SqlError> refusals = recognition.refusals();
        refusals.forEach((server, error) -> refuse(server, String.valueOf(error.getMessage())));
        // Rows that are placed otherwise stop their own tables, on the servers that are in use.
        List<Server> arriving = waiting().stream()
                .filter(server -> !refusals.containsKey(server))
                .toList();
        if (!arriving.isEmpty()) {
            requireAgreement(survey);
            survey.requireNoneStranded(pools);
        }
        for (Server server : arriving) {
            String run = survey.runs().get(server);
            if (run == null) {
                refuse(server, requireNonNull(survey.unreachable().get(server)));
            } else {
                survey.warningsOf(server).forEach(finding -> LOG.warn("{}", finding.message()));
                passed.put(server, run);
                refused.remove(server);
            }
        }
        if (refusals.isEmpty()) {
            record(survey, recognition.holders(), pools);
        }
    }

    private static void requireAgreement(Survey survey) {
        if (!survey.conflicts().isEmpty()) {
            throw ErrorCode.SERVER_UNFIT.error(String.join(". ", survey.conflicts()));
        }
    }

    private List<Server> waiting() {
        return primaries.stream().filter(server -> !passed.containsKey(server)).toList();
    }

    private void refuse(Server server, String reason) {
        Refusal earlier = refused.put(server, new Refusal(reason, System.nanoTime()));
        if (earlier == null || !earlier.reason().equals(reason)) {
            LOG.error("Cannot use {}: {}", server.address(), reason);
        }
        withdraw(server, reason);
    }

    private void withdraw(Server server, String reason) {
        if (passed.remove(server) != null) {
            connections.silent(server.address(), reason);
            connections.answering(server.address());
        }
    }

    private void record(Survey survey, Map<Holder.Seat, Holder> holders, ControlPools pools) {
        Sighting sighting = new Sighting(topology, survey, holders, pools).record(false);
        remembered = sighting.holders();
        unrecorded.clear();
        unrecorded.addAll(sighting.failures().keySet());
    }

    private void watch(Server server, ServingMap serving) {
        try {
            Census census;
            try (Connection connection = serving.pools().connect(server)) {
                census = new ServerThreads(connection).census();
            }
            serving.health(server).follow(census.run());
            if (census.readOnly() || !census.run().equals(passed.get(server))) {
                followAddress(server, census.run(), serving.pools());
            } else if (unrecorded.contains(server)) {
                review();
            }
        } catch (SQLException e) {
            LOG.debug("Cannot watch {}: {}", server.address(), Jdbc.reason(e));
        }
    }

    /** Open connections may still lead to the server that had the address before, so only a new one can tell. */
    private void followAddress(Server server, String pooledRun, ControlPools pools) throws SQLException {
        String run;
        try (Connection connection =
                pools.connectUnpooled(server, config.control().connectTimeout())) {
            run = ServerThreads.runOf(connection);
        }
        if (!run.equals(pooledRun)) {
            pools.renew(server);
        }
        pass(server, run);
    }
}
