package io.shardgate.proxy.cluster.placement;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares each configured database with the rosters, to tell whether it really is that shard. Writes nothing. */
final class IdentityCheck {
    private static final long SAMPLE_ROWS = 1000;

    private final Topology topology;
    private final Inventory inventory;
    private final ControlPools pools;
    private final Map<RosterEntry.ShardName, List<RosterEntry>> byShard;

    /** @param remembered entries that this proxy read earlier, perhaps from servers that are now gone */
    IdentityCheck(Topology topology, Inventory inventory, Collection<RosterEntry> remembered, ControlPools pools) {
        this.topology = topology;
        this.inventory = inventory;
        this.pools = pools;
        byShard = Stream.concat(
                        remembered.stream(),
                        inventory.sites().flatMap(site -> inventory.roster(site).entries().stream()))
                .distinct()
                .collect(Collectors.groupingBy(RosterEntry::shardName));
    }

    /** The newest entry for each shard. */
    Map<RosterEntry.ShardName, RosterEntry> entries() {
        return byShard.keySet().stream()
                .collect(Collectors.toMap(
                        shardName -> shardName, shardName -> latest(shardName).getFirst()));
    }

    /** An error for each server that answered and holds a database that must not be served. */
    Map<Server, SqlError> refusals() {
        Map<Server, SqlError> refusals = new LinkedHashMap<>();
        for (Shard shard : topology.locations().keySet()) {
            DatabaseAddress site = DatabaseAddress.of(topology, shard);
            ServerIdentity identity = inventory.identities().get(site.server());
            try {
                if (identity != null && !refusals.containsKey(site.server())) {
                    check(shard, site, identity)
                            .ifPresent(reason -> refusals.put(
                                    site.server(),
                                    ErrorCode.SHARD_NOT_RECOGNIZED.error(shard.keyspace(), site, shard, reason)));
                }
            } catch (SQLException e) {
                throw ErrorCode.ROWS_STRANDED.error(
                        shard.keyspace(), "its tables can't be inspected: " + Jdbc.reason(e));
            }
        }
        return refusals;
    }

    /** The entries with the highest epoch, newest revision first. They name different databases if two deployments were mixed up. */
    private List<RosterEntry> latest(RosterEntry.ShardName shardName) {
        List<RosterEntry> all = byShard.getOrDefault(shardName, List.of());
        long epoch = all.stream().mapToLong(RosterEntry::epoch).max().orElse(0);
        return all.stream()
                .filter(entry -> entry.epoch() == epoch)
                .sorted(Comparator.comparingLong(RosterEntry::revision)
                        .thenComparingLong(RosterEntry::newestTable)
                        .reversed())
                .toList();
    }

    private Optional<String> check(Shard shard, DatabaseAddress site, ServerIdentity identity) throws SQLException {
        Optional<Shard> twin = inventory.twinOf(shard);
        if (twin.isPresent()) {
            return Optional.of("shard " + twin.get() + " reaches the same database by another address");
        }
        List<RosterEntry> entries = latest(RosterEntry.ShardName.of(shard));
        if (entries.isEmpty() || entries.getFirst().isPlaceholder()) {
            return checkUnlisted(shard, site, !entries.isEmpty());
        }
        Set<List<String>> checked = new HashSet<>();
        for (RosterEntry entry : entries) {
            if (checked.add(List.of(entry.database(), entry.identity().uuid()))) {
                Optional<String> problem = entry.isAt(site.database(), identity)
                        ? checkListed(shard, site, identity, entry)
                        : checkReplacement(shard, site, entry);
                if (problem.isPresent()) {
                    return problem;
                }
            }
        }
        return Optional.empty();
    }

    /** For a shard in no roster. Earlier releases stored only placements, which the {@link Inventory} checks. */
    private Optional<String> checkUnlisted(Shard shard, DatabaseAddress site, boolean placeholder) throws SQLException {
        if (inventory.recorded(site) != null) {
            return Optional.empty();
        }
        for (DatabaseAddress peer :
                placeholder ? List.<DatabaseAddress>of() : DatabaseAddress.of(topology, shard.keyspace())) {
            if (!inventory.spreadTablesWithRows(peer).isEmpty()) {
                return Optional.of("it has never been served, while " + peer + " has been and holds rows");
            }
        }
        return firstMisplacedRow(shard);
    }

    /** For the database that the roster names. It is refused only if it has been restored from a backup or recreated. */
    private Optional<String> checkListed(Shard shard, DatabaseAddress site, ServerIdentity identity, RosterEntry entry)
            throws SQLException {
        RosterEntry own = inventory.roster(site).own();
        if (own != null && own.revision() < entry.revision() && isBehind(site, identity, entry) && mayHaveRows()) {
            return Optional.of("it is an older copy of " + entry);
        }
        if (isRecreatedEmpty(shard, site, entry)) {
            return Optional.of("its tables have been created anew and are empty, unlike those of the other shards");
        }
        return inventory.recorded(site) == null ? firstMisplacedRow(shard) : Optional.empty();
    }

    private boolean isBehind(DatabaseAddress site, ServerIdentity identity, RosterEntry entry) throws SQLException {
        try (Connection connection = pools.connect(site.server())) {
            // Read again, as another proxy may have raised the revision while the servers were being read.
            RosterEntry own = Roster.read(connection)
                    .getOrDefault(site.database(), Roster.EMPTY)
                    .own();
            // Without a log flush at each commit, a crash alone can lose the latest revision.
            boolean mayHaveLostCommits = identity.equals(entry.identity())
                    && !Jdbc.holds(connection, "@@innodb_flush_log_at_trx_commit = 1");
            return own != null && own.revision() < entry.revision() && !mayHaveLostCommits;
        }
    }

    /** True if only this shard's tables are new and empty. DDL through a proxy would have recreated them on every shard. */
    private boolean isRecreatedEmpty(Shard shard, DatabaseAddress site, RosterEntry entry) throws SQLException {
        Map<String, Long> created = site.creationTimes(pools);
        if (entry.newestTable() == 0
                || created.values().stream().anyMatch(time -> time <= entry.newestTable())
                || site.hasRows(pools)) {
            return false;
        }
        for (DatabaseAddress peer : DatabaseAddress.of(topology, shard.keyspace())) {
            RosterEntry peerEntry = inventory.roster(peer).own();
            for (String table : peerEntry == null ? List.<String>of() : inventory.spreadTablesWithRows(peer)) {
                if (peer.creationTimes(pools).getOrDefault(table, Long.MAX_VALUE)
                        <= requireNonNull(peerEntry).newestTable()) {
                    return true;
                }
            }
        }
        return false;
    }

    /** For a database that the roster doesn't name. It must be a promoted replica, or be empty and replace a database with no rows. */
    private Optional<String> checkReplacement(Shard shard, DatabaseAddress site, RosterEntry entry)
            throws SQLException {
        RosterEntry own = inventory.roster(site).own();
        boolean isCopy = own != null
                && own.shardName().equals(entry.shardName())
                && own.epoch() == entry.epoch()
                && own.isAt(site.database(), entry.identity())
                && site.database().equals(entry.database());
        if (isCopy) {
            try (Connection connection = pools.connect(site.server())) {
                String source = entry.identity().uuid();
                boolean isCurrent = requireNonNull(own).revision() >= entry.revision();
                if (ReplicationHistory.hasReplicatedFrom(connection, source)
                        || (isCurrent && ReplicationHistory.hasLoggedGtidsOf(connection, source))) {
                    return Optional.empty();
                }
            }
        }
        if (!site.hasRows(pools) && leavesNothingBehind(shard, entry)) {
            return Optional.empty();
        }
        return Optional.of("that shard is " + entry + (isCopy ? ", of which this is a copy and not a replica" : ""));
    }

    private boolean leavesNothingBehind(Shard shard, RosterEntry entry) throws SQLException {
        Optional<DatabaseAddress> former = inventory.identities().entrySet().stream()
                .filter(server ->
                        server.getValue().uuid().equals(entry.identity().uuid()))
                .map(server -> new DatabaseAddress(server.getKey(), entry.database()))
                .findFirst();
        if (former.isEmpty()) {
            return inventory.unreachable().isEmpty() && !mayHaveRows();
        }
        return former.get().tables(pools).isEmpty()
                ? !mayHaveRows(DatabaseAddress.of(topology, shard.keyspace()))
                : !former.get().hasRows(pools);
    }

    private boolean mayHaveRows() throws SQLException {
        return mayHaveRows(inventory.sites().toList());
    }

    private boolean mayHaveRows(List<DatabaseAddress> sites) throws SQLException {
        for (DatabaseAddress site : sites) {
            if (!inventory.identities().containsKey(site.server()) || site.hasRows(pools)) {
                return true;
            }
        }
        return false;
    }

    private Optional<String> firstMisplacedRow(Shard shard) throws SQLException {
        return new MisplacedRows(topology, pools)
                .describe(shard, SAMPLE_ROWS).stream().findFirst();
    }
}
