package io.shardgate.proxy.cluster.placement;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.placement.RosterEntry.ShardName;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a new revision of every shard's entry into every shard's roster. */
final class RosterUpdate {
    private static final Logger LOG = LoggerFactory.getLogger(RosterUpdate.class);

    private final Topology topology;
    private final Inventory inventory;
    private final ControlPools pools;
    private final Map<ShardName, RosterEntry> entries;
    private final Set<ShardName> shardNames;
    private final Map<Server, String> failures = new ConcurrentHashMap<>();

    private interface Step {
        void run(Shard shard, DatabaseAddress site) throws SQLException;
    }

    RosterUpdate(Topology topology, Inventory inventory, Map<ShardName, RosterEntry> known, ControlPools pools) {
        this.topology = topology;
        this.inventory = inventory;
        this.pools = pools;
        shardNames = topology.locations().keySet().stream().map(ShardName::of).collect(Collectors.toSet());
        entries = new ConcurrentHashMap<>(known);
        entries.keySet().removeIf(this::isRemoved);
        failures.putAll(inventory.unreachable());
    }

    /**
     * Each database gets its own entry first. If a peer had the newer revision, the database would look like an old backup.
     *
     * @param adopting whether to start a new epoch, which supersedes all earlier entries and backups
     */
    RosterUpdate record(boolean adopting) {
        onEachShard((shard, site) -> recordOwn(shard, site, adopting));
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            if (DatabaseAddress.of(topology, keyspace.name()).stream()
                    .allMatch(site -> inventory.recorded(site) == null)) {
                for (Shard shard : keyspace.shards()) {
                    ShardName name = ShardName.of(shard);
                    entries.putIfAbsent(name, RosterEntry.placeholder(name, DatabaseAddress.of(topology, shard)));
                }
            }
        }
        if (entries.size() > 1) {
            onEachShard((shard, site) -> write(shard, site, entries.values(), List.of()));
        }
        return this;
    }

    List<RosterEntry> entries() {
        return List.copyOf(entries.values());
    }

    /** The reason for each server that couldn't be written to. */
    Map<Server, String> failures() {
        return Map.copyOf(failures);
    }

    private void recordOwn(Shard shard, DatabaseAddress site, boolean adopting) throws SQLException {
        ShardName shardName = ShardName.of(shard);
        ServerIdentity identity = requireNonNull(inventory.identities().get(site.server()));
        RosterEntry last = entries.getOrDefault(shardName, RosterEntry.placeholder(shardName, site));
        // Using the time keeps a new epoch above any that is stored only on unreachable servers.
        long epoch = adopting || !(last.isPlaceholder() || last.isAt(site.database(), identity))
                ? Math.max(last.epoch() + 1, System.currentTimeMillis())
                : Math.max(last.epoch(), 1);
        long newestTable =
                site.creationTimes(pools).values().stream().max(Long::compare).orElse(0L);
        RosterEntry entry = new RosterEntry(
                shardName,
                site.database(),
                identity,
                site.server().address().toString(),
                epoch,
                last.revision() + 1,
                newestTable);
        Roster stored = inventory.rosters().getOrDefault(site, Roster.EMPTY);
        List<ShardName> obsolete = stored.entries().stream()
                .filter(old -> inventory.recorded(site) == null
                        || isRemoved(old.shardName())
                        || (old.equals(stored.own()) && !old.shardName().equals(shardName)))
                .map(RosterEntry::shardName)
                .toList();
        write(shard, site, List.of(entry), obsolete);
        entries.put(shardName, entry);
    }

    /** A keyspace that this configuration lacks may be in another proxy's, so its shards don't count as removed. */
    private boolean isRemoved(ShardName shardName) {
        return topology.vschema().keyspace(shardName.keyspace()).isPresent() && !shardNames.contains(shardName);
    }

    private void write(Shard shard, DatabaseAddress site, Collection<RosterEntry> written, List<ShardName> obsolete)
            throws SQLException {
        // Writing rows in a fixed order keeps two proxies from deadlocking.
        List<RosterEntry> ordered = written.stream()
                .sorted(Comparator.comparing(entry -> entry.shardName().toString()))
                .toList();
        try (Connection connection = pools.connect(site.server())) {
            // An account with SUPER can write despite read_only, and a replica must not be recorded as the shard.
            if (Jdbc.isReadOnly(connection)) {
                throw new SQLException("it is read-only");
            }
            Roster.write(connection, site.database(), ShardName.of(shard), ordered, obsolete);
        }
    }

    private void onEachShard(Step step) {
        List<Server> servers = Lists.filter(topology.primaries(), server -> !failures.containsKey(server));
        Parallel.forEach(servers, server -> onShardsOf(server, step));
    }

    private void onShardsOf(Server server, Step step) {
        try {
            for (Shard shard : topology.shardsOn(server)) {
                step.run(shard, DatabaseAddress.of(topology, shard));
            }
        } catch (SQLException e) {
            failures.put(server, Jdbc.reason(e));
            LOG.debug("Cannot record the shards of {}: {}", server.address(), Jdbc.reason(e));
        }
    }
}
