package io.shardgate.proxy.cluster.sidecar;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.ROW_ARRIVALS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.routing.sql.splice.Literals;
import java.util.Collection;

/**
 * Counts, on each shard, the transactions that have brought rows of a table from other shards. A transaction raises
 * the count just before it commits, so the count is locked while the rows may be gone from their old shard and not yet
 * visible here.
 */
public final class RowArrivals {
    /** A count is the sum of several rows, so that commits seldom wait for each other. */
    private static final int SLOTS = 32;

    /** They run under the client's settings, which must not fail them. */
    private static final String SELECT = "SELECT /*+ SET_VAR(sql_big_selects = ON) SET_VAR(max_execution_time = 0) */ ";

    private static final String VARIABLE = "@_shardgate_arrivals";

    private final String rows;

    /** {@code shard} is the shard's {@link ShardKeys key}. */
    public RowArrivals(long shard, Collection<String> tables) {
        rows = "FROM %s WHERE shard = %d AND table_name IN (%s)"
                .formatted(
                        ROW_ARRIVALS,
                        shard,
                        tables.stream().map(RowArrivals::literal).collect(joining(",")));
    }

    public static String raise(long shard, String table, long connection) {
        return "INSERT INTO %s VALUES (%d, %s, %d, 1) ON DUPLICATE KEY UPDATE arrivals = arrivals + 1"
                .formatted(ROW_ARRIVALS, shard, literal(table), connection % SLOTS);
    }

    /** Returns no rows, so it can travel ahead of a statement. */
    public String remember() {
        return SELECT + "SUM(arrivals) %s LIMIT 1 INTO %s".formatted(rows, VARIABLE);
    }

    /**
     * Returns a row if the count differs from the remembered one, and fails with 3572 if it is being raised. READ
     * COMMITTED keeps no lock on rows that the condition rejects.
     */
    public String compare() {
        return SELECT
                + "1 FROM DUAL WHERE IF((SELECT %s NOWAIT) = 0, NOT ((SELECT SUM(arrivals) %s) <=> %s), TRUE) LIMIT 1"
                        .formatted(lockingCount(), rows, VARIABLE);
    }

    /** Waits for those who are raising the count. */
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
