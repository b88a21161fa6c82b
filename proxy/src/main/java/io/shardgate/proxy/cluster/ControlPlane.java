package io.shardgate.proxy.cluster;

import static java.util.stream.Collectors.toMap;

import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.ids.IdCounters;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerFacts;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.cluster.lookup.LookupStates;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.membership.Notices;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.cluster.schema.ScratchTable;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The proxy's own work on the servers under one configuration. Methods that query a server must not run on an event loop. */
public final class ControlPlane implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ControlPlane.class);
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);
    private static final Duration GUEST_INTERVAL = Duration.ofSeconds(2);
    private static final int COLUMNS_PER_INTERVAL = 1000;
    private static final int KEYSPACES_PER_INTERVAL = 2;

    /** Changes of lookup states come as notices, so the poll only makes up for a failed read or notice. */
    private static final int REFRESHES_PER_LOOKUP_POLL = 4;

    private final ServingMap serving;
    /** Shared with the control planes before and after this one, for as long as the routing map stays the same. */
    private final AtomicReference<ServingMap> newestServing;

    private final Membership membership;
    private final ShardDatabases databases;
    private final SchemaTracker schema;
    private final IdCounters counters;
    private final LookupStates lookups;
    private final ServerFacts facts;
    private final Set<Keyspace> unreadable = ConcurrentHashMap.newKeySet();
    private final Notices.Subscriber subscriber = this::takeUp;
    private final Scheduler scheduler = new Scheduler(Clock.SYSTEM);

    private ControlPlane(Config config, ControlPools pools, Membership membership, @Nullable ControlPlane running) {
        this.membership = membership;
        Topology topology = config.topology();
        Function<Server, ServerHealth> health =
                server -> new ServerHealth(server, pools, config.control().silenceTimeout(), scheduler);
        serving = new ServingMap(config, pools, topology.servers().stream().collect(toMap(server -> server, health)));
        if (running != null && running.serving.topology().vschema().equals(topology.vschema())) {
            newestServing = running.newestServing;
            schema = running.schema;
        } else {
            newestServing = new AtomicReference<>(serving);
            schema = new SchemaTracker(newestServing::get);
        }
        databases = new ShardDatabases(topology);
        Home home = membership.home();
        // A proxy's lease on its ids has expired long before the proxy is expelled, so no fence is needed.
        Wait unfenced = Wait.DEFAULT.on(shard -> false);
        counters = new IdCounters(
                home,
                topology,
                pools,
                table -> membership.notices().send(Notices.Topic.IDS, table.toString(), unfenced));
        lookups = new LookupStates(home, membership.notices(), topology, pools);
        facts = initializeServers();
        pools.useTimeZone(facts.timeZone());
        publishServingMap();
        membership.notices().subscribe(subscriber);
        if (home.cluster() != 0) {
            pollLookups();
            Duration interval = config.control().schemaRefresh().multipliedBy(REFRESHES_PER_LOOKUP_POLL);
            scheduler.repeat("lookup states", interval, this::pollLookups);
        }
        topology.primaries()
                .forEach(server ->
                        scheduler.repeat("guests on " + server.address(), GUEST_INTERVAL, () -> enrolGuests(server)));
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            if (keyspace.shards().stream().anyMatch(shard -> databases.isComplete(serving.primary(shard)))) {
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
        return start(config, server -> {}, Membership.outsideCluster(config), null);
    }

    /** Every use of a server must pass the gate. Keeps the running pools and schema where they are still valid. */
    public static ControlPlane start(
            Config config, ControlPools.Gate gate, Membership membership, @Nullable ControlPlane running) {
        ControlPools pools = new ControlPools(
                config.control(), gate, config.topology().servers(), running == null ? null : running.pools());
        pools.belongTo(membership);
        try {
            return new ControlPlane(config, pools, membership, running);
        } catch (RuntimeException e) {
            pools.close();
            throw e;
        }
    }

    public ServingMap serving() {
        return serving;
    }

    /** Follows the reloads that only change servers, for the objects that outlive such reloads. */
    public Supplier<ServingMap> newestServing() {
        return newestServing::get;
    }

    /** Makes {@link #newestServing} give this control plane's servers. */
    public void publishServingMap() {
        newestServing.set(serving);
        membership.use(serving.topology());
    }

    public Membership membership() {
        return membership;
    }

    public SchemaTracker schema() {
        return schema;
    }

    /** Call before DDL, which must not start if the other proxies can't be told of it. */
    public void prepareSchemaChange(Keyspace keyspace) {
        membership.notices().prepare(Notices.Topic.SCHEMA, keyspace.name());
    }

    /** After DDL on these shards: returns when every proxy has read the keyspace's schema, or is fenced on them. */
    public void publishSchema(Keyspace keyspace, Collection<Shard> changed) {
        membership.notices().send(Notices.Topic.SCHEMA, keyspace.name(), Wait.DEFAULT.on(changed::contains));
        if (schema.stale().contains(keyspace.name())) {
            schema.refresh(keyspace.name());
        }
    }

    /** The version and global settings of the first primary that answered at the start. */
    public ServerFacts facts() {
        return facts;
    }

    /** Locks the shard's scratch table until the result is closed. */
    public ScratchTable scratchTable(Shard shard) {
        return new ScratchTable(serving.topology(), pools(), shard).take();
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
        return serving.pools();
    }

    /** The checks on each new client connection to a shard's primary, which may have been down or replaced since the start. */
    public ShardPool.Admission admission(Shard shard) {
        Server server = serving.primary(shard);
        return new ShardPool.Admission() {
            @Override
            public void beforeConnecting() {
                try {
                    pools().gate().pass(server);
                    // Databases are created only once. Recreating a dropped database would hide the loss of data.
                    if (!databases.isComplete(server)) {
                        initializeServer(server);
                    }
                } catch (SQLException e) {
                    throw new ShardUnavailable(shard.toString(), Jdbc.reason(e));
                }
            }

            @Override
            public void reached(String run) {
                try {
                    pools().gate().pass(server, run);
                } catch (SQLException e) {
                    throw new ShardUnavailable(shard.toString(), Jdbc.reason(e));
                }
            }
        };
    }

    @Override
    public void close() {
        membership.notices().unsubscribe(subscriber);
        scheduler.close();
        pools().close();
    }

    private ServerFacts initializeServers() {
        Topology topology = serving.topology();
        Map<Server, ServerFacts> found = new ConcurrentHashMap<>();
        Map<Server, String> failures = new ConcurrentHashMap<>();
        Parallel.forEach(topology.primaries(), server -> {
            try {
                found.put(server, initializeServer(server));
            } catch (SQLException e) {
                failures.put(server, Jdbc.reason(e));
            }
        });
        if (found.isEmpty()) {
            throw ErrorCode.NO_BACKEND.error(String.join("; ", Server.describe(failures)));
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
        try (Connection connection = pools().connect(server)) {
            serving.health(server).noteAnswer(new ServerThreads(connection).census());
            ServerFacts found = ServerFacts.read(connection);
            databases.createMissing(server, connection);
            return found;
        }
    }

    private void takeUp(Notices.Topic topic, Predicate<String> subjects) {
        if (topic == Notices.Topic.SCHEMA) {
            serving.topology().vschema().keyspaces().keySet().stream()
                    .filter(subjects)
                    .forEach(schema::takeUp);
        } else if (topic == Notices.Topic.LOOKUPS) {
            lookups.takeUp(subjects);
        }
    }

    private void pollLookups() {
        Predicate<Server> usable = server -> !serving.topology().primaries().contains(server)
                || (databases.isComplete(server) && serving.health(server).isAnswering());
        if (!usable.test(membership.home().primary())) {
            return;
        }
        try {
            // In the background, as the first poll may run in a listener, which must not wait for a publication.
            lookups.poll(keyspace ->
                            usable.test(serving.primary(keyspace.shards().getFirst())))
                    .forEach(keyspace -> scheduler.run("withdraw lookups", () -> lookups.announce(keyspace)));
        } catch (SqlError e) {
            LOG.debug("Cannot withdraw a lookup's record: {}", e.getMessage());
        }
    }

    private void enrolGuests(Server server) {
        try (Connection connection = pools().connect(server)) {
            membership.enrolGuests(connection);
        } catch (SQLException e) {
            LOG.debug("Cannot look for guests on {}: {}", server.address(), Jdbc.reason(e));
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

    /** Large schemas, and many on one server, are read less often, so the load on the server doesn't grow with them. */
    private Duration refreshInterval(Keyspace keyspace) {
        int columns = schema.current().tables().values().stream()
                .filter(table -> table.name().keyspace().equals(keyspace.name()))
                .mapToInt(table -> table.columns().size())
                .sum();
        Server server = serving.primary(keyspace.shards().getFirst());
        long keyspaces = serving.topology().vschema().keyspaces().values().stream()
                .filter(other -> serving.primary(other.shards().getFirst()).equals(server))
                .count();
        long intervals = Math.ceilDiv(keyspaces, KEYSPACES_PER_INTERVAL) + columns / COLUMNS_PER_INTERVAL;
        return serving.config().control().schemaRefresh().multipliedBy(intervals);
    }

    private void refreshQuietly(Keyspace keyspace) {
        try {
            schema.poll(keyspace.name());
            unreadable.remove(keyspace);
        } catch (RuntimeException e) {
            if (!scheduler.isClosed() && unreadable.add(keyspace)) {
                LOG.warn("Cannot read the schema of {}: {}", keyspace, e.getMessage());
            }
        }
    }
}
