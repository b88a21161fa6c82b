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
import java.util.ArrayList;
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

/** Judges whether each database of a topology is the shard that it is named as. It changes nothing. */
final class Recognition {
    private static final long SAMPLE_ROWS = 1000;

    private final Topology topology;
    private final Survey survey;
    private final ControlPools pools;
    private final Map<Holder.Seat, List<Holder>> claims;

    /** @param remembered what this proxy knew before, perhaps from servers that are gone */
    Recognition(Topology topology, Survey survey, Collection<Holder> remembered, ControlPools pools) {
        this.topology = topology;
        this.survey = survey;
        this.pools = pools;
        claims = Stream.concat(
                        remembered.stream(), survey.sites().flatMap(site -> survey.roster(site).holders().stream()))
                .distinct()
                .collect(Collectors.groupingBy(Holder::seat));
    }

    /** The last word on each shard. */
    Map<Holder.Seat, Holder> holders() {
        return claims.keySet().stream()
                .collect(Collectors.toMap(seat -> seat, seat -> latest(seat).getFirst()));
    }

    /** For the servers that answered, the first of their shards that must not be served. */
    Map<Server, SqlError> refusals() {
        Map<Server, SqlError> refusals = new LinkedHashMap<>();
        for (Shard shard : topology.locations().keySet()) {
            DatabaseAddress site = DatabaseAddress.of(topology, shard);
            Instance instance = survey.instances().get(site.server());
            try {
                if (instance != null && !refusals.containsKey(site.server())) {
                    doubt(shard, site, instance)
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

    /** The claims of the highest tenure, last sighting first. They disagree if two deployments have been mixed. */
    private List<Holder> latest(Holder.Seat seat) {
        List<Holder> all = claims.getOrDefault(seat, List.of());
        long tenure = all.stream().mapToLong(Holder::tenure).max().orElse(0);
        return all.stream()
                .filter(holder -> holder.tenure() == tenure)
                .sorted(Comparator.comparingLong(Holder::sighting)
                        .thenComparingLong(Holder::newestTable)
                        .reversed())
                .toList();
    }

    private Optional<String> doubt(Shard shard, DatabaseAddress site, Instance instance) throws SQLException {
        Optional<Shard> twin = survey.twinOf(shard);
        if (twin.isPresent()) {
            return Optional.of("shard " + twin.get() + " reaches the same database by another address");
        }
        List<Holder> holders = latest(Holder.Seat.of(shard));
        if (holders.isEmpty() || holders.getFirst().isAwaited()) {
            return doubtNewcomer(shard, site, !holders.isEmpty());
        }
        Set<List<String>> judged = new HashSet<>();
        for (Holder holder : holders) {
            if (judged.add(List.of(holder.database(), holder.instance().uuid()))) {
                Optional<String> doubt = holder.isAt(site.database(), instance)
                        ? doubtHolder(shard, site, instance, holder)
                        : doubtSuccessor(shard, site, holder);
                if (doubt.isPresent()) {
                    return doubt;
                }
            }
        }
        return Optional.empty();
    }

    /** No roster has the shard. Earlier releases kept placements alone, and those are judged by the {@link Survey}. */
    private Optional<String> doubtNewcomer(Shard shard, DatabaseAddress site, boolean awaited) throws SQLException {
        if (survey.recorded(site) != null) {
            return Optional.empty();
        }
        for (DatabaseAddress peer : awaited ? List.<DatabaseAddress>of() : sitesOf(shard.keyspace())) {
            if (!spreadTablesWithRows(peer).isEmpty()) {
                return Optional.of("it has never been served, while " + peer + " has been and holds rows");
            }
        }
        return new MisplacedRows(topology, pools)
                .describe(shard, SAMPLE_ROWS).stream().findFirst();
    }

    /** The right database on the right server, unless something has been restored there. */
    private Optional<String> doubtHolder(Shard shard, DatabaseAddress site, Instance instance, Holder holder)
            throws SQLException {
        Holder own = survey.roster(site).own();
        if (own != null && own.sighting() < holder.sighting() && isBehind(site, instance, holder) && mayHaveRows()) {
            return Optional.of("it is an older copy of " + holder);
        }
        if (isRecreatedEmpty(shard, site, holder)) {
            return Optional.of("its tables have been created anew and are empty, unlike those of the other shards");
        }
        return survey.recorded(site) == null
                ? new MisplacedRows(topology, pools)
                        .describe(shard, SAMPLE_ROWS).stream().findFirst()
                : Optional.empty();
    }

    private boolean isBehind(DatabaseAddress site, Instance instance, Holder holder) throws SQLException {
        try (Connection connection = pools.connect(site.server())) {
            // Another proxy may have sighted it between the survey's reads.
            Holder own = RosterTable.read(connection)
                    .getOrDefault(site.database(), Roster.EMPTY)
                    .own();
            // Under weak durability, a server that has crashed is behind itself.
            boolean mayForget = instance.equals(holder.instance())
                    && !Jdbc.firstColumn(connection, "SELECT @@innodb_flush_log_at_trx_commit")
                            .contains("1");
            return own != null && own.sighting() < holder.sighting() && !mayForget;
        }
    }

    /** DDL through a proxy would have created the other shards' tables anew as well. */
    private boolean isRecreatedEmpty(Shard shard, DatabaseAddress site, Holder holder) throws SQLException {
        Map<String, Long> created = site.creationTimes(pools);
        if (holder.newestTable() == 0
                || created.values().stream().anyMatch(time -> time <= holder.newestTable())
                || site.hasRows(pools)) {
            return false;
        }
        for (DatabaseAddress peer : sitesOf(shard.keyspace())) {
            Holder sighted = survey.roster(peer).own();
            for (String table : sighted == null ? List.<String>of() : spreadTablesWithRows(peer)) {
                if (peer.creationTimes(pools).getOrDefault(table, Long.MAX_VALUE)
                        <= requireNonNull(sighted).newestTable()) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Another database than the holder: a promoted replica, or an empty one in place of nothing. */
    private Optional<String> doubtSuccessor(Shard shard, DatabaseAddress site, Holder holder) throws SQLException {
        Holder own = survey.roster(site).own();
        boolean isCopy = own != null
                && own.seat().equals(holder.seat())
                && own.tenure() == holder.tenure()
                && own.isAt(site.database(), holder.instance())
                && site.database().equals(holder.database());
        if (isCopy) {
            try (Connection connection = pools.connect(site.server())) {
                String source = holder.instance().uuid();
                boolean isCurrent = requireNonNull(own).sighting() >= holder.sighting();
                if (Lineage.hasReplicatedFrom(connection, source)
                        || (isCurrent && Lineage.hasLoggedGtidsOf(connection, source))) {
                    return Optional.empty();
                }
            }
        }
        if (!site.hasRows(pools) && leavesNothingBehind(shard, holder)) {
            return Optional.empty();
        }
        return Optional.of("that shard is " + holder + (isCopy ? ", of which this is a copy and not a replica" : ""));
    }

    private boolean leavesNothingBehind(Shard shard, Holder holder) throws SQLException {
        Optional<DatabaseAddress> former = survey.instances().entrySet().stream()
                .filter(server ->
                        server.getValue().uuid().equals(holder.instance().uuid()))
                .map(server -> new DatabaseAddress(server.getKey(), holder.database()))
                .findFirst();
        if (former.isEmpty()) {
            return survey.unreachable().isEmpty() && !mayHaveRows();
        }
        return former.get().tables(pools).isEmpty()
                ? !mayHaveRows(sitesOf(shard.keyspace()))
                : !former.get().hasRows(pools);
    }

    private boolean mayHaveRows() throws SQLException {
        return mayHaveRows(survey.sites().toList());
    }

    private boolean mayHaveRows(List<DatabaseAddress> sites) throws SQLException {
        for (DatabaseAddress site : sites) {
            if (!survey.instances().containsKey(site.server()) || site.hasRows(pools)) {
                return true;
            }
        }
        return false;
    }

    private List<String> spreadTablesWithRows(DatabaseAddress site) throws SQLException {
        Placement placement = survey.recorded(site);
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

    private List<DatabaseAddress> sitesOf(String keyspace) {
        return topology.vschema().keyspace(keyspace).orElseThrow().shards().stream()
                .map(shard -> DatabaseAddress.of(topology, shard))
                .toList();
    }
}
