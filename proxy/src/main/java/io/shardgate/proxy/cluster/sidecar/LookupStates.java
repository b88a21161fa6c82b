package io.shardgate.proxy.cluster.sidecar;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.LOOKUP_STATES;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Records which lookup vindexes are complete, and the backfill progress of the others. A record is ignored once the
 * vindex's definition has changed.
 */
public final class LookupStates {
    /** How long a proxy may rely on a state that it has read. */
    private static final Duration LEASE = Duration.ofSeconds(1);

    private static final String ROW = " WHERE shard_database = ? AND vindex = ?";

    private final Topology topology;
    private final ControlPools pools;
    private final Map<List<String>, Seen> seen = new ConcurrentHashMap<>();

    /** {@code progress} is the position at which an unfinished backfill resumes; empty for the start. */
    public record State(boolean complete, String progress) {
        public static final State NEW = new State(false, "");
        public static final State COMPLETE = new State(true, "");
    }

    private record Seen(long readAt, OptionalLong completeSince) {}

    public LookupStates(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
    }

    /** The {@link System#nanoTime} since which this proxy has known the lookup to be complete; empty if it isn't. */
    public OptionalLong completeSince(Keyspace keyspace, LookupVindex lookup) {
        List<String> key = List.of(keyspace.name(), lookup.name());
        long now = System.nanoTime();
        Seen last = seen.get(key);
        if (last != null && now - last.readAt() < LEASE.toNanos()) {
            return last.completeSince();
        }
        OptionalLong since = OptionalLong.empty();
        if (read(keyspace, lookup).complete()) {
            since = last != null && last.completeSince().isPresent()
                    ? last.completeSince()
                    : OptionalLong.of(System.nanoTime());
        }
        seen.put(key, new Seen(now, since));
        return since;
    }

    public State read(Keyspace keyspace, LookupVindex lookup) {
        return onHome(
                keyspace,
                (connection, database) -> LOOKUP_STATES
                        .read(
                                connection,
                                "SELECT complete, progress FROM " + LOOKUP_STATES + ROW + " AND definition = ?",
                                List.of(database, lookup.name(), definition(keyspace, lookup)),
                                row -> new State(row.getBoolean(1), row.getString(2)))
                        .stream()
                        .findFirst()
                        .orElse(State.NEW));
    }

    public void write(Keyspace keyspace, LookupVindex lookup, State state) {
        onHome(
                keyspace,
                (connection, database) -> LOOKUP_STATES.write(
                        connection,
                        "REPLACE INTO " + LOOKUP_STATES + " VALUES (?, ?, ?, " + state.complete() + ", ?)",
                        List.of(database, lookup.name(), definition(keyspace, lookup), state.progress())));
        seen.remove(List.of(keyspace.name(), lookup.name()));
        completeSince(keyspace, lookup);
    }

    /** Marks the lookup as incomplete, and returns once no proxy routes by it. */
    public void distrust(Keyspace keyspace, LookupVindex lookup) {
        boolean wasComplete = read(keyspace, lookup).complete();
        write(keyspace, lookup, State.NEW);
        if (wasComplete) {
            Pause.of(LEASE);
        }
    }

    /**
     * Deletes the records of lookups that this proxy's vschema lacks or defines differently, as its writes will leave
     * them stale.
     */
    public void forgetUnmaintained(Keyspace keyspace) {
        Topology.Location home = topology.location(keyspace.shards().getFirst());
        try (Connection connection = pools.connect(home.primary())) {
            String sql = "SELECT vindex, definition FROM " + LOOKUP_STATES + " WHERE shard_database = ?";
            for (Map.Entry<String, String> stored : LOOKUP_STATES.read(
                    connection, sql, List.of(home.database()), row -> Map.entry(row.getString(1), row.getString(2)))) {
                if (!(keyspace.vindexes().get(stored.getKey()) instanceof LookupVindex lookup
                        && definition(keyspace, lookup).equals(stored.getValue()))) {
                    Jdbc.update(
                            connection,
                            "DELETE FROM " + LOOKUP_STATES + ROW,
                            List.of(home.database(), stored.getKey()));
                }
            }
        } catch (SQLException e) {
            throw Jdbc.failure(keyspace.shards().getFirst(), e);
        }
    }

    /** Describes every setting that determines which rows the lookup table must hold. */
    private static String definition(Keyspace keyspace, LookupVindex lookup) {
        String users = keyspace.tablesUsing(lookup).stream()
                .map(table -> table.name().name() + table.use(lookup).columns())
                .collect(Collectors.joining(" "));
        return "%s %s%s to %s, owner %s, ignore_nulls %s, on %s"
                .formatted(
                        lookup.type(),
                        lookup.table(),
                        lookup.from(),
                        lookup.to(),
                        lookup.owner(),
                        lookup.has(LookupVindex.Flag.IGNORE_NULLS),
                        users);
    }

    private interface Work<T> {
        T run(Connection connection, String database) throws SQLException;
    }

    private <T> T onHome(Keyspace keyspace, Work<T> work) {
        Shard shard = keyspace.shards().getFirst();
        Topology.Location home = topology.location(shard);
        try (Connection connection = pools.connect(home.primary())) {
            return work.run(connection, home.database());
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }
}
