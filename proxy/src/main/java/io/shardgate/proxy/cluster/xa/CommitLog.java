package io.shardgate.proxy.cluster.xa;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.DECISIONS;
import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.KEPT_DECISIONS;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.support.Lists;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The commit log of two-phase commit. Each primary has a row, a decision, for each transaction that committed with its
 * commit point there and may still have prepared branches on other shards.
 */
public record CommitLog(ControlPools pools, PrimaryProof proof) {
    /** Opens the snapshot of the transaction that runs it, and never waits for a lock. */
    public static final String SNAPSHOT_PROBE = "SELECT 1 FROM " + DECISIONS + " WHERE id = '' LIMIT 1";

    /** Makes InnoDB a part of the transaction that runs it, without a snapshot or a row lock. */
    public static final String ENLIST = "DO (SELECT 1 FROM " + DECISIONS + " WHERE FALSE)";

    /** Changes nothing, and fails where the server takes no writes. */
    public static final String WRITE_PROBE = "DELETE FROM " + DECISIONS + " WHERE FALSE LIMIT 1";

    private static final int ROWS_PER_STATEMENT = 1000;
    private static final int MOST_AT_ONCE = 200_000;
    private static final int DAYS_KEPT = 30;

    public enum Outcome {
        COMMIT,
        ROLLBACK,
        /** Undecided: the transaction is still open on the commit point. */
        PREPARE
    }

    /** {@code branches} are the {@link ShardKeys keys} of the shards that prepared. */
    public record Decision(TransactionId id, List<Long> branches) {
        /** Runs inside the transaction on the commit point, so the decision exists exactly if that transaction commits. */
        public String insert() {
            String keys = Lists.join(",", branches, HexFormat.of()::toHexDigits);
            return "INSERT INTO " + DECISIONS + " (id, branches) VALUES (_binary'" + id + "', _binary'" + keys + "')";
        }
    }

    /**
     * Valid only once a branch is prepared. The decision is inserted before any XA PREPARE, so a decision that is
     * neither present nor locked has been rolled back. Throws if the server may not be the primary.
     */
    public Outcome outcome(Server server, TransactionId id) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            if (read(connection, id) == Outcome.PREPARE) {
                return Outcome.PREPARE;
            }
            // Read again after the proof, as a replica may have received the row and been promoted meanwhile.
            proof.require(server, connection);
            return read(connection, id);
        }
    }

    /**
     * Protects a decision from deletion, before recovery commits a branch. Once this write is acknowledged, a
     * semi-synchronous replica has the decision too.
     */
    public void keep(Server server, TransactionId id) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            proof.require(server, connection);
            Jdbc.update(
                    connection,
                    "REPLACE INTO %s VALUES (?, UTC_TIMESTAMP(6) + INTERVAL %d DAY)"
                            .formatted(KEPT_DECISIONS, DAYS_KEPT),
                    List.of(id.toString()));
        }
    }

    /** The oldest decisions that match {@code wanted}, except those protected by {@link #keep}. */
    public List<Decision> committed(Server server, Predicate<Decision> wanted) throws SQLException {
        String page = "SELECT id, branches FROM %s WHERE id > ? AND %s ORDER BY id LIMIT %d"
                .formatted(DECISIONS, isNotKept(), ROWS_PER_STATEMENT);
        List<Decision> found = new ArrayList<>();
        Map<String, List<Long>> sharedLists = new HashMap<>();
        try (Connection connection = pools.connect(server)) {
            for (String after = ""; found.size() < MOST_AT_ONCE; ) {
                List<Map.Entry<String, String>> rows = Jdbc.query(
                        connection, page, List.of(after), row -> Map.entry(row.getString(1), row.getString(2)));
                rows.forEach(row -> TransactionId.parse(row.getKey())
                        .map(id -> new Decision(id, sharedLists.computeIfAbsent(row.getValue(), CommitLog::keys)))
                        .filter(wanted)
                        .ifPresent(found::add));
                if (rows.size() < ROWS_PER_STATEMENT) {
                    break;
                }
                after = rows.getLast().getKey();
            }
        }
        return found;
    }

    /** Skips decisions that {@link #keep} has protected meanwhile. Returns the number deleted. */
    public int delete(Server server, List<TransactionId> ids) throws SQLException {
        int deleted = 0;
        for (int from = 0; from < ids.size(); from += ROWS_PER_STATEMENT) {
            String listed = Lists.join(
                    ",", ids.subList(from, Math.min(ids.size(), from + ROWS_PER_STATEMENT)), id -> "'" + id + "'");
            try (Connection connection = pools.connect(server)) {
                // FORCE INDEX, because a table scan would wait for the locks of commits in progress.
                deleted += Jdbc.update(
                        connection,
                        "DELETE %s FROM %<s FORCE INDEX (PRIMARY) WHERE id IN (%s) AND %s"
                                .formatted(DECISIONS, listed, isNotKept()),
                        List.of());
                Jdbc.execute(connection, "DELETE FROM " + KEPT_DECISIONS + " WHERE kept_until <= UTC_TIMESTAMP()");
            }
        }
        return deleted;
    }

    private static String isNotKept() {
        return "NOT EXISTS (SELECT 1 FROM " + KEPT_DECISIONS + " k WHERE k.id = " + DECISIONS
                + ".id AND k.kept_until > UTC_TIMESTAMP())";
    }

    /** One statement in autocommit leaves no lock behind, even if this proxy freezes. */
    private static Outcome read(Connection connection, TransactionId id) throws SQLException {
        String lookUp = "SELECT 1 FROM " + DECISIONS + " WHERE id = ? FOR SHARE NOWAIT";
        try {
            return Jdbc.firstColumn(connection, lookUp, id.toString()).isEmpty() ? Outcome.ROLLBACK : Outcome.COMMIT;
        } catch (SQLException e) {
            if (e.getErrorCode() == MysqlErrors.LOCK_NOT_FREE) {
                return Outcome.PREPARE;
            }
            throw e;
        }
    }

    private static List<Long> keys(String listed) {
        return Arrays.stream(listed.split(","))
                .map(HexFormat::fromHexDigitsToLong)
                .toList();
    }
}
