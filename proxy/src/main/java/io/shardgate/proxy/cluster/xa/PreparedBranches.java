package io.shardgate.proxy.cluster.xa;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.Census;
import io.shardgate.routing.error.MysqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Lists and finishes the servers' prepared XA branches. */
public final class PreparedBranches {

    /** XA_RBROLLBACK, which MySQL returns when it finishes a detached branch that changed nothing. */
    private static final int ROLLED_BACK = 1402;

    private final ControlPools pools;
    private final PrimaryProof proof;

    public PreparedBranches(ControlPools pools, PrimaryProof proof) {
        this.pools = pools;
        this.proof = proof;
    }

    /**
     * The prepared branches with Shardgate's xid format, of any deployment. XA RECOVER may miss a branch whose
     * connection is just closing; the next listing has it.
     */
    public List<BranchId> list(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return list(connection);
        }
    }

    /**
     * As {@link #list}, with proof that the server is the primary before the listing, so that no branch is missing, and
     * after it, so that a successor also has the commits and rollbacks of the branches that are gone.
     */
    public List<BranchId> listAsPrimary(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            proof.require(server, connection);
            List<BranchId> prepared = list(connection);
            proof.require(server, connection);
            return prepared;
        }
    }

    public InnodbTransactions transactions(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return InnodbTransactions.read(connection);
        }
    }

    /** See {@link Census#run}. Read it before a thread id, so that a later KILL can detect a restart in between. */
    public String run(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return new ServerThreads(connection).census().run();
        }
    }

    /** The thread ids of the server's connections, except those already killed. */
    public Set<Long> connections(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return Jdbc.query(
                            connection,
                            "SHOW PROCESSLIST",
                            row -> Map.entry(row.getLong("Id"), row.getString("Command")))
                    .stream()
                    .filter(listed -> !listed.getValue().equals("Killed"))
                    .map(Map.Entry::getKey)
                    .collect(Collectors.toSet());
        }
    }

    /**
     * Returns false if the branch is gone, or still attached to the connection that prepared it. Requires a proven
     * primary: super_read_only allows XA COMMIT and XA ROLLBACK, which would break replication on a replica.
     */
    public boolean finish(Server server, BranchId branch, boolean commit) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            proof.require(server, connection);
            Jdbc.execute(connection, (commit ? "XA COMMIT " : "XA ROLLBACK ") + branch.sql());
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.XA_UNKNOWN_ID && e.getErrorCode() != ROLLED_BACK) {
                throw e;
            }
            return e.getErrorCode() == ROLLED_BACK;
        }
    }

    private static List<BranchId> list(Connection connection) throws SQLException {
        return Jdbc.query(connection, "XA RECOVER", row -> {
                    String id = new String(row.getBytes("data"), ISO_8859_1);
                    int split = row.getInt("gtrid_length");
                    return row.getLong("formatID") == BranchId.FORMAT
                            ? BranchId.parse(id.substring(0, split), id.substring(split))
                            : Optional.<BranchId>empty();
                })
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }
}
