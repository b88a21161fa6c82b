package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.Census;
import io.shardgate.proxy.mysql.client.Liveness;
import io.shardgate.proxy.mysql.client.ServerThread;
import io.shardgate.routing.error.MysqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Inspects and kills the server threads of this proxy's connections. A restart reuses thread ids, so only threads of the
 * current {@linkplain Census#run run} are killed. A restart also breaks the connection that would send the KILL.
 */
public final class ServerThreads {

    private final Connection connection;
    private final Census census;

    /** How much a KILL ends. */
    public enum Kill {
        QUERY,
        CONNECTION
    }

    public ServerThreads(Connection connection) throws SQLException {
        this.connection = connection;
        census = Census.parse(Jdbc.value(connection, Census.QUERY));
    }

    /** Does nothing if the thread has already ended. */
    public static void kill(ControlPools pools, Server server, Kill what, ServerThread thread) throws SQLException {
        try (Connection connection = pools.connect(server)) {
            new ServerThreads(connection).kill(what, thread);
        }
    }

    /** See {@link Census#run}. */
    public static String runOf(Connection connection) throws SQLException {
        return new ServerThreads(connection).census.run();
    }

    public Census census() {
        return census;
    }

    /** Tells each connection that awaits a reply whether its server thread is still executing the statement. */
    public void explain(Map<ServerThread, Liveness.Silence> silences) throws SQLException {
        List<ServerThread> working =
                listed(silences.keySet(), "COMMAND <> 'Sleep' AND NOT STATE <=> 'Sending to client'");
        silences.forEach((thread, silence) -> silence.explain(working.contains(thread)));
    }

    /** Kills the orphaned threads that still exist, and removes all orphans from the set. */
    public void end(Set<ServerThread> orphans) throws SQLException {
        Set<ServerThread> known = Set.copyOf(orphans);
        for (ServerThread orphan : listed(known, "COMMAND <> 'Killed'")) {
            kill(Kill.CONNECTION, orphan);
        }
        orphans.removeAll(known);
    }

    private List<ServerThread> listed(Collection<ServerThread> threads, String condition) throws SQLException {
        String ids = threads.stream()
                .filter(this::isOfThisRun)
                .map(thread -> Long.toString(thread.id()))
                .collect(Collectors.joining(","));
        return ids.isEmpty()
                ? List.of()
                : Jdbc.query(
                        connection,
                        "SELECT ID FROM information_schema.PROCESSLIST WHERE ID IN (" + ids + ") AND " + condition,
                        row -> new ServerThread(census.run(), row.getLong(1)));
    }

    private void kill(Kill what, ServerThread thread) throws SQLException {
        try {
            if (isOfThisRun(thread)) {
                Jdbc.execute(connection, "KILL " + what + " " + thread.id());
            }
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.UNKNOWN_THREAD) {
                throw e;
            }
        }
    }

    private boolean isOfThisRun(ServerThread thread) {
        return thread.run().equals(census.run());
    }
}
