package io.shardgate.proxy.cluster.schema;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Set;

/** Asks MySQL whether a function or view writes, by preparing a use of it in a READ ONLY transaction. Nothing runs. */
public final class ReadOnlyCheck {
    /** Unknown function or table, wrong argument count, or invalid view. The client's statement will report these. */
    private static final Set<Integer> HARMLESS = Set.of(1305, 1630, 1318, 1146, 1356);

    private ReadOnlyCheck() {}

    /** Calls a function without arguments: MySQL opens all the tables that it may use before it counts them. */
    public static boolean writes(AccessedTables.Routine routine, Shard shard, Topology topology, ControlPools pools) {
        Topology.Location location = topology.location(shard);
        String database = SqlTemplate.quote(location.database()) + ".";
        String use = switch (routine) {
            case AccessedTables.Routine.Function(String name) -> "SELECT " + database + SqlTemplate.quote(name) + "()";
            case AccessedTables.Routine.View(TableName view) ->
                "SELECT * FROM " + database + SqlTemplate.quote(view.name());
        };
        try (Connection connection = pools.connect(location.primary())) {
            // The pool resets the read-only flag when the connection is returned.
            connection.setReadOnly(true);
            return isRefusedAsWrite(connection, use);
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    private static boolean isRefusedAsWrite(Connection connection, String sql) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement("PREPARE probe FROM ?")) {
            statement.setString(1, sql);
            statement.execute();
            return false;
        } catch (SQLException e) {
            if (HARMLESS.contains(e.getErrorCode())) {
                return false;
            }
            if (e.getErrorCode() != ErrorCode.READ_ONLY_TRANSACTION.number()) {
                throw e;
            }
            return true;
        }
    }
}
