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

    /** How a server ends a detached branch that turned out to have changed nothing. */
    private static final int ROLLED_BACK = 1402;

    private final ControlPools pools;
    private final PrimaryProof proof;

    public PreparedBranches(ControlPools pools, PrimaryProof proof) {
        this.pools = pools;
        this.proof = proof;
    }

    /**
     * Those with ids in our format, whichever deployment they belong to. It may lack one whose connection is just
     * closing, which the next listing then has.
     */
    public List<BranchId> list(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return list(connection);
        }
    }

    /**
     * As {@link #list}, from a server that was the primary before, and so had every branch, and still was after, so
     * that its successor will have their ends.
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

    /** See {@link Census#run}. A connection id that is seen after this can be killed without fear of a restart. */
    public String run(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return new ServerThreads(connection).census().run();
        }
    }

    /** The ids of those that have not been killed. */
    public Set<Long> connections(Server server) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return Jdbc.query(
                            connection,
                            "SHOW PROCESSLIST",
                            List.of(),
                            row -> Map.entry(row.getLong("Id"), row.getString("Command")))
                    .stream()
                    .filter(listed -> !listed.getValue().equals("Killed"))
                    .map(Map.Entry::getKey)
                    .collect(Collectors.toSet());
        }
    }

    /**
     * False both when the branch is gone and while the connection that prepared it lives. Even super_read_only lets
     * these statements through, and on a replica they would break replication.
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
        return Jdbc.query(connection, "XA RECOVER", List.of(), row -> {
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
