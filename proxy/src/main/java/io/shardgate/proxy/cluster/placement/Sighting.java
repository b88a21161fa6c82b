package io.shardgate.proxy.cluster.placement;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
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
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records a topology's databases as the holders of their shards, in the roster of each. */
final class Sighting {
    private static final Logger LOG = LoggerFactory.getLogger(Sighting.class);

    private final Topology topology;
    private final Survey survey;
    private final ControlPools pools;
    private final Map<Holder.Seat, Holder> holders;
    private final Set<Holder.Seat> seats;
    private final Map<Server, String> failures = new ConcurrentHashMap<>();

    private interface Step {
        void run(Shard shard, DatabaseAddress site) throws SQLException;
    }

    Sighting(Topology topology, Survey survey, Map<Holder.Seat, Holder> known, ControlPools pools) {
        this.topology = topology;
        this.survey = survey;
        this.pools = pools;
        seats = topology.locations().keySet().stream().map(Holder.Seat::of).collect(Collectors.toSet());
        holders = new ConcurrentHashMap<>(known);
        holders.keySet().removeIf(this::isAbolished);
        failures.putAll(survey.unreachable());
    }

    /**
     * Each database hears of itself before any other does, so none is ever behind what the others say of it.
     *
     * @param adopting whether to outrank every earlier claim, and every copy that has been made so far
     */
    Sighting record(boolean adopting) {
        onEachShard((shard, site) -> recordOwn(shard, site, adopting));
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            if (keyspace.shards().stream()
                    .allMatch(shard -> survey.recorded(DatabaseAddress.of(topology, shard)) == null)) {
                keyspace.shards()
                        .forEach(shard -> holders.computeIfAbsent(
                                Holder.Seat.of(shard),
                                seat -> Holder.awaited(seat, DatabaseAddress.of(topology, shard))));
            }
        }
        if (holders.size() > 1) {
            onEachShard((shard, site) -> write(shard, site, holders.values(), List.of()));
        }
        return this;
    }

    List<Holder> holders() {
        return List.copyOf(holders.values());
    }

    /** Why each of the servers that have no record of it refused. */
    Map<Server, String> failures() {
        return Map.copyOf(failures);
    }

    private void recordOwn(Shard shard, DatabaseAddress site, boolean adopting) throws SQLException {
        Holder.Seat seat = Holder.Seat.of(shard);
        Instance instance = requireNonNull(survey.instances().get(site.server()));
        Holder last = holders.getOrDefault(seat, Holder.awaited(seat, site));
        // The clock lifts a new tenure above those that only servers out of sight know of.
        long tenure = adopting || !(last.isAwaited() || last.isAt(site.database(), instance))
                ? Math.max(last.tenure() + 1, System.currentTimeMillis())
                : Math.max(last.tenure(), 1);
        long newestTable =
                site.creationTimes(pools).values().stream().max(Long::compare).orElse(0L);
        Holder holder = new Holder(
                seat,
                site.database(),
                instance,
                site.server().address().toString(),
                tenure,
                last.sighting() + 1,
                newestTable);
        Roster stored = survey.rosters().getOrDefault(site, Roster.EMPTY);
        List<Holder.Seat> voided = stored.holders().stream()
                .filter(old -> survey.recorded(site) == null
                        || isAbolished(old.seat())
                        || (old.equals(stored.own()) && !old.seat().equals(seat)))
                .map(Holder::seat)
                .toList();
        write(shard, site, List.of(holder), voided);
        holders.put(seat, holder);
    }

    /** A keyspace that the file lacks may be in another proxy's, so its entries stay. */
    private boolean isAbolished(Holder.Seat seat) {
        return topology.vschema().keyspace(seat.keyspace()).isPresent() && !seats.contains(seat);
    }

    private void write(Shard shard, DatabaseAddress site, Collection<Holder> entries, List<Holder.Seat> voided)
            throws SQLException {
        // One order of rows keeps two proxies from deadlocking.
        List<Holder> ordered = entries.stream()
                .sorted(Comparator.comparing(entry -> entry.seat().toString()))
                .toList();
        try (Connection connection = pools.connect(site.server())) {
            // An account with SUPER could write there, and a replica must not take the shard from its source.
            if (Jdbc.isReadOnly(connection)) {
                throw new SQLException("it is read-only");
            }
            RosterTable.write(connection, site.database(), Holder.Seat.of(shard), ordered, voided);
        }
    }

    private void onEachShard(Step step) {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            topology.primaries().stream()
                    .filter(server -> !failures.containsKey(server))
                    .forEach(server -> threads.execute(() -> onShardsOf(server, step)));
        }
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
