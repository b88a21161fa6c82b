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
 * Looks at, and ends, the server's side of this proxy's connections. A control connection can't outlive its server, so
 * an id that belongs to the run which it has found there can't be anyone else's.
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
        census = Census.parse(Jdbc.firstColumn(connection, Census.QUERY).getFirst());
    }

    /** A thread that is gone needs no stopping. */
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

    /** Tells each connection whether the server has a reason to keep it waiting. */
    public void explain(Map<ServerThread, Liveness.Silence> silences) throws SQLException {
        List<ServerThread> working =
                listed(silences.keySet(), "COMMAND <> 'Sleep' AND NOT STATE <=> 'Sending to client'");
        silences.forEach((thread, silence) -> silence.explain(working.contains(thread)));
    }

    /** Kills those that the server still has, and removes all from the set. */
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
                        List.of(),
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
