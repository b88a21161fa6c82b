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
import java.util.Optional;
import java.util.Set;

/** Lists and finishes the servers' prepared XA branches. */
public record PreparedBranches(ControlPools pools, PrimaryProof proof) {

    /** XA_RBROLLBACK, which MySQL returns when it finishes a detached branch that changed nothing. */
    private static final int ROLLED_BACK = 1402;

    /**
     * The prepared branches with Shardgate's xid format, of any deployment. XA RECOVER may miss a branch whose
     * connection is just closing; the next listing has it.
     */
    public List<BranchId> list(Server server) throws SQLException {
        return pools.call(server, PreparedBranches::list);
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
        return pools.call(server, InnodbTransactions::read);
    }

    /** See {@link Census#run}. Read it before a thread id, so that a later KILL can detect a restart in between. */
    public String run(Server server) throws SQLException {
        return pools.call(server, ServerThreads::runOf);
    }

    /** The thread ids of the server's connections, except those already killed. */
    public Set<Long> connections(Server server) throws SQLException {
        Jdbc.RowReader<Optional<Long>> unlessKilled =
                row -> row.getString("Command").equals("Killed") ? Optional.empty() : Optional.of(row.getLong("Id"));
        return Set.copyOf(pools.call(server, connection -> Jdbc.select(connection, "SHOW PROCESSLIST", unlessKilled)));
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
        return Jdbc.select(connection, "XA RECOVER", row -> {
            String id = new String(row.getBytes("data"), ISO_8859_1);
            int split = row.getInt("gtrid_length");
            return row.getLong("formatID") == BranchId.FORMAT
                    ? BranchId.parse(id.substring(0, split), id.substring(split))
                    : Optional.empty();
        });
    }
}
