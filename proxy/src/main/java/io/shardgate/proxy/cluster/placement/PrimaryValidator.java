package io.shardgate.proxy.cluster.placement;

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
import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.mysql.client.Census;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.support.Lists;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Blocks all use of a primary until it meets the {@link Requirements} and its databases are known to be the right shards.
 * A primary is validated again for each new run: after a restart, which may bring other data files, or when its address
 * leads to another server. A primary that is down at the start is validated when it first answers.
 */
public final class PrimaryValidator implements ControlPools.Gate {
    private static final Logger LOG = LoggerFactory.getLogger(PrimaryValidator.class);
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);
    private static final Duration REVIEW_INTERVAL = Duration.ofMinutes(1);
    private static final Duration SHUTDOWN_LIMIT = Duration.ofSeconds(1);
    private static final String REPLACED = "it has restarted, or another server answers at its address";

    private final Config config;
    private final Topology topology;
    private final Set<Server> primaries;
    private final ServerHealth.Listener connections;

    /** Writes the rosters that validation has worked out. */
    private Consumer<ControlPools> firstUpdate = pools -> {};

    /** For each primary that may be used, the run that was validated. */
    private final Map<Server, String> passed = new ConcurrentHashMap<>();

    private final Map<Server, Refusal> refused = new ConcurrentHashMap<>();
    private final Set<Server> unrecorded = ConcurrentHashMap.newKeySet();
    private final ReentrantLock reviewing = new ReentrantLock();
    private volatile List<RosterEntry> remembered;

    private record Refusal(String reason, long atNanos) {
        boolean isFresh() {
            return System.nanoTime() - atNanos < WATCH_INTERVAL.toNanos();
        }
    }

    private PrimaryValidator(Config config, List<RosterEntry> remembered, ServerHealth.Listener connections) {
        this.config = config;
        this.connections = connections;
        this.remembered = remembered;
        topology = config.topology();
        primaries = Set.copyOf(topology.primaries());
    }

    /**
     * Throws unless every primary that answers may be used. Writes nothing.
     *
     * @param inForce the stored topology, or null for a new cluster
     * @param running the validator of the configuration that a reload replaces
     * @param connections closes the pooled connections to a server that is no longer valid
     */
    public static PrimaryValidator validate(
            Config config,
            @Nullable Topology inForce,
            @Nullable PrimaryValidator running,
            ServerHealth.Listener connections) {
        PrimaryValidator validator =
                new PrimaryValidator(config, running == null ? List.of() : running.remembered, connections);
        try (ControlPools pools = new ControlPools(config.control())) {
            validator.validateFirst(new Inventory(config, inForce, pools), running, pools);
        }
        return validator;
    }

    /** For a topology that another proxy has validated and published, which can't be refused. New primaries are validated at first use. */
    public PrimaryValidator forPublished(Config published) {
        PrimaryValidator next = new PrimaryValidator(published, remembered, connections);
        next.passed.putAll(passed);
        next.passed.keySet().retainAll(next.primaries);
        return next;
    }

    /** The control plane must have created the databases first. */
    public void writeRosters(ControlPlane control) {
        firstUpdate.accept(control.pools());
    }

    /** Keeps validating the primaries, and recording their replicas, until the control plane closes. */
    public void watch(ControlPlane control, Replicas replicas) {
        for (Server server : primaries) {
            control.scheduler()
                    .repeat("validate " + server.address(), WATCH_INTERVAL, () -> watch(server, control.serving()));
            ReplicationHistory history = new ReplicationHistory(topology, server, control.pools(), replicas);
            if (passed.containsKey(server)) {
                history.recordReplicas();
            }
            control.scheduler().repeat("replicas of " + server.address(), WATCH_INTERVAL, history::recordReplicas);
        }
        control.scheduler().repeat("validate all", REVIEW_INTERVAL, this::review);
    }

    /** At shutdown: raises the revisions, so backups taken while this proxy ran are seen to be older. Waits only briefly. */
    public void updateRostersAtShutdown() {
        CompletableFuture.runAsync(this::review, Thread::startVirtualThread)
                .exceptionally(failure -> null)
                .completeOnTimeout(null, SHUTDOWN_LIMIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** Blocks only if the primary still has to be validated. */
    @Override
    public void pass(Server server) throws SQLException {
        if (passed.containsKey(server) || !primaries.contains(server)) {
            return;
        }
        if (!isFreshlyRefused(server)) {
            // A server that is still down fails here with the real cause, before a review queries all the others.
            try (ControlPools pools = new ControlPools(config.control())) {
                pools.connect(server).close();
            }
            reviewIf(() -> !passed.containsKey(server) && !isFreshlyRefused(server));
        }
        if (!passed.containsKey(server)) {
            throw refusalOf(server);
        }
    }

    /** Blocks only if this run still has to be validated. */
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

    private void validateFirst(Inventory inventory, @Nullable PrimaryValidator running, ControlPools pools) {
        List<Finding> unmet = inventory.unmet(Finding.Severity.ERROR);
        if (!unmet.isEmpty()) {
            throw ErrorCode.SERVER_UNFIT.error(
                    unmet.stream().map(Finding::message).collect(joining("\n", "\n", "")));
        }
        requireAgreement(inventory);
        inventory.unreachable().forEach((server, reason) -> {
            // A reload must not replace a working address or password with a mistyped one.
            if (running != null && primaries.contains(server) && !running.primaries.contains(server)) {
                throw ErrorCode.NEW_SERVER_UNUSABLE.error(server.address(), reason);
            }
        });
        IdentityCheck check = new IdentityCheck(topology, inventory, remembered, pools);
        check.refusals().values().stream().findFirst().ifPresent(refusal -> {
            throw refusal;
        });
        inventory.requireNoneStranded();
        passed.putAll(inventory.runs());
        firstUpdate = controlPools -> record(inventory, check.entries(), controlPools);
        inventory.unmet(Finding.Severity.WARNING).forEach(finding -> LOG.warn("{}", finding.message()));
    }

    private SQLException refusalOf(Server server) {
        Refusal refusal = refused.get(server);
        return new SQLException(refusal == null ? "it has not been inspected yet" : refusal.reason());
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
                validate(new Inventory(config, topology, pools), pools);
            }
        } catch (SqlError e) {
            waiting().forEach(server -> refuse(server, String.valueOf(e.getMessage())));
        } finally {
            reviewing.unlock();
        }
    }

    private void validate(Inventory inventory, ControlPools pools) {
        inventory.runs().forEach((server, run) -> {
            if (!run.equals(passed.get(server))) {
                withdraw(server, REPLACED);
            }
        });
        IdentityCheck check = new IdentityCheck(topology, inventory, remembered, pools);
        Map<Server, SqlError> refusals = check.refusals();
        refusals.forEach((server, error) -> refuse(server, String.valueOf(error.getMessage())));
        List<Server> arriving = Lists.filter(waiting(), server -> !refusals.containsKey(server));
        if (!arriving.isEmpty()) {
            requireAgreement(inventory);
            inventory.requireNoneStranded();
        }
        for (Server server : arriving) {
            String run = inventory.runs().get(server);
            if (run == null) {
                refuse(server, requireNonNull(inventory.unreachable().get(server)));
            } else {
                inventory.warningsOf(server).forEach(finding -> LOG.warn("{}", finding.message()));
                passed.put(server, run);
                refused.remove(server);
            }
        }
        if (refusals.isEmpty()) {
            record(inventory, check.entries(), pools);
        }
    }

    private static void requireAgreement(Inventory inventory) {
        if (!inventory.conflicts().isEmpty()) {
            throw ErrorCode.SERVER_UNFIT.error(String.join(". ", inventory.conflicts()));
        }
    }

    private List<Server> waiting() {
        return Lists.filter(primaries, server -> !passed.containsKey(server));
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

    private void record(Inventory inventory, Map<RosterEntry.ShardName, RosterEntry> entries, ControlPools pools) {
        RosterUpdate update = new RosterUpdate(topology, inventory, entries, pools).record(false);
        remembered = update.entries();
        unrecorded.clear();
        unrecorded.addAll(update.failures().keySet());
    }

    private void watch(Server server, ServingMap serving) {
        try {
            Census census = serving.pools().call(server, ServerThreads::new).census();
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

    /** After a DNS or balancer change, pooled connections still reach the old server. Only a new connection shows the change. */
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
