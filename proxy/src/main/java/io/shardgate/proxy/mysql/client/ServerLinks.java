package io.shardgate.proxy.mysql.client;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The open connections to one server, and the server threads that closed connections may have left behind. */
public final class ServerLinks {
    /** How long a dead connection still counts once closed, as the server frees its locks a little later. */
    private static final long LOCK_RELEASE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Set<BackendConnection> open = ConcurrentHashMap.newKeySet();
    private final Set<ServerThread> orphans = ConcurrentHashMap.newKeySet();
    private volatile long diedAt = System.nanoTime() - LOCK_RELEASE_NANOS;

    /** Threads of closed connections, which may still hold locks. The caller removes each thread that it kills. */
    public Set<ServerThread> orphans() {
        return orphans;
    }

    /** The connections that have waited long for a reply. */
    public Map<ServerThread, Liveness.Silence> silences() {
        Map<ServerThread, Liveness.Silence> silences = new HashMap<>();
        for (BackendConnection connection : open) {
            Liveness.Silence silence = connection.liveness().silence();
            if (silence != null) {
                silences.put(connection.serverThread(), silence);
            }
        }
        return silences;
    }

    /** Whether a connection is about to be closed as dead, or has just been. */
    public boolean anySeemsDead() {
        return System.nanoTime() - diedAt < LOCK_RELEASE_NANOS
                || open.stream().anyMatch(connection -> connection.liveness().seemsDead());
    }

    int size() {
        return open.size();
    }

    void add(BackendConnection connection) {
        open.add(connection);
        connection.whenClosed(() -> {
            if (connection.liveness().seemsDead()) {
                diedAt = System.nanoTime();
            }
            open.remove(connection);
            orphans.add(connection.serverThread());
        });
    }
}
