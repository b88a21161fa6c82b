package io.shardgate.proxy.cluster.xa;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads one server's lock waits from performance_schema. Not thread-safe. */
public final class LockWaits {
    /** A user variable that ties a helper connection, which has no XA id, to the transaction that it works for. */
    public static final String OWNER_VARIABLE = "_shardgate_transaction";

    private static final String ROW_WAITS = """
            SELECT DISTINCT PROCESSLIST_ID, BLOCKING_ENGINE_TRANSACTION_ID
            FROM performance_schema.data_lock_waits
            JOIN performance_schema.threads ON THREAD_ID = REQUESTING_THREAD_ID
            WHERE PROCESSLIST_ID IS NOT NULL""";
    /** Finds a transaction's connection by its table locks, as MySQL lists an inserted row's lock under the waiter's thread. */
    private static final String HOLDER = """
            SELECT PROCESSLIST_ID FROM performance_schema.data_locks JOIN performance_schema.threads USING (THREAD_ID)
            WHERE ENGINE_TRANSACTION_ID = CAST(? AS UNSIGNED) AND LOCK_TYPE = 'TABLE' AND PROCESSLIST_ID IS NOT NULL LIMIT 1""";

    private static final String METADATA_WAITS = """
            SELECT waiter.PROCESSLIST_ID, holder.PROCESSLIST_ID, wanted.LOCK_TYPE, held.LOCK_TYPE, held.LOCK_STATUS
            FROM performance_schema.metadata_locks wanted
            STRAIGHT_JOIN performance_schema.metadata_locks held ON held.OBJECT_TYPE = wanted.OBJECT_TYPE
              AND held.OBJECT_SCHEMA <=> wanted.OBJECT_SCHEMA AND held.OBJECT_NAME <=> wanted.OBJECT_NAME
              AND held.OWNER_THREAD_ID <> wanted.OWNER_THREAD_ID
            JOIN performance_schema.threads waiter ON waiter.THREAD_ID = wanted.OWNER_THREAD_ID
            JOIN performance_schema.threads holder ON holder.THREAD_ID = held.OWNER_THREAD_ID
            WHERE wanted.LOCK_STATUS = 'PENDING' AND held.LOCK_STATUS IN ('GRANTED', 'PENDING')
              AND wanted.OBJECT_TYPE <> 'USER LEVEL LOCK'
              AND waiter.PROCESSLIST_ID IS NOT NULL AND holder.PROCESSLIST_ID IS NOT NULL""";
    private static final String BRANCHES = """
            SELECT PROCESSLIST_ID, XID_GTRID
            FROM performance_schema.events_transactions_current JOIN performance_schema.threads USING (THREAD_ID)
            WHERE STATE = 'ACTIVE' AND XID_FORMAT_ID =\s""" + BranchId.FORMAT;
    /** Skips idle connections, whose variable may be left from an earlier user. */
    private static final String HELPERS = """
            SELECT PROCESSLIST_ID, VARIABLE_VALUE
            FROM performance_schema.user_variables_by_thread JOIN performance_schema.threads USING (THREAD_ID)
            WHERE PROCESSLIST_COMMAND <> 'Sleep' AND VARIABLE_VALUE IS NOT NULL AND VARIABLE_NAME = '""" + OWNER_VARIABLE + "'";

    private final ControlPools pools;
    private final Server server;
    /** Caches the connection of each blocking InnoDB transaction, because finding it scans all the transaction's locks. */
    private final Map<String, Long> holders = new HashMap<>();

    /** Two connections, by their thread ids. */
    public record Wait(long waiter, long holder) {}

    /** {@code owners} maps branch and helper connections, of any proxy, to their transactions. Commit points aren't in it. */
    public record Sample(List<Wait> waits, Map<Long, TransactionId> owners) {}

    private record Labelled(long connection, String label) {}

    public LockWaits(ControlPools pools, Server server) {
        this.pools = pools;
        this.server = server;
    }

    public Sample sample() throws SQLException {
        try (Connection connection = pools.connect(server)) {
            List<Wait> waits = rowWaits(connection);
            waits.addAll(metadataWaits(connection));
            Map<Long, TransactionId> owners = new HashMap<>();
            for (String sql : List.of(HELPERS, BRANCHES)) {
                labelled(connection, sql)
                        .forEach(row ->
                                TransactionId.parse(row.label()).ifPresent(id -> owners.put(row.connection(), id)));
            }
            return new Sample(waits, owners);
        }
    }

    private List<Wait> rowWaits(Connection connection) throws SQLException {
        List<Labelled> blocked = labelled(connection, ROW_WAITS);
        holders.keySet().retainAll(blocked.stream().map(Labelled::label).collect(Collectors.toSet()));
        List<Wait> waits = new ArrayList<>();
        for (Labelled wait : blocked) {
            if (!holders.containsKey(wait.label())) {
                Jdbc.firstColumn(connection, HOLDER, wait.label())
                        .forEach(holder -> holders.put(wait.label(), Long.valueOf(holder)));
            }
            Long holder = holders.get(wait.label());
            if (holder != null) {
                waits.add(new Wait(wait.connection(), holder));
            }
        }
        return waits;
    }

    private static List<Wait> metadataWaits(Connection connection) throws SQLException {
        return Jdbc.select(connection, METADATA_WAITS, row -> {
            boolean granted = row.getString(5).equals("GRANTED");
            return MetadataLocks.blocks(row.getString(3), row.getString(4), granted)
                    ? Optional.of(new Wait(row.getLong(1), row.getLong(2)))
                    : Optional.empty();
        });
    }

    private static List<Labelled> labelled(Connection connection, String sql) throws SQLException {
        return Jdbc.query(connection, sql, row -> new Labelled(row.getLong(1), row.getString(2)));
    }
}
