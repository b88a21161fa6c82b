package io.shardgate.proxy.control;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.config.Server;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The prepared XA branches of one server. */
public final class PreparedBranches {
    private static final int UNKNOWN_XID = 1397;
    /** How a server ends a detached branch that turned out to have changed nothing. */
    private static final int ROLLED_BACK = 1402;

    private final ControlPools pools;
    private final Server server;

    public PreparedBranches(ControlPools pools, Server server) {
        this.pools = pools;
        this.server = server;
    }

    /** Those with ids in our format, whichever deployment they belong to. */
    public List<BranchId> list() throws SQLException {
        try (Connection connection = pools.connect(server)) {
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

    public Set<Long> connections() throws SQLException {
        try (Connection connection = pools.connect(server)) {
            return Set.copyOf(Jdbc.query(connection, "SHOW PROCESSLIST", List.of(), row -> row.getLong("Id")));
        }
    }

    /** False both when the branch is gone and while the connection that prepared it lives. */
    public boolean finish(BranchId branch, boolean commit) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            Jdbc.execute(connection, (commit ? "XA COMMIT " : "XA ROLLBACK ") + branch.sql());
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != UNKNOWN_XID && e.getErrorCode() != ROLLED_BACK) {
                throw e;
            }
            return e.getErrorCode() == ROLLED_BACK;
        }
    }
}
