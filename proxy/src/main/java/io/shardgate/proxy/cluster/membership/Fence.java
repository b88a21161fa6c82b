package io.shardgate.proxy.cluster.membership;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.FENCES;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.MemberGate;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendConnection;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.routing.error.MysqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a member on one server. Each connection of a member carries its id, and reads the member's gate row once after
 * logging in. The fence commits that row first and lists the connections second, so a connection either reads the row
 * or is listed and killed. Every step can be repeated, by any proxy, at any later time.
 */
final class Fence {
    private static final Logger LOG = LoggerFactory.getLogger(Fence.class);
    private static final Duration POLL = Duration.ofMillis(10);
    private static final int POLLS = 100;
    private static final int KILL_DENIED = 1095;
    private static final int TABLE_ACCESS_DENIED = 1142;
    private static final int PRIVILEGE_NEEDED = 1227;

    private final Connection connection;
    private final Server server;
    private final Member member;

    /** This proxy's account lacks a privilege that the fence needs. */
    static final class Denied extends SQLException {
        private static final long serialVersionUID = 1L;

        Denied(String reason) {
            super(reason);
        }
    }

    /** One connection both lists and kills threads. A server restart closes it, so no reused thread id is killed. */
    Fence(Connection connection, Server server, Member member) {
        this.connection = connection;
        this.server = server;
        this.member = member;
    }

    private static String gateQuery(long member) {
        return "SELECT 1 FROM " + FENCES + " WHERE member_id = " + member + " LIMIT 1";
    }

    static boolean isClosed(Connection connection, long member) throws SQLException {
        return !FENCES.read(connection, gateQuery(member), List.of(), row -> true)
                .isEmpty();
    }

    static boolean isClosed(BackendConnection connection, long member) {
        try {
            AtomicBoolean found = new AtomicBoolean();
            connection.send(Request.text(gateQuery(member)));
            ((Reply.Rows) connection.read()).forEach(false, cells -> found.set(true));
            return found.get();
        } catch (ServerError e) {
            if (e.code() != MysqlErrors.NO_SUCH_TABLE && e.code() != MysqlErrors.NO_SUCH_DATABASE) {
                throw e;
            }
            return false;
        }
    }

    /** Returns false if the server is read-only and lacks the row. */
    boolean closeGate() throws SQLException {
        if (Jdbc.isReadOnly(connection)) {
            return isClosed(connection, member.id());
        }
        ShardDatabases.createSidecar(connection);
        FENCES.write(
                connection,
                "INSERT IGNORE INTO " + FENCES + " VALUES (?, UTC_TIMESTAMP(6))",
                List.of(Long.toString(member.id())));
        return true;
    }

    /**
     * Kills the member's connections, and waits until they can commit nothing more.
     *
     * @param databases where all connections of the member's accounts are killed, if the server hides whose they are
     */
    void killConnections(Collection<String> databases) throws SQLException {
        boolean attributes = showsAttributes();
        Set<String> threads = new HashSet<>(attributes ? byAttribute() : byLockOrDatabase(databases));
        for (String thread : threads) {
            kill(thread);
        }
        for (int poll = 0; !threads.isEmpty(); poll++) {
            threads.retainAll(
                    attributes
                            ? byAttribute()
                            : Jdbc.firstColumn(connection, "SELECT ID FROM information_schema.PROCESSLIST"));
            if (poll == POLLS) {
                // A large rollback can take minutes, and a killed thread that is rolling back commits nothing.
                threads.removeAll(Set.copyOf(rollingBack()));
                if (!threads.isEmpty()) {
                    throw new SQLException("its killed connections " + threads + " have not ended yet");
                }
            } else if (!threads.isEmpty()) {
                Pause.of(POLL);
            }
        }
    }

    /** False if performance_schema is off, may not be read, or has had no room for some thread or attribute. */
    private boolean showsAttributes() throws SQLException {
        try {
            return Jdbc.firstColumn(connection, """
                            SELECT COUNT(*) > 0 AND (SELECT VARIABLE_VALUE = 0 FROM performance_schema.global_status
                                                     WHERE VARIABLE_NAME = 'Performance_schema_thread_instances_lost')
                            FROM performance_schema.session_connect_attrs
                            WHERE PROCESSLIST_ID = CONNECTION_ID() AND ATTR_VALUE = 'shardgate-control'""").contains("1");
        } catch (SQLException e) {
            if (e.getErrorCode() != TABLE_ACCESS_DENIED) {
                throw e;
            }
            return false;
        }
    }

    private List<String> byAttribute() throws SQLException {
        return Jdbc.firstColumn(
                connection,
                "SELECT PROCESSLIST_ID FROM performance_schema.session_connect_attrs WHERE ATTR_NAME = ? AND ATTR_VALUE = ?",
                MemberGate.ATTRIBUTE,
                Long.toString(member.id()));
    }

    /** Finds control connections by their named lock, and pooled ones by database, as clients can release locks. */
    private List<String> byLockOrDatabase(Collection<String> databases) throws SQLException {
        if (!member.accounts().equals(List.of(server.user()))) {
            requireProcessPrivilege();
        }
        if (!databases.isEmpty()) {
            LOG.warn(
                    "{} does not show which proxy a connection belongs to, so fencing {} closes all connections of {} to {}."
                            + " To spare the others, turn performance_schema on and run: GRANT SELECT ON performance_schema.* TO {}",
                    server.address(),
                    member,
                    member.accounts(),
                    databases,
                    server.user());
        }
        return Jdbc.query(
                        connection,
                        "SELECT ID, USER, DB, IS_USED_LOCK(CONCAT(?, ID)) FROM information_schema.PROCESSLIST",
                        List.of(MemberGate.lockPrefix(member.id())),
                        row -> row.getString(4) != null
                                        || (member.accounts().contains(row.getString(2))
                                                && databases.stream()
                                                        .anyMatch(String.valueOf(row.getString(3))::equalsIgnoreCase))
                                ? Optional.of(row.getString(1))
                                : Optional.<String>empty())
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }

    private void requireProcessPrivilege() throws SQLException {
        try {
            Jdbc.execute(connection, "SELECT 1 FROM information_schema.INNODB_TRX LIMIT 1");
        } catch (SQLException e) {
            throw e.getErrorCode() == PRIVILEGE_NEEDED ? lacking("PROCESS") : e;
        }
    }

    private List<String> rollingBack() throws SQLException {
        return Jdbc.firstColumn(
                connection,
                "SELECT trx_mysql_thread_id FROM information_schema.INNODB_TRX WHERE trx_state = 'ROLLING BACK'");
    }

    private void kill(String thread) throws SQLException {
        try {
            Jdbc.execute(connection, "KILL CONNECTION " + thread);
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.UNKNOWN_THREAD) {
                throw e.getErrorCode() == KILL_DENIED ? lacking("CONNECTION_ADMIN") : e;
            }
        }
    }

    private SQLException lacking(String privilege) {
        return new Denied("it logs in as %s. Give all proxies one account, or run: GRANT %s ON *.* TO %s"
                .formatted(String.join(" or ", member.accounts()), privilege, server.user()));
    }
}
