package io.shardgate.proxy.control;

import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** One server's table of transactions that have committed there and may still have prepared branches elsewhere. */
public final class Decisions {
    private static final String NAME = "decisions";
    private static final String TABLE = Topology.OWN_DATABASE + "." + NAME;

    /** Opens the snapshot of the transaction that runs it, and never waits for a lock. */
    public static final String SNAPSHOT_PROBE = "SELECT 1 FROM " + TABLE + " WHERE id = '' LIMIT 1";

    /** Changes nothing, and fails where the server takes no writes. */
    public static final String WRITE_PROBE = "DELETE FROM " + TABLE + " WHERE FALSE LIMIT 1";

    private static final int LOCK_NOT_FREE = 3572;
    private static final int ROWS_PER_DELETE = 500;

    private final ControlPools pools;
    private final Server server;

    public enum Outcome {
        COMMIT,
        ROLLBACK,
        /** The first shard's transaction is still open. */
        PREPARE
    }

    /** {@code branches} are the {@link ShardKeys keys} of the shards that prepared. */
    public record Decision(TransactionId id, List<Long> branches) {
        /** For the first shard's own transaction, whose commit makes the row count. */
        public String insert() {
            String keys = branches.stream().map(HexFormat.of()::toHexDigits).collect(Collectors.joining(","));
            return "INSERT INTO " + TABLE + " (id, branches) VALUES (_binary'" + id + "', _binary'" + keys + "')";
        }
    }

    public Decisions(ControlPools pools, Server server) {
        this.pools = pools;
        this.server = server;
    }

    static void createIfMissing(Connection connection) throws SQLException {
        String lookUp = "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";
        if (Jdbc.firstColumn(connection, lookUp, Topology.OWN_DATABASE, NAME).isEmpty()) {
            Jdbc.execute(
                    connection,
                    "CREATE TABLE IF NOT EXISTS " + TABLE
                            + " (id VARBINARY(64) PRIMARY KEY, branches MEDIUMBLOB NOT NULL) ENGINE = InnoDB");
        }
    }

    /**
     * Only valid once a branch is prepared: the row was inserted before that, so if it is neither there nor locked, it
     * never will be. One statement in autocommit leaves no lock behind, even if this proxy freezes.
     */
    public Outcome outcome(TransactionId id) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            String lookUp = "SELECT 1 FROM " + TABLE + " WHERE id = ? FOR SHARE NOWAIT";
            if (!Jdbc.firstColumn(connection, lookUp, id.toString()).isEmpty()) {
                return Outcome.COMMIT;
            }
            if (Jdbc.isReadOnly(connection)) {
                throw new SQLException(
                        server.address() + " is read-only, so it may lack decisions that its source has");
            }
            return Outcome.ROLLBACK;
        } catch (SQLException e) {
            if (e.getErrorCode() == LOCK_NOT_FREE) {
                return Outcome.PREPARE;
            }
            throw e;
        }
    }

    public List<Decision> committed() throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return Jdbc.query(connection, "SELECT id, branches FROM " + TABLE, List.of(), row -> {
                        List<Long> branches = Arrays.stream(row.getString(2).split(","))
                                .map(HexFormat::fromHexDigitsToLong)
                                .toList();
                        return TransactionId.parse(row.getString(1)).map(id -> new Decision(id, branches));
                    })
                    .stream()
                    .flatMap(Optional::stream)
                    .toList();
        }
    }

    public void delete(List<TransactionId> ids) throws SQLException {
        for (int from = 0; from < ids.size(); from += ROWS_PER_DELETE) {
            String listed = ids.subList(from, Math.min(ids.size(), from + ROWS_PER_DELETE)).stream()
                    .map(id -> "'" + id + "'")
                    .collect(Collectors.joining(","));
            try (Connection connection = pools.connect(server)) {
                // A scan would wait for the rows of commits in progress.
                Jdbc.execute(
                        connection,
                        "DELETE %s FROM %<s FORCE INDEX (PRIMARY) WHERE id IN (%s)".formatted(TABLE, listed));
            }
        }
    }
}
