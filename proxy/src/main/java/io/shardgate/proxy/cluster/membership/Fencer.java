package io.shardgate.proxy.cluster.membership;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fences expelled members on all servers, and remembers how far each fence has got. */
final class Fencer {
    private static final Logger LOG = LoggerFactory.getLogger(Fencer.class);
    /** The class of SQLSTATE. */
    private static final String CONNECTION_FAILURE = "08";

    private static final Duration RETRY_INTERVAL = Duration.ofMillis(500);

    private final Servers servers;
    private final Scheduler scheduler;
    private final Runnable progressed;
    private final Consumer<Predicate<Address>> disconnect;
    private final Map<Long, Progress> fences = new ConcurrentHashMap<>();

    private static final class Progress {
        final Member member;
        final Set<Address> done = ConcurrentHashMap.newKeySet();
        /** Servers on which the member's connections are killed, but no gate row could be written. */
        final Set<Address> readOnly = ConcurrentHashMap.newKeySet();

        /** Servers that are down, or that refuse this proxy's login, as in offline_mode. */
        final Set<Address> unreachable = ConcurrentHashMap.newKeySet();

        final Map<Address, SQLException> failures = new ConcurrentHashMap<>();
        /** Whether this proxy has gone on without the whole fence, and so must finish it before it uses a server. */
        volatile boolean presumed;

        Progress(Member member) {
            this.member = member;
        }

        List<Boolean> stateOn(Address server) {
            return List.of(done.contains(server), readOnly.contains(server), unreachable.contains(server));
        }

        boolean hasStopped(Server server) {
            return hasStopped(server.address());
        }

        boolean hasStopped(Address server) {
            return done.contains(server) || readOnly.contains(server);
        }
    }

    Fencer(Servers servers, Scheduler scheduler, Runnable progressed, Consumer<Predicate<Address>> disconnect) {
        this.servers = servers;
        this.scheduler = scheduler;
        this.progressed = progressed;
        this.disconnect = disconnect;
    }

    /** Starts fencing the members that are new to this list, and stops for those that it lacks. Never blocks. */
    void fenceOnly(List<Member> expelled) {
        fences.keySet().retainAll(expelled.stream().map(Member::id).toList());
        for (Member member : expelled) {
            Progress progress = new Progress(member);
            if (fences.putIfAbsent(member.id(), progress) == null) {
                scheduler.run("fence " + member, () -> persist(progress));
                servers.replicas()
                        .forEach(replica -> scheduler.run("fence " + member, () -> tryToKill(replica, member, true)));
            }
        }
    }

    boolean isComplete(Member member) {
        Progress progress = fences.get(member.id());
        return progress != null
                && servers.primaries().stream().allMatch(server -> progress.done.contains(server.address()));
    }

    /**
     * Whether this proxy may go on as if the member were fenced: it is on these shards, and every other primary is
     * fenced too or unreachable. If so, {@link #finishOn} keeps this proxy off the unreachable primaries until they are fenced.
     */
    boolean presumeFenced(Member member, Predicate<Shard> shards) {
        Progress progress = fences.get(member.id());
        if (progress == null
                || !servers.primaries().stream()
                        .allMatch(server ->
                                progress.hasStopped(server) || progress.unreachable.contains(server.address()))
                || !servers.primariesOf(shards).stream().allMatch(progress::hasStopped)) {
            return false;
        }
        synchronized (progress) {
            if (!progress.presumed) {
                progress.presumed = true;
                // Connections that are already open would pass no check.
                disconnect.accept(address -> progress.unreachable.contains(address) && !progress.hasStopped(address));
            }
        }
        return true;
    }

    /** Comes before a new connection to the server. */
    void finishOn(Server server) throws SQLException {
        for (Progress progress : fences.values()) {
            if ((progress.presumed || progress.unreachable.contains(server.address()))
                    && !progress.hasStopped(server)
                    && servers.primaries().contains(server)) {
                fence(progress, server);
            }
        }
    }

    /** Why the member isn't fenced yet, if a server has said. */
    Optional<String> obstacle(Member member) {
        return Optional.ofNullable(fences.get(member.id()))
                .flatMap(progress -> progress.failures.values().stream().findAny())
                .map(SQLException::getMessage);
    }

    /** The failure that only an operator can end: a server of these shards is unreachable, or a privilege is missing. */
    Optional<String> impasse(Member member, Predicate<Shard> shards) {
        Progress progress = fences.get(member.id());
        if (progress == null) {
            return Optional.empty();
        }
        List<Server> needed = servers.primariesOf(shards);
        return servers.primaries().stream()
                .filter(server -> !progress.hasStopped(server))
                .flatMap(server -> Stream.ofNullable(progress.failures.get(server.address()))
                        .filter(failure -> failure.getCause() instanceof Fence.Denied
                                || (needed.contains(server) && progress.unreachable.contains(server.address()))))
                .map(SQLException::getMessage)
                .findFirst();
    }

    /** For a member that opens no more connections, and so needs no gate row. Returns whether every primary answered. */
    boolean killEverywhere(Member member, Duration limit) {
        Set<Server> left = new CopyOnWriteArraySet<>(servers.primaries());
        scheduler.runForEach("leave the cluster", servers.primaries(), limit, server -> {
            if (tryToKill(server, member, false)) {
                left.remove(server);
            }
        });
        return left.isEmpty();
    }

    private void persist(Progress progress) {
        Set<Server> busy = ConcurrentHashMap.newKeySet();
        while (fences.containsValue(progress) && !scheduler.isClosed()) {
            for (Server server : servers.primaries()) {
                if (!progress.done.contains(server.address()) && busy.add(server)) {
                    scheduler
                            .run("fence on " + server.address(), () -> tryToFence(progress, server))
                            .thenRun(() -> busy.remove(server));
                }
            }
            Pause.of(RETRY_INTERVAL);
        }
    }

    private void tryToFence(Progress progress, Server server) {
        boolean first = !progress.failures.containsKey(server.address());
        try {
            fence(progress, server);
        } catch (SQLException e) {
            if (first && !scheduler.isClosed()) {
                LOG.warn("Trying again until it works: {}", e.getMessage());
            }
        }
    }

    private void fence(Progress progress, Server server) throws SQLException {
        Address address = server.address();
        List<Boolean> before = progress.stateOn(address);
        boolean loggedIn = false;
        try (Connection connection = servers.connect(server)) {
            loggedIn = true;
            Fence fence = new Fence(connection, server, progress.member);
            boolean closed = fence.closeGate();
            if (closed || !progress.readOnly.contains(address)) {
                fence.killConnections(servers.databasesOn(server));
            }
            (closed ? progress.done : progress.readOnly).add(address);
            progress.failures.remove(address);
        } catch (SQLException e) {
            SQLException failure = new SQLException(
                    "proxy %s is not yet fenced on %s: %s".formatted(progress.member, address, Jdbc.reason(e)), e);
            progress.failures.put(address, failure);
            if (!loggedIn || String.valueOf(e.getSQLState()).startsWith(CONNECTION_FAILURE)) {
                progress.unreachable.add(address);
            } else {
                progress.unreachable.remove(address);
            }
            throw failure;
        } finally {
            if (!before.equals(progress.stateOn(address))) {
                progressed.run();
            }
        }
    }

    private boolean tryToKill(Server server, Member member, boolean evenOthers) {
        try (Connection connection = servers.connect(server)) {
            new Fence(connection, server, member).killConnections(evenOthers ? servers.databasesOn(server) : List.of());
            return true;
        } catch (SQLException e) {
            LOG.debug("Cannot close the connections of {} to {}: {}", member, server.address(), Jdbc.reason(e));
            return false;
        }
    }
}
