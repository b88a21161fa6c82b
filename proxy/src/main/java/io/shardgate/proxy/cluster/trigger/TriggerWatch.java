package io.shardgate.proxy.cluster.trigger;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.planner.write.TriggerHazards;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls the shards' triggers, and refuses writes whose triggers would give a wrong result on a sharded table. */
public final class TriggerWatch {
    private static final Logger LOG = LoggerFactory.getLogger(TriggerWatch.class);

    private final Topology topology;
    private final ControlPools pools;
    private final SchemaTracker schema;
    private final TriggerReader reader;
    private final Consumer<TableName> suspect;
    private final Map<Shard, List<Trigger>> triggers = new HashMap<>();
    private final Map<Server, ReentrantLock> reading = new ConcurrentHashMap<>();
    private volatile Verdicts verdicts;

    private record Verdicts(Catalog catalog, Map<AccessedTables.Firing, String> hazards, boolean anyTriggers) {
        @SuppressWarnings("ReferenceEquality") // A catalog stays the same instance while nothing changes.
        boolean areFor(Catalog current) {
            return catalog == current;
        }
    }

    /** Calls {@code suspect} for each table whose rows a new trigger may already have misplaced or duplicated. */
    public TriggerWatch(Config config, ControlPlane control, Predicate<Server> answering, Consumer<TableName> suspect) {
        this.suspect = suspect;
        topology = config.topology();
        pools = control.pools();
        schema = control.schema();
        reader = new TriggerReader(topology);
        verdicts = new Verdicts(schema.current(), Map.of(), false);
        if (topology.locations().size() > 1) {
            topology.primaries().stream().filter(answering).forEach(server -> read(server, false));
            Duration interval = config.control().schemaRefresh();
            for (Server server : topology.primaries()) {
                control.scheduler().repeat("triggers on " + server.address(), interval, () -> read(server, true));
            }
        }
    }

    /** The hazards as warnings for {@code shardgate check}. */
    public static List<Finding> findings(Topology topology, Catalog catalog, Map<Shard, List<Trigger>> triggers) {
        return hazards(topology, catalog, triggers).entrySet().stream()
                .map(hazard -> describe(hazard.getKey(), hazard.getValue()))
                .sorted()
                .map(what -> Finding.warning("the proxy refuses " + what))
                .toList();
    }

    /** Whether {@link #require} is sure to pass without asking the shards. Never blocks. */
    public boolean isHarmless(Set<AccessedTables.Firing> firings) {
        Verdicts known = verdicts;
        if (firings.isEmpty() || topology.locations().size() == 1) {
            return true;
        }
        Catalog catalog = schema.current();
        if (known.areFor(catalog) && known.hazards().isEmpty()) {
            return true;
        }
        return firings.stream().allMatch(firing -> isSettled(firing, known, catalog));
    }

    /** Throws if a write would fire a hazardous trigger. Rereads first, as the trigger may just have been dropped. */
    public void require(Set<AccessedTables.Firing> firings) {
        if (isHarmless(firings)) {
            return;
        }
        firings.stream().flatMap(firing -> serversOf(firing.table())).distinct().forEach(server -> read(server, true));
        Verdicts known = findHazards();
        for (AccessedTables.Firing firing : firings) {
            String hazard = known.hazards().get(firing);
            if (hazard != null) {
                throw ErrorCode.UNSUPPORTED.error(describe(firing, hazard));
            }
        }
    }

    private boolean isSettled(AccessedTables.Firing firing, Verdicts known, Catalog catalog) {
        TableSchema table = catalog.table(firing.table());
        boolean outdated = !known.areFor(catalog) && (known.anyTriggers() || (table != null && table.hasTriggers()));
        return !outdated && !known.hazards().containsKey(firing);
    }

    private Stream<Server> serversOf(TableName table) {
        return topology.vschema().keyspace(table.keyspace()).stream()
                .flatMap(keyspace -> keyspace.shards().stream())
                .map(topology::primary);
    }

    private void read(Server server, boolean wasServing) {
        // One read at a time for each server, so that an older result can't overwrite a newer one.
        ReentrantLock turn = reading.computeIfAbsent(server, unused -> new ReentrantLock());
        turn.lock();
        try (Connection connection = pools.connect(server)) {
            publish(reader.read(server, connection), wasServing);
        } catch (SQLException e) {
            LOG.debug("Cannot read the triggers on {}: {}", server.address(), Jdbc.reason(e));
        } finally {
            turn.unlock();
        }
    }

    private synchronized void publish(Map<Shard, List<Trigger>> read, boolean wasServing) {
        Catalog catalog = schema.current();
        if (!triggers.entrySet().containsAll(read.entrySet()) || !verdicts.areFor(catalog)) {
            read.forEach((shard, found) -> found.stream()
                    .filter(trigger -> wasServing
                            && !triggers.getOrDefault(shard, List.of()).contains(trigger))
                    .filter(trigger -> TriggerHazards.mayBreakKeys(trigger, catalog))
                    .forEach(trigger -> suspect.accept(trigger.table())));
            triggers.putAll(read);
            findHazards();
        }
    }

    private synchronized Verdicts findHazards() {
        Catalog catalog = schema.current();
        verdicts = new Verdicts(
                catalog,
                hazards(topology, catalog, triggers),
                !triggers.values().stream().allMatch(List::isEmpty));
        return verdicts;
    }

    private static Map<AccessedTables.Firing, String> hazards(
            Topology topology, Catalog catalog, Map<Shard, List<Trigger>> triggers) {
        Map<Shard, String> databases =
                topology.locations().keySet().stream().collect(Collectors.toMap(shard -> shard, topology::database));
        return TriggerHazards.find(catalog, triggers, databases);
    }

    private static String describe(AccessedTables.Firing firing, String hazard) {
        return firing.event() + " of rows of " + firing.table() + ", as " + hazard;
    }
}
