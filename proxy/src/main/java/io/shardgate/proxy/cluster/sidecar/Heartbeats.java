package io.shardgate.proxy.cluster.sidecar;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.MysqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * A time that each proxy writes on a primary and reads on its replicas. Unlike Seconds_Behind_Source it also ages while
 * a replica receives nothing, and it never arrives on a server that replicates some other one.
 */
public final class Heartbeats {
    private static final String TABLE = Topology.OWN_DATABASE + ".heartbeats";

    private Heartbeats() {}

    public static void beat(Connection primary, String database) throws SQLException {
        try {
            write(primary, database);
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.NO_SUCH_TABLE) {
                throw e;
            }
            Jdbc.execute(
                    primary,
                    "CREATE TABLE IF NOT EXISTS " + TABLE
                            + " (shard_database VARBINARY(256) PRIMARY KEY, beat DATETIME(6) NOT NULL) ENGINE = InnoDB");
            write(primary, database);
        }
    }

    /** Empty until the first has arrived. */
    public static Optional<Duration> age(Connection replica, String database) throws SQLException {
        String sql = "SELECT GREATEST(0, TIMESTAMPDIFF(MICROSECOND, beat, UTC_TIMESTAMP(6))) FROM " + TABLE
                + " WHERE shard_database = ?";
        try {
            return Jdbc.query(replica, sql, List.of(database), row -> Duration.of(row.getLong(1), ChronoUnit.MICROS))
                    .stream()
                    .findFirst();
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.NO_SUCH_TABLE && e.getErrorCode() != MysqlErrors.NO_SUCH_DATABASE) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private static void write(Connection primary, String database) throws SQLException {
        Jdbc.update(primary, "REPLACE INTO " + TABLE + " VALUES (?, UTC_TIMESTAMP(6))", List.of(database));
    }
}
