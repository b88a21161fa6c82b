package io.shardgate.proxy.cluster.xa;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.sidecar.RowArrivals;
import io.shardgate.proxy.cluster.sidecar.SidecarSchema;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.support.Lists;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lets the shards' own data say whether two snapshots agree. Each shard keeps a tally for each other shard. A two-phase
 * commit XORs a random number into both tallies of each pair of its shards, inside its own branches. So two snapshots
 * agree on every such commit if their tallies for each other are equal.
 *
 * <p>A prepared branch keeps its row locks, so a tally is the XOR of many rows: one for each proxy and slot, where each
 * commit under way has a slot of its own. There are tallies for each table, and for all tables together.
 */
public final class Tallies {
    private static final long ALL_TABLES = 0;
    private static final long UNKNOWN_TABLES = 1;

    /** The proxy id of the rows into which departed proxies' tallies are merged. */
    private static final long NO_PROXY = 0;

    /** A commit that writes more tables is tallied under UNKNOWN_TABLES, which bounds its tally rows. */
    private static final int MOST_TABLES = 8;

    private static final String ADD = "INSERT INTO " + SidecarSchema.TALLIES
            + " VALUES %s AS added ON DUPLICATE KEY UPDATE tally = tallies.tally ^ added.tally";

    private Tallies() {}

    /** One commit's random number for each table. Readers XOR tables' tallies, so equal numbers would cancel out. */
    public record Mark(long proxy, List<Long> shards, Map<Long, Long> numbers) {
        /** Shards are named by their {@link ShardKeys keys}. */
        public static Mark draw(long proxy, List<Long> shards, TableSet written) {
            Stream<Long> tables = written.all() || written.names().size() > MOST_TABLES
                    ? Stream.of(UNKNOWN_TABLES)
                    : written.names().stream().map(ShardKeys::of);
            return new Mark(
                    proxy,
                    shards,
                    Stream.concat(Stream.of(ALL_TABLES), tables)
                            .collect(Collectors.toMap(
                                    table -> table,
                                    table -> ThreadLocalRandom.current().nextLong())));
        }

        /** The INSERT that updates one shard's tallies. It waits up to 1 s for each listed proxy's commit pause. */
        public String add(long shard, int slot, Collection<Long> pausing) {
            StringJoiner rows = new StringJoiner(",");
            // The waits are part of the first value, so that no time passes between them and the row locks.
            String waits = Lists.join(
                    "",
                    pausing,
                    other -> "IF(IS_FREE_LOCK(%s), 0, 0 & (GET_LOCK(%<s, 1) + IFNULL(RELEASE_LOCK(%<s), 0))) ^ "
                            .formatted(pauseLock(other)));
            for (long peer : shards) {
                if (peer != shard) {
                    numbers.forEach((table, number) ->
                            rows.add("(" + shard + "," + table + "," + peer + "," + proxy + "," + slot + ","
                                    + (rows.length() == 0 ? waits : "") + Long.toUnsignedString(number) + ")"));
                }
            }
            return ADD.formatted(rows);
        }
    }

    /** A query for a shard's tallies of these tables, as rows of peer and tally. It also opens the snapshot. */
    public static String select(long shard, TableSet tables) {
        Stream<Long> keys = tables.all()
                ? Stream.of(ALL_TABLES)
                : Stream.concat(
                        Stream.of(UNKNOWN_TABLES), tables.names().stream().map(ShardKeys::of));
        return RowArrivals.SELECT + "CAST(peer AS BINARY), CAST(BIT_XOR(tally) AS BINARY) FROM " + SidecarSchema.TALLIES
                + " WHERE shard = " + shard + " AND table_key IN (" + listed(keys.toList())
                + ") GROUP BY peer LIMIT 1000000";
    }

    /** Makes other proxies' two-phase commits wait before they begin, if their commit point is on this server. */
    public static void pause(Connection connection, long proxy) throws SQLException {
        Jdbc.execute(connection, "DO GET_LOCK(" + pauseLock(proxy) + ", 1)");
    }

    public static void resume(Connection connection, long proxy) throws SQLException {
        Jdbc.execute(connection, "DO RELEASE_LOCK(" + pauseLock(proxy) + ")");
    }

    /** Whether one of these proxies has a commit under way between one of {@code shards} and one of {@code peers}. */
    public static boolean areBeingWritten(
            Connection connection, Collection<Long> shards, Collection<Long> peers, Collection<Long> proxies)
            throws SQLException {
        try {
            Jdbc.execute(connection, """
                    SELECT COUNT(*) FROM %s FORCE INDEX (PRIMARY)
                    WHERE shard IN (%s) AND table_key = %d AND peer IN (%s) AND proxy IN (%s) FOR SHARE NOWAIT""".formatted(
                            SidecarSchema.TALLIES, listed(shards), ALL_TABLES, listed(peers), listed(proxies)));
            return false;
        } catch (SQLException e) {
            if (e.getErrorCode() == MysqlErrors.LOCK_NOT_FREE) {
                return true;
            }
            throw e;
        }
    }

    /** Folds the rows of proxies that have left into one row for each tally. No tally changes, so any time is safe. */
    public static void fold(Connection connection, Collection<Long> shards, Collection<Long> members)
            throws SQLException {
        String mine = "FROM " + SidecarSchema.TALLIES + " WHERE shard IN (" + listed(shards) + ")";
        String departed =
                "SELECT DISTINCT proxy %s AND proxy NOT IN (%d,%s)".formatted(mine, NO_PROXY, listed(members));
        for (String proxy : Jdbc.firstColumn(connection, departed)) {
            // Rows are named by their whole keys, as a scan would lock those that running commits need.
            String keyed = "SELECT CONCAT('(', CONCAT_WS(',', shard, table_key, peer, proxy, slot), ')') ";
            List<String> keys = Jdbc.firstColumn(connection, keyed + mine + " AND proxy = " + proxy + " LIMIT 5000");
            if (!keys.isEmpty()) {
                foldRows(
                        connection, " WHERE (shard, table_key, peer, proxy, slot) IN (" + String.join(",", keys) + ")");
            }
        }
    }

    private static void foldRows(Connection connection, String condition) throws SQLException {
        String rows = " FROM " + SidecarSchema.TALLIES + " FORCE INDEX (PRIMARY)" + condition;
        connection.setAutoCommit(false);
        List<String> folded = Jdbc.firstColumn(
                connection,
                "SELECT CONCAT('(', CONCAT_WS(',', shard, table_key, peer, %d, 0, tally), ')')%s FOR UPDATE NOWAIT"
                        .formatted(NO_PROXY, rows));
        if (!folded.isEmpty()) {
            Jdbc.execute(connection, ADD.formatted(String.join(",", folded)));
            Jdbc.execute(connection, "DELETE " + SidecarSchema.TALLIES + rows);
        }
        connection.commit();
        connection.setAutoCommit(true);
    }

    /**
     * Locks a shard's tallies for one peer until the connection's transaction ends, and returns them by table key. Fails
     * if a commit between the two is under way there.
     */
    public static Map<Long, Long> lock(Connection connection, long shard, long peer) throws SQLException {
        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        connection.setAutoCommit(false);
        String rows = "SELECT table_key, tally FROM %s WHERE shard = %d AND peer = %d FOR UPDATE NOWAIT"
                .formatted(SidecarSchema.TALLIES, shard, peer);
        return Jdbc.query(connection, rows, row -> Map.entry(row.getLong(1), Long.parseUnsignedLong(row.getString(2))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (some, other) -> some ^ other));
    }

    /** XORs differences, by table key, into a shard's {@linkplain #lock locked} tallies for one peer, and commits. */
    public static void correct(Connection connection, long shard, long peer, Map<Long, Long> differences)
            throws SQLException {
        StringJoiner rows = new StringJoiner(",");
        differences.forEach((table, difference) -> rows.add(
                "(%d,%d,%d,%d,0,%s)".formatted(shard, table, peer, NO_PROXY, Long.toUnsignedString(difference))));
        Jdbc.execute(connection, ADD.formatted(rows));
        connection.commit();
    }

    private static String pauseLock(long proxy) {
        return "_binary'_shardgate.pause." + Long.toHexString(proxy) + "'";
    }

    private static String listed(Collection<Long> numbers) {
        return Lists.join(",", numbers, String::valueOf);
    }
}
