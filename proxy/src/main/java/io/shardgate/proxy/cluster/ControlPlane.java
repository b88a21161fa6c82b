package io.shardgate.proxy.cluster;

import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.cluster.health.ServerWatch;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.cluster.jdbc.ServerFacts;
import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.cluster.schema.ScratchTable;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.cluster.sidecar.IdCounters;
import io.shardgate.proxy.cluster.sidecar.LookupStates;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts and owns the control path. Its methods block, so they must never run on an event loop. */
public final class ControlPlane implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ControlPlane.class);
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);
    private static final int COLUMNS_PER_INTERVAL = 1000;

    private final Topology topology;
    private final ControlPools pools;
    private final ControlPools.Gate gate;
    private final ShardDatabases databases;
    private final SchemaTracker schema;
    private final IdCounters counters;
    private final LookupStates lookups;
    private final ServerFacts facts;
    private final Duration schemaRefresh;
    private final Duration silenceTimeout;
    private final Set<Keyspace> unreadable = ConcurrentHashMap.newKeySet();
    private final Scheduler scheduler = new Scheduler(Clock.SYSTEM);

    private ControlPlane(Config config, ControlPools pools, ControlPools.Gate gate) {
        this.gate = gate;
        this.pools = pools;
        topology = config.topology();
        schemaRefresh = config.control().schemaRefresh();
        silenceTimeout = config.control().silenceTimeout();
        databases = new ShardDatabases(topology);
        schema = new SchemaTracker(topology, pools, databases);
        counters = new IdCounters(topology, pools);
        lookups = new LookupStates(topology, pools);
        facts = initializeServers();
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            if (keyspace.shards().stream().anyMatch(shard -> databases.isComplete(primary(shard)))) {
                refreshQuietly(keyspace);
            }
            scheduler.repeatWhile("schema of " + keyspace, () -> refreshInterval(keyspace), () -> {
                refreshQuietly(keyspace);
                return true;
            });
        }
    }

    /**
     * Creates missing databases and reads the schemas. Servers that are down are tried again in the background.
     *
     * @throws SqlError when no server at all can be used
     */
    public static ControlPlane start(Config config) {
        return start(config, server -> {});
    }

    /** As above, with a gate that every use of a server must pass. */
    public static ControlPlane start(Config config, ControlPools.Gate gate) {
        ControlPools pools = new ControlPools(config.control(), gate);
        try {
            return new ControlPlane(config, pools, gate);
        } catch (RuntimeException e) {
            pools.close();
            throw e;
        }
    }

    public SchemaTracker schema() {
        return schema;
    }

    /**
     * Returns when the other proxies, if configured like this one, have read a definition that is on the shards now.
     */
    public void awaitOtherProxies(Keyspace keyspace) {
        Pause.of(refreshInterval(keyspace).multipliedBy(3).dividedBy(2));
    }

    /** Those of the first server that answered at the start. */
    public ServerFacts facts() {
        return facts;
    }

    /** Held until it is closed. */
    public ScratchTable scratchTable(Shard shard) {
        return new ScratchTable(topology, pools, shard).take();
    }

    public IdCounters counters() {
        return counters;
    }

    public LookupStates lookups() {
        return lookups;
    }

    /** Closes with the control plane. */
    public Scheduler scheduler() {
        return scheduler;
    }

    public ControlPools pools() {
        return pools;
    }

    /** Comes before each connection to a shard's primary, which may have been down at the start. */
    public void createDatabase(Shard shard) {
        Server server = primary(shard);
        try {
            gate.pass(server);
            // A database that vanishes later is lost data, which an empty one would hide.
            if (!databases.isComplete(server)) {
                initializeServer(server);
            }
        } catch (SQLException e) {
            throw new ShardUnavailable(shard.toString(), Jdbc.reason(e));
        }
    }

    /** Comes before the first use of each connection to a shard's primary, with the run that it has reached. */
    public void requireVetted(Shard shard, String run) {
        try {
            gate.pass(primary(shard), run);
        } catch (SQLException e) {
            throw new ShardUnavailable(shard.toString(), Jdbc.reason(e));
        }
    }

    /** Watches whether the server answers, until this closes. */
    public void watch(Server server, ServerWatch.Listener listener) {
        new ServerWatch(server, pools, silenceTimeout, listener, scheduler).start();
    }

    /** Asks the server itself, and throws if it doesn't answer. */
    public boolean isReadOnly(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return Jdbc.isReadOnly(connection);
        }
    }

    @Override
    public void close() {
        scheduler.close();
        pools.close();
    }

    private ServerFacts initializeServers() {
        Map<Server, ServerFacts> found = new ConcurrentHashMap<>();
        Map<Server, String> failures = new ConcurrentHashMap<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Server server : topology.primaries()) {
                threads.execute(() -> {
                    try {
                        found.put(server, initializeServer(server));
                    } catch (SQLException e) {
                        failures.put(server, Jdbc.reason(e));
                    }
                });
            }
        }
        if (found.isEmpty()) {
            throw ErrorCode.NO_BACKEND.error(failures.entrySet().stream()
                    .map(failure -> failure.getKey().address() + ": " + failure.getValue())
                    .sorted()
                    .collect(joining("; ")));
        }
        failures.forEach((server, reason) -> {
            LOG.warn("Cannot use {} for shards {} yet: {}", server.address(), topology.shardsOn(server), reason);
            scheduler.repeatWhile(
                    "initialize " + server.address(), () -> RETRY_INTERVAL, () -> !tryToInitialize(server));
        });
        ServerFacts.differingSettings(found).forEach(finding -> LOG.warn("{}", finding.message()));
        return topology.primaries().stream()
                .map(found::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow();
    }

    private ServerFacts initializeServer(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            ServerFacts found = ServerFacts.read(connection);
            databases.createMissing(server, connection);
            return found;
        }
    }

    private boolean tryToInitialize(Server server) {
        try {
            initializeServer(server);
            LOG.info("{} now answers", server.address());
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    /** A large schema is read less often, so that the reading costs the server about the same. */
    private Duration refreshInterval(Keyspace keyspace) {
        int columns = schema.current().tables().values().stream()
                .filter(table -> table.name().keyspace().equals(keyspace.name()))
                .mapToInt(table -> table.columns().size())
                .sum();
        return schemaRefresh.multipliedBy(1 + columns / COLUMNS_PER_INTERVAL);
    }

    private void refreshQuietly(Keyspace keyspace) {
        try {
            schema.refresh(keyspace.name());
            if (keyspace.sharded()
                    && databases.isComplete(primary(keyspace.shards().getFirst()))) {
                lookups.forgetUnmaintained(keyspace);
            }
            unreadable.remove(keyspace);
        } catch (RuntimeException e) {
            if (!scheduler.isClosed() && unreadable.add(keyspace)) {
                LOG.warn("Cannot read the schema of {}: {}", keyspace, e.getMessage());
            }
        }
    }

    private Server primary(Shard shard) {
        return topology.location(shard).primary();
    }
}
