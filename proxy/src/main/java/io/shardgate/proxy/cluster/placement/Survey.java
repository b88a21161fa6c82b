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
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the servers had recorded at one moment, and whether a topology would strand rows placed by those records. */
final class Survey {
    private static final String ADVICE = "Move the rows first, and then run `shardgate adopt --config FILE`";

    private final Topology topology;
    private final @Nullable Topology running;
    private final Map<DatabaseAddress, Placement> recorded = new ConcurrentHashMap<>();
    private final Map<Server, String> unreachable = new ConcurrentHashMap<>();

    private final Map<DatabaseAddress, Roster> rosters = new ConcurrentHashMap<>();
    private final Map<Server, Instance> instances = new ConcurrentHashMap<>();
    private final Map<Server, String> runs = new ConcurrentHashMap<>();
    private final Map<Server, List<Finding>> unmet = new ConcurrentHashMap<>();
    private final Map<Server, FixedSettings> settings = new ConcurrentHashMap<>();
    private final List<String> conflicts = new ArrayList<>();
    private final Config config;

    /** @param running the topology that this one is to replace, whose servers may hold rows too */
    Survey(Config config, @Nullable Topology running, ControlPools pools) {
        this.config = config;
        this.topology = config.topology();
        this.running = running;
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Stream.concat(Stream.of(topology), Stream.ofNullable(running))
                    .flatMap(known -> known.primaries().stream())
                    .distinct()
                    .forEach(server -> threads.execute(() -> read(server, pools)));
        }
        compareFixedSettings();
    }

    /** What the servers that answered lack. One that lacks something essential counts as unreachable too. */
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
    Map<Server, Instance> instances() {
        return Collections.unmodifiableMap(instances);
    }

    /** Of the servers that answered: see {@link ServerThreads#runOf}. */
    Map<Server, String> runs() {
        return Collections.unmodifiableMap(runs);
    }

    /** Another shard that reaches the same database by another address. */
    Optional<Shard> twinOf(Shard shard) {
        DatabaseAddress site = DatabaseAddress.of(topology, shard);
        Instance instance = instances.get(site.server());
        return topology.locations().keySet().stream()
                .filter(other -> !other.equals(shard)
                        && topology.location(other).database().equals(site.database()))
                .filter(other -> instance != null
                        && instance.equals(
                                instances.get(topology.location(other).primary())))
                .findFirst();
    }

    /** As stored. One without a {@linkplain #recorded placement} is left from a database that is gone. */
    Map<DatabaseAddress, Roster> rosters() {
        return Collections.unmodifiableMap(rosters);
    }

    Roster roster(DatabaseAddress site) {
        return recorded.containsKey(site) ? rosters.getOrDefault(site, Roster.EMPTY) : Roster.EMPTY;
    }

    /** The databases of the topology and of the one that it replaces. */
    Stream<DatabaseAddress> sites() {
        return Stream.concat(Stream.of(topology), Stream.ofNullable(running))
                .flatMap(known -> known.locations().keySet().stream().map(shard -> DatabaseAddress.of(known, shard)))
                .distinct();
    }

    /** Why each of the servers that didn't answer failed. */
    Map<Server, String> unreachable() {
        return Map.copyOf(unreachable);
    }

    /** Throws unless every row that the shards hold now is where the topology will look for it. */
    void requireNoneStranded(ControlPools pools) {
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            try {
                inspect(keyspace, pools);
            } catch (SQLException e) {
                throw ErrorCode.ROWS_STRANDED.error(keyspace, "its tables can't be inspected: " + Jdbc.reason(e));
            }
        }
    }

    @Nullable
    Placement recorded(DatabaseAddress site) {
        return recorded.get(site);
    }

    /** Whether another placement is recorded for a table that exists, so that some proxy may be writing by it. */
    boolean movesTables(ControlPools pools) throws SQLException {
        for (Shard shard : topology.locations().keySet()) {
            if (!movedTables(shard, pools).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private void compareFixedSettings() {
        List<Server> answering =
                topology.primaries().stream().filter(settings::containsKey).toList();
        for (Server server : answering) {
            requireNonNull(settings.get(server))
                    .conflictWith(requireNonNull(settings.get(answering.getFirst())))
                    .ifPresent(conflicts::add);
        }
    }

    /** How the servers differ in what they must agree on. */
    List<String> conflicts() {
        return List.copyOf(conflicts);
    }

    private void read(Server server, ControlPools pools) {
        try (Connection connection = pools.connect(server)) {
            if (topology.primaries().contains(server)) {
                List<Finding> findings = Requirements.unmet(config, server, connection);
                unmet.put(server, findings);
                List<String> errors = findings.stream()
                        .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                        .map(Finding::message)
                        .toList();
                if (!errors.isEmpty()) {
                    unreachable.put(server, String.join("; ", errors));
                    return;
                }
            }
            settings.put(server, FixedSettings.read(server, connection));
            List<String> databases =
                    Jdbc.firstColumn(connection, "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA");
            PlacementTable.read(connection).forEach((database, placement) -> {
                // The record of a database that has been dropped says nothing of its successor.
                if (databases.stream().anyMatch(database::equalsIgnoreCase)) {
                    recorded.put(new DatabaseAddress(server, database), placement);
                }
            });
            // A proxy that is starting writes rosters before placements, so one is never seen without the other.
            RosterTable.read(connection)
                    .forEach((database, roster) -> rosters.put(new DatabaseAddress(server, database), roster));
            Instance instance = Instance.of(connection);
            runs.put(server, ServerThreads.runOf(connection));
            instances.put(server, instance);
        } catch (SQLException e) {
            unreachable.put(server, Jdbc.reason(e));
        }
    }

    private void inspect(Keyspace keyspace, ControlPools pools) throws SQLException {
        for (Shard shard : keyspace.shards()) {
            DatabaseAddress site = DatabaseAddress.of(topology, shard);
            for (String table : movedTables(shard, pools)) {
                if (site.hasRows(pools, table)) {
                    throw stranded(
                            keyspace,
                            "table %s has rows in %s, placed as '%s' and now as '%s'"
                                    .formatted(
                                            table,
                                            site,
                                            requireNonNull(recorded.get(site)).of(table),
                                            Placement.of(topology, shard).of(table)));
                }
                requireAllInSight(keyspace, table);
            }
            if (!recorded.containsKey(site)
                    && !unreachable.containsKey(site.server())
                    && site.tables(pools).isEmpty()) {
                requireNoSpreadRows(keyspace, shard, pools);
            }
        }
        for (DatabaseAddress former : formerSites(keyspace)) {
            for (String table : former.tables(pools)) {
                String placement = requireNonNull(recorded.get(former)).of(table);
                if (!placement.equals(Placement.NO_ROWS)
                        && former.hasRows(pools, table)
                        && !hasHeir(keyspace, table, placement, pools)) {
                    throw stranded(
                            keyspace, "table %s has rows in %s, which no shard takes over".formatted(table, former));
                }
            }
        }
    }

    private List<String> movedTables(Shard shard, ControlPools pools) throws SQLException {
        DatabaseAddress site = DatabaseAddress.of(topology, shard);
        Placement before = recorded.get(site);
        Placement after = Placement.of(topology, shard);
        return before == null || before.equals(after)
                ? List.of()
                : site.tables(pools).stream()
                        .filter(table -> !before.of(table).equals(after.of(table)))
                        .toList();
    }

    private void requireAllInSight(Keyspace keyspace, String table) {
        Optional<DatabaseAddress> unseen = Stream.concat(sites(topology, keyspace), sites(running, keyspace))
                .filter(site -> unreachable.containsKey(site.server()))
                .findFirst();
        if (unseen.isPresent()) {
            throw ErrorCode.ROWS_STRANDED.error(
                    keyspace,
                    "table %s is placed differently, and %s can't be asked for rows: %s"
                            .formatted(
                                    table,
                                    unseen.get(),
                                    unreachable.get(unseen.get().server())));
        }
    }

    /** A shard without a single table is new, so the rows of its range are wherever it used to be. */
    private void requireNoSpreadRows(Keyspace keyspace, Shard blank, ControlPools pools) throws SQLException {
        for (DatabaseAddress peer :
                sites(topology, keyspace).filter(recorded::containsKey).toList()) {
            for (String table : peer.tables(pools)) {
                if (requireNonNull(recorded.get(peer)).spreads(table) && peer.hasRows(pools, table)) {
                    throw stranded(
                            keyspace,
                            "table %s has rows in %s, but shard %s has no tables in %s"
                                    .formatted(table, peer, blank, DatabaseAddress.of(topology, blank)));
                }
            }
        }
    }

    /** The recorded databases that have been the keyspace's, and no longer are. */
    private List<DatabaseAddress> formerSites(Keyspace keyspace) {
        List<DatabaseAddress> present = sites(topology, keyspace).toList();
        List<DatabaseAddress> previous = sites(running, keyspace).toList();
        List<Placement> known = present.stream()
                .flatMap(site -> Stream.ofNullable(recorded.get(site)))
                .toList();
        return recorded.entrySet().stream()
                .filter(entry -> !present.contains(entry.getKey()))
                .filter(entry -> previous.contains(entry.getKey())
                        || (present.stream()
                                        .noneMatch(site -> site.database()
                                                .equals(entry.getKey().database()))
                                && known.stream()
                                        .anyMatch(peer -> peer.databases()
                                                .equals(entry.getValue().databases()))))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** A promoted replica has the record, and a restored dump has the rows. */
    private boolean hasHeir(Keyspace keyspace, String table, String placement, ControlPools pools) throws SQLException {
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

    private static Stream<DatabaseAddress> sites(@Nullable Topology topology, Keyspace keyspace) {
        return topology == null
                ? Stream.empty()
                : topology.locations().keySet().stream()
                        .filter(shard -> shard.keyspace().equals(keyspace.name()))
                        .map(shard -> DatabaseAddress.of(topology, shard));
    }

    private static SqlError stranded(Keyspace keyspace, String what) {
        return ErrorCode.ROWS_STRANDED.error(keyspace, what + ". " + ADVICE);
    }
}
