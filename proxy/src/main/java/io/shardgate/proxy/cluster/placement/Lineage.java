package io.shardgate.proxy.cluster.placement;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.REPLICAS;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * Tells a promoted replica from a restored dump, whose tables are the same. A primary notes the servers that replicate
 * from it, and replication carries that note to them.
 */
final class Lineage {
    private static final Set<Integer> DENIED = Set.of(1044, 1142);
    /** A replica tells its uuid in a user variable of the connection that reads the binary log. */
    private static final String ATTACHED = """
            SELECT CONVERT(v.VARIABLE_VALUE USING ascii)
            FROM performance_schema.threads t STRAIGHT_JOIN performance_schema.user_variables_by_thread v ON v.THREAD_ID = t.THREAD_ID
            WHERE t.PROCESSLIST_COMMAND LIKE 'Binlog Dump%' AND v.VARIABLE_NAME IN ('replica_uuid', 'slave_uuid')
            UNION
            SELECT CONVERT(MEMBER_ID USING ascii) FROM performance_schema.replication_group_members
            WHERE MEMBER_STATE = 'ONLINE' AND MEMBER_ID <> @@server_uuid""";

    private static final String SOURCES = "SELECT SOURCE_UUID FROM performance_schema.replication_connection_status";
    /** A dump sets gtid_purged, so only these were applied one by one. */
    private static final String LOGGED = "SELECT GTID_SUBTRACT(@@global.gtid_executed, @@global.gtid_purged)";

    private Lineage() {}

    /** The uuids of the servers that replicate from this one now, as far as the account may see. */
    static List<String> attachedReplicas(Connection connection) throws SQLException {
        return ifAllowed(connection, ATTACHED);
    }

    static void note(Connection source, String replica) throws SQLException {
        REPLICAS.write(source, "INSERT IGNORE INTO " + REPLICAS + " VALUES (@@server_uuid, ?)", List.of(replica));
    }

    static boolean hasReplicatedFrom(Connection connection, String source) throws SQLException {
        String noted =
                "SELECT source_uuid FROM " + REPLICAS + " WHERE replica_uuid = CONVERT(@@server_uuid USING ascii)";
        return REPLICAS.read(connection, noted, List.of(), row -> row.getString(1))
                        .contains(source)
                || ifAllowed(connection, SOURCES).contains(source);
    }

    /** True of a replica, but also of a copy of the source's files. */
    static boolean hasLoggedGtidsOf(Connection connection, String source) throws SQLException {
        return Jdbc.firstColumn(connection, LOGGED).getFirst().contains(source);
    }

    private static List<String> ifAllowed(Connection connection, String sql) throws SQLException {
        try {
            return Jdbc.firstColumn(connection, sql);
        } catch (SQLException e) {
            if (DENIED.contains(e.getErrorCode())) {
                return List.of();
            }
            throw e;
        }
    }
}
