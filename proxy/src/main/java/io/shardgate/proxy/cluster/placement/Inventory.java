package io.shardgate.proxy.cluster.placement;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.check.Requirements;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.FixedSettings;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One reading of every primary's identity, settings, placements and rosters. Tells whether a topology would strand rows. */
final class Inventory {
    private static final String ADVICE = "Move the rows first, and then run `shardgate adopt --config FILE`";

    private final Topology topology;
    private final @Nullable Topology inForce;
    private final Map<DatabaseAddress, Placement> recorded = new ConcurrentHashMap<>();
    private final Map<Server, String> unreachable = new ConcurrentHashMap<>();

    private final Map<DatabaseAddress, Roster> rosters = new ConcurrentHashMap<>();
    private final Map<Server, ServerIdentity> identities = new ConcurrentHashMap<>();
    private final Map<Server, String> runs = new ConcurrentHashMap<>();
    private final Map<Server, List<Finding>> unmet = new ConcurrentHashMap<>();
    private final Map<Server, FixedSettings> settings = new ConcurrentHashMap<>();
    private final Config config;
    private final ControlPools pools;

    /** @param inForce the stored topology, by which the rows have been placed; null for a new cluster */
    Inventory(Config config, @Nullable Topology inForce, ControlPools pools) {
        this.config = config;
        this.topology = config.topology();
        this.inForce = inForce;
        this.pools = pools;
        List<Server> servers = topologies()
                .flatMap(known -> known.primaries().stream())
                .distinct()
                .toList();
        Parallel.forEach(servers, this::read);
    }

    /** The {@link Requirements} that primaries fail. A primary with an error also counts as unreachable. */
    List<Finding> unmet(Finding.Severity severity) {
        return topology.primaries().stream()
                .flatMap(server -> unmet.getOrDefault(server, List.of()).stream())
                .filter(finding -> finding.severity() == severity)
                .toList();
    }

    List<Finding> warningsOf(Server server) {
        return unmet.getOrDefault(server, List.of());
    }

    /** The servers that answered. */
    Map<Server, ServerIdentity> identities() {
        return Collections.unmodifiableMap(identities);
    }

    /** The {@linkplain ServerThreads#runOf run} of each server that answered. */
    Map<Server, String> runs() {
        return Collections.unmodifiableMap(runs);
    }

    /** Another shard that reaches the same database by another address. */
    Optional<Shard> twinOf(Shard shard) {
        DatabaseAddress site = DatabaseAddress.of(topology, shard);
        ServerIdentity identity = identities.get(site.server());
        return topology.locations().keySet().stream()
                .filter(other ->
                        !other.equals(shard) && topology.database(other).equals(site.database()))
                .filter(other -> identity != null && identity.equals(identities.get(topology.primary(other))))
                .findFirst();
    }

    /** Includes rosters left by dropped databases, which have no {@linkplain #recorded placement}. */
    Map<DatabaseAddress, Roster> rosters() {
        return Collections.unmodifiableMap(rosters);
    }

    Roster roster(DatabaseAddress site) {
        return recorded.containsKey(site) ? rosters.getOrDefault(site, Roster.EMPTY) : Roster.EMPTY;
    }

    /** The databases of both the new and the stored topology. */
    Stream<DatabaseAddress> sites() {
        return topologies()
                .flatMap(known -> known.locations().keySet().stream().map(shard -> DatabaseAddress.of(known, shard)))
                .distinct();
    }

    /** The reason for each server that couldn't be read. */
    Map<Server, String> unreachable() {
        return Map.copyOf(unreachable);
    }

    /** Throws if any existing row is not where the topology will look for it. */
    void requireNoneStranded() {
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            try {
                inspect(keyspace);
            } catch (SQLException e) {
                throw ErrorCode.ROWS_STRANDED.error(keyspace, "its tables can't be inspected: " + Jdbc.reason(e));
            }
        }
    }

    @Nullable
    Placement recorded(DatabaseAddress site) {
        return recorded.get(site);
    }

    List<String> spreadTablesWithRows(DatabaseAddress site) throws SQLException {
        Placement placement = recorded.get(site);
        List<String> found = new ArrayList<>();
        if (placement != null) {
            for (String table : site.tables(pools)) {
                if (placement.spreads(table) && site.hasRows(pools, table)) {
                    found.add(table);
                }
            }
        }
        return found;
    }

    /** The settings that must be equal on all primaries, and are not. */
    List<String> conflicts() {
        List<FixedSettings> all = topology.primaries().stream()
                .map(settings::get)
                .filter(Objects::nonNull)
                .toList();
        return Lists.flatMap(all, each -> each.conflictWith(all.getFirst()).stream());
    }

    private void read(Server server) {
        try (Connection connection = pools.connect(server)) {
            if (topology.primaries().contains(server)) {
                List<Finding> findings = Requirements.unmet(config, server, connection);
                unmet.put(server, findings);
                List<String> errors = Finding.errorsIn(findings);
                if (!errors.isEmpty()) {
                    unreachable.put(server, String.join("; ", errors));
                    return;
                }
            }
            settings.put(server, FixedSettings.read(server, connection));
            List<String> databases =
                    Jdbc.firstColumn(connection, "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA");
            Map<String, Placement> placements = Placement.readLegacy(connection);
            Roster.read(connection).forEach((database, roster) -> {
                rosters.put(new DatabaseAddress(server, database), roster);
                RosterEntry own = roster.own();
                if (inForce != null && own != null) {
                    placements.compute(database, (name, legacy) -> placementOf(own, inForce));
                }
            });
            placements.forEach((database, placement) -> {
                // A dropped database's placement must not apply to a new database of the same name.
                if (databases.stream().anyMatch(database::equalsIgnoreCase)) {
                    recorded.put(new DatabaseAddress(server, database), placement);
                }
            });
            ServerIdentity identity = ServerIdentity.of(connection);
            runs.put(server, ServerThreads.runOf(connection));
            identities.put(server, identity);
        } catch (SQLException e) {
            unreachable.put(server, Jdbc.reason(e));
        }
    }

    /** Null for a database that the topology has retired. */
    private static @Nullable Placement placementOf(RosterEntry own, Topology stored) {
        return Lists.find(
                        stored.locations().keySet(),
                        shard -> RosterEntry.ShardName.of(shard).equals(own.shardName())
                                && stored.database(shard).equals(own.database()))
                .map(shard -> Placement.of(stored, shard))
                .orElse(null);
    }

    private void inspect(Keyspace keyspace) throws SQLException {
        for (Shard shard : keyspace.shards()) {
            DatabaseAddress site = DatabaseAddress.of(topology, shard);
            for (String table : movedTables(shard)) {
                if (site.hasRows(pools, table)) {
                    String before = requireNonNull(recorded.get(site)).of(table);
                    String after = Placement.of(topology, shard).of(table);
                    throw stranded(
                            keyspace,
                            "table %s has rows in %s, placed as '%s' and now as '%s'"
                                    .formatted(table, site, before, after));
                }
                requireAllReachable(keyspace, table);
            }
            if (!recorded.containsKey(site)
                    && !unreachable.containsKey(site.server())
                    && site.tables(pools).isEmpty()) {
                requireNoSpreadRows(keyspace, shard);
            }
        }
        for (DatabaseAddress former : formerSites(keyspace)) {
            for (String table : former.tables(pools)) {
                String placement = requireNonNull(recorded.get(former)).of(table);
                if (!placement.equals(Placement.NO_ROWS)
                        && former.hasRows(pools, table)
                        && !isTakenOver(keyspace, table, placement)) {
                    throw stranded(
                            keyspace, "table %s has rows in %s, which no shard takes over".formatted(table, former));
                }
            }
        }
    }

    private List<String> movedTables(Shard shard) throws SQLException {
        DatabaseAddress site = DatabaseAddress.of(topology, shard);
        Placement before = recorded.get(site);
        Placement after = Placement.of(topology, shard);
        return before == null || before.equals(after)
                ? List.of()
                : Lists.filter(site.tables(pools), table -> !before.of(table).equals(after.of(table)));
    }

    private void requireAllReachable(Keyspace keyspace, String table) {
        for (DatabaseAddress site : topologies()
                .flatMap(known -> DatabaseAddress.of(known, keyspace.name()).stream())
                .toList()) {
            String reason = unreachable.get(site.server());
            if (reason != null) {
                throw ErrorCode.ROWS_STRANDED.error(
                        keyspace,
                        "table %s is placed differently, and %s can't be asked for rows: %s"
                                .formatted(table, site, reason));
            }
        }
    }

    /** A shard with no tables is new. If its peers have rows, the rows of its range were left somewhere else. */
    private void requireNoSpreadRows(Keyspace keyspace, Shard blank) throws SQLException {
        for (DatabaseAddress peer : DatabaseAddress.of(topology, keyspace.name())) {
            List<String> tables = spreadTablesWithRows(peer);
            if (!tables.isEmpty()) {
                throw stranded(
                        keyspace,
                        "table %s has rows in %s, but shard %s has no tables in %s"
                                .formatted(tables.getFirst(), peer, blank, DatabaseAddress.of(topology, blank)));
            }
        }
    }

    /** Databases with a stored placement that used to belong to the keyspace, and are not in the new topology. */
    private List<DatabaseAddress> formerSites(Keyspace keyspace) {
        List<DatabaseAddress> present = DatabaseAddress.of(topology, keyspace.name());
        List<DatabaseAddress> previous = inForce == null ? List.of() : DatabaseAddress.of(inForce, keyspace.name());
        List<List<String>> known = present.stream()
                .flatMap(site -> Stream.ofNullable(recorded.get(site)))
                .map(Placement::databases)
                .toList();
        List<String> names = Lists.map(present, DatabaseAddress::database);
        return recorded.entrySet().stream()
                .filter(entry -> !present.contains(entry.getKey()))
                .filter(entry -> previous.contains(entry.getKey())
                        || (!names.contains(entry.getKey().database())
                                && known.contains(entry.getValue().databases())))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Whether a shard takes the rows over: a promoted replica has the stored placement, and a restored dump has rows. */
    private boolean isTakenOver(Keyspace keyspace, String table, String placement) throws SQLException {
        for (Shard shard : keyspace.shards()) {
            DatabaseAddress site = DatabaseAddress.of(topology, shard);
            if (Placement.of(topology, shard).of(table).equals(placement)
                    && site.tables(pools).contains(table)
                    && (recorded.containsKey(site) || site.hasRows(pools, table))) {
                return true;
            }
        }
        return false;
    }

    private Stream<Topology> topologies() {
        return Stream.concat(Stream.of(topology), Stream.ofNullable(inForce));
    }

    private static SqlError stranded(Keyspace keyspace, String what) {
        return ErrorCode.ROWS_STRANDED.error(keyspace, what + ". " + ADVICE);
    }
}
