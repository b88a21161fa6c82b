package io.shardgate.proxy.cluster.lookup;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.KEYSPACE_LOOKUP_STATES;
import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.LOOKUP_STATES;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.home.KeyspaceTable;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.membership.Notices;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.VSchema;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records which lookup vindexes are complete, and the backfill progress of the others. A record is ignored once the
 * vindex's definition has changed.
 */
public final class LookupStates {
    private static final Logger LOG = LoggerFactory.getLogger(LookupStates.class);
    private static final KeyspaceTable.Definition TABLE = new KeyspaceTable.Definition(
            KEYSPACE_LOOKUP_STATES, LOOKUP_STATES, List.of("vindex", "definition", "complete", "progress"));
    private static final String ITEMS = "keyspace_name, vindex, definition, complete, progress";

    private final VSchema vschema;
    private final Notices notices;
    private final KeyspaceTable rows;

    /** One read at a time, so that an older result can't overwrite a newer one. */
    private final ReentrantLock reading = new ReentrantLock();

    /** Statements consult only this map, so they go on while the home is down. */
    private final Map<Name, Long> completeSince = new ConcurrentHashMap<>();

    private volatile boolean hasPolled;

    /** {@code progress} is the position at which an unfinished backfill resumes; empty for the start. */
    public record State(boolean complete, String progress) {
        public static final State NEW = new State(false, "");
        public static final State COMPLETE = new State(true, "");
    }

    private record Name(String keyspace, String vindex) {}

    /** A withdrawn record keeps its row, with an empty definition, so that a late copy of an earlier row can't revive it. */
    private record Stored(Name name, String definition, State state) {
        static Stored of(ResultSet row) throws SQLException {
            return new Stored(
                    new Name(row.getString(1), row.getString(2)),
                    row.getString(3),
                    new State(row.getBoolean(4), row.getString(5)));
        }
    }

    public LookupStates(Home home, Notices notices, Topology topology, ControlPools pools) {
        this.vschema = topology.vschema();
        this.notices = notices;
        this.rows = new KeyspaceTable(TABLE, home, topology, pools);
    }

    /** Never blocks. The {@link System#nanoTime} since which this proxy has known the lookup to be complete, if it is. */
    public OptionalLong completeSince(Keyspace keyspace, LookupVindex lookup) {
        Long since = completeSince.get(new Name(keyspace.name(), lookup.name()));
        return since == null ? OptionalLong.empty() : OptionalLong.of(since);
    }

    public State read(Keyspace keyspace, LookupVindex lookup) {
        Supplier<Optional<Stored>> read = () -> rows.read(keyspace.name(), lookup.name(), ITEMS, Stored::of);
        return read.get()
                .or(() -> {
                    rows.moveEarlierRows(keyspace.name());
                    return read.get();
                })
                .filter(this::isMaintained)
                .map(Stored::state)
                .orElse(State.NEW);
    }

    /** Saves a backfill's state, and tells no proxy. */
    public void write(Keyspace keyspace, LookupVindex lookup, State state) {
        store(new Stored(new Name(keyspace.name(), lookup.name()), definition(keyspace, lookup), state));
    }

    /** Marks the lookup as complete, and returns once every proxy knows. */
    public void trust(Keyspace keyspace, LookupVindex lookup) {
        write(keyspace, lookup, State.COMPLETE);
        announce(keyspace.name());
    }

    /** Has every proxy read the keyspace's records. */
    public void announce(String keyspace) {
        notices.send(Notices.Topic.LOOKUPS, keyspace, Wait.DEFAULT.on(shard -> false));
    }

    /** Marks the lookup as incomplete, and returns once no proxy routes by it. */
    public void distrust(Keyspace keyspace, LookupVindex lookup) {
        write(keyspace, lookup, State.NEW);
        notices.send(Notices.Topic.LOOKUPS, keyspace.name(), Wait.DEFAULT.on(keyspace.shards()::contains));
    }

    /** Forgets what is known of these keyspaces' lookups, which may have been incomplete for a while, and reads it again. */
    public void takeUp(Predicate<String> keyspaces) {
        refresh(keyspaces);
    }

    /**
     * Reads all records, and withdraws those of lookups that this proxy's vschema lacks or defines differently, as its
     * writes will leave them stale.
     *
     * @param answering the keyspaces whose first shard is worth asking for the records of earlier releases
     * @return the keyspaces with withdrawn records
     */
    public Set<String> poll(Predicate<Keyspace> answering) {
        for (Keyspace keyspace : vschema.keyspaces().values()) {
            try {
                if (keyspace.sharded() && answering.test(keyspace)) {
                    rows.moveEarlierRows(keyspace.name());
                }
            } catch (SqlError e) {
                LOG.debug("Cannot move the lookup states of {} to the home yet: {}", keyspace, e.getMessage());
            }
        }
        Set<String> withdrawn = new HashSet<>();
        List<Stored> all = refresh(keyspace -> false);
        for (Stored stored : all) {
            // After the first poll, a keyspace that this vschema lacks may have been added since.
            boolean judged =
                    !hasPolled || vschema.keyspace(stored.name().keyspace()).isPresent();
            if (judged && !stored.definition().isEmpty() && !isMaintained(stored)) {
                store(new Stored(stored.name(), "", State.NEW));
                withdrawn.add(stored.name().keyspace());
            }
        }
        hasPolled = true;
        return withdrawn;
    }

    /** Returns the records, or none if the home is down. */
    private List<Stored> refresh(Predicate<String> forgotten) {
        reading.lock();
        try {
            completeSince.keySet().removeIf(name -> forgotten.test(name.keyspace()));
            List<Stored> all = rows.readAll(ITEMS, Stored::of);
            Set<Name> complete = all.stream()
                    .filter(stored -> stored.state().complete() && isMaintained(stored))
                    .map(Stored::name)
                    .collect(Collectors.toSet());
            completeSince.keySet().retainAll(complete);
            complete.forEach(name -> completeSince.putIfAbsent(name, System.nanoTime()));
            return all;
        } catch (SqlError e) {
            LOG.debug("Cannot read the lookup states: {}", e.getMessage());
            return List.of();
        } finally {
            reading.unlock();
        }
    }

    private void store(Stored stored) {
        Name name = stored.name();
        State state = stored.state();
        List<String> values = List.of(stored.definition(), state.complete() ? "1" : "0", state.progress());
        while (!rows.update(
                name.keyspace(), name.vindex(), "definition = ?, complete = ?, progress = ?", values, "TRUE")) {
            rows.insert(name.keyspace(), TABLE.columns(), List.of(name.vindex(), "", "0", ""));
        }
    }

    private boolean isMaintained(Stored stored) {
        return vschema.keyspace(stored.name().keyspace())
                .filter(keyspace -> keyspace.vindexes().get(stored.name().vindex()) instanceof LookupVindex lookup
                        && definition(keyspace, lookup).equals(stored.definition()))
                .isPresent();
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
}
