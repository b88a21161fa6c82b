package io.shardgate.proxy.mysql.client;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The open connections to one server, and what may be left there of those that were closed. */
public final class ServerLinks {
    /** The server keeps a dead connection's locks for a moment longer. */
    private static final long AFTERMATH_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Set<BackendConnection> open = ConcurrentHashMap.newKeySet();
    private final Set<ServerThread> orphans = ConcurrentHashMap.newKeySet();
    private volatile long diedAt = System.nanoTime() - AFTERMATH_NANOS;

    /** The server may not have seen their end, and then keeps their locks. Whoever ends one removes it. */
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

    /** Whether a connection is about to be given up, or has just been, as nothing gets through it. */
    public boolean anySeemsDead() {
        return System.nanoTime() - diedAt < AFTERMATH_NANOS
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
