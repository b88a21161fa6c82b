package io.shardgate.proxy.cluster.sidecar;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.ROW_ARRIVALS;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.support.Lists;
import java.util.Collection;

/**
 * Lets a statement detect that rows moved between shards while it ran. Each shard counts, for each table, the
 * transactions that have moved rows in. A transaction increments the count just before it commits, so the count is
 * locked while the rows may be gone from the old shard and not yet visible on the new one.
 */
public final class RowArrivals {
    /** A count is the sum of several rows, so that commits seldom wait for each other. */
    private static final int SLOTS = 32;

    /** These queries run in the client's session, so the hints lift limits that could fail them. */
    public static final String SELECT = "SELECT /*+ SET_VAR(sql_big_selects = ON) SET_VAR(max_execution_time = 0) */ ";

    private static final String VARIABLE = "@_shardgate_arrivals";

    private final String rows;

    /** {@code shard} is the shard's {@link ShardKeys key}. */
    public RowArrivals(long shard, Collection<String> tables) {
        rows = "FROM %s WHERE shard = %d AND table_name IN (%s)"
                .formatted(ROW_ARRIVALS, shard, Lists.join(",", tables, RowArrivals::literal));
    }

    public static String raise(long shard, String table, long connection) {
        return "INSERT INTO %s VALUES (%d, %s, %d, 1) ON DUPLICATE KEY UPDATE arrivals = arrivals + 1"
                .formatted(ROW_ARRIVALS, shard, literal(table), connection % SLOTS);
    }

    /** SQL that saves the count in a user variable. It returns no rows, so it can be pipelined ahead of a statement. */
    public String remember() {
        return SELECT + "SUM(arrivals) %s LIMIT 1 INTO %s".formatted(rows, VARIABLE);
    }

    /**
     * SQL that returns a row if the count differs from the saved value, and fails with error 3572 during an increment.
     * It leaves no locks, as READ COMMITTED releases those on rows that the condition rejects.
     */
    public String compare() {
        return SELECT
                + "1 FROM DUAL WHERE IF((SELECT %s NOWAIT) = 0, NOT ((SELECT SUM(arrivals) %s) <=> %s), TRUE) LIMIT 1"
                        .formatted(lockingCount(), rows, VARIABLE);
    }

    /** SQL that waits until the transactions that are incrementing the count have ended. */
    public String passOver() {
        return SELECT + lockingCount();
    }

    private String lockingCount() {
        return "COUNT(*) %s AND arrivals < 0 LIMIT 1 FOR SHARE".formatted(rows);
    }

    private static String literal(String table) {
        return Literals.hex(table.getBytes(UTF_8));
    }
}
