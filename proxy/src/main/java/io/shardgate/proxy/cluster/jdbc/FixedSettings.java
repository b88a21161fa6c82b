package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Server;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Server settings that affect results and that no session can override, so all servers must agree on them.
 *
 * @param systemOffsets a winter and a summer time in the {@code SYSTEM} zone; zone names can't be compared
 */
public record FixedSettings(
        Address server, int lowerCaseTableNames, boolean usesSystemZone, String systemZone, String systemOffsets) {
    public static FixedSettings read(Server server, Connection connection) throws SQLException {
        String sql = """
                SELECT @@lower_case_table_names, @@global.time_zone = 'SYSTEM', @@system_time_zone,
                       CONCAT(CONVERT_TZ('2025-01-15 12:00', '+00:00', 'SYSTEM'), CONVERT_TZ('2025-07-15 12:00', '+00:00', 'SYSTEM'))""";
        return Jdbc.firstRow(
                connection,
                sql,
                row -> new FixedSettings(
                        server.address(), row.getInt(1), row.getBoolean(2), row.getString(3), row.getString(4)));
    }

    /** {@code model} is the server whose global settings all connections are given. */
    public Optional<String> conflictWith(FixedSettings model) {
        if (lowerCaseTableNames != model.lowerCaseTableNames) {
            return Optional.of(
                    "lower_case_table_names is %d on %s and %d on %s. Use servers that were initialized alike"
                            .formatted(lowerCaseTableNames, server, model.lowerCaseTableNames, model.server));
        }
        return model.usesSystemZone && !systemOffsets.equals(model.systemOffsets)
                ? Optional.of(
                        "time_zone SYSTEM is %s on %s and %s on %s. Run on each: SET PERSIST time_zone = '+00:00', or name another zone"
                                .formatted(systemZone, server, model.systemZone, model.server))
                : Optional.empty();
    }
}
