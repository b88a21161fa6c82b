package io.shardgate.proxy.cluster.sidecar;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.HEARTBEATS;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * Measures replication lag by a timestamp that proxies write on a primary and read on its replicas. Unlike
 * Seconds_Behind_Source, it also detects a replica that receives nothing, or that replicates from the wrong source.
 */
public final class Heartbeats {
    private Heartbeats() {}

    public static void beat(Connection primary, String database) throws SQLException {
        HEARTBEATS.write(primary, "REPLACE INTO " + HEARTBEATS + " VALUES (?, UTC_TIMESTAMP(6))", List.of(database));
    }

    /** Empty until the first heartbeat has reached the replica. */
    public static Optional<Duration> age(Connection replica, String database) throws SQLException {
        String sql = "SELECT GREATEST(0, TIMESTAMPDIFF(MICROSECOND, beat, UTC_TIMESTAMP(6))) FROM " + HEARTBEATS
                + " WHERE shard_database = ?";
        return HEARTBEATS
                .read(replica, sql, List.of(database), row -> Duration.of(row.getLong(1), ChronoUnit.MICROS))
                .stream()
                .findFirst();
    }
}
