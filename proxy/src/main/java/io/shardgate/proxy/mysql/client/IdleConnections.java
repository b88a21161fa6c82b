package io.shardgate.proxy.mysql.client;

import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A pool's idle connections by event loop, most recently used first. Guarded by the pool's lock. */
final class IdleConnections {
    private final Map<EventLoop, Deque<BackendConnection>> byLoop = new HashMap<>();
    private int size;

    int size() {
        return size;
    }

    void add(BackendConnection connection) {
        byLoop.computeIfAbsent(connection.eventLoop(), loop -> new ArrayDeque<>())
                .addFirst(connection);
        size++;
    }

    void remove(BackendConnection connection) {
        Deque<BackendConnection> connections = byLoop.get(connection.eventLoop());
        if (connections != null && connections.remove(connection)) {
            size--;
        }
    }

    @Nullable
    BackendConnection take(EventLoop loop, boolean foundRows, @Nullable Object preferredAttachment) {
        Deque<BackendConnection> connections = byLoop.get(loop);
        if (connections == null) {
            return null;
        }
        BackendConnection best = null;
        for (BackendConnection candidate : connections) {
            if (candidate.foundRows() != foundRows
                    || !candidate.isReusable()
                    || candidate.liveness().isDoubtful()) {
                continue;
            }
            if (Objects.equals(candidate.attachment(Object.class), preferredAttachment)) {
                best = candidate;
                break;
            }
            if (best == null) {
                best = candidate;
            }
        }
        if (best != null) {
            remove(best);
        }
        return best;
    }

    @Nullable
    BackendConnection takeFromAnyLoop(boolean foundRows, @Nullable Object preferredAttachment) {
        for (EventLoop loop : byLoop.keySet()) {
            BackendConnection connection = take(loop, foundRows, preferredAttachment);
            if (connection != null) {
                return connection;
            }
        }
        return null;
    }

    /** Closes up to {@code limit} connections that meet the condition. */
    void retire(Predicate<BackendConnection> condition, int limit) {
        List<BackendConnection> chosen = byLoop.values().stream()
                .flatMap(connections -> connections.reversed().stream())
                .filter(condition)
                .limit(limit)
                .toList();
        for (BackendConnection connection : chosen) {
            remove(connection);
            connection.retire();
        }
    }
}
