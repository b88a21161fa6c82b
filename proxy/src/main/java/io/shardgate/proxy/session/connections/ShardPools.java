package io.shardgate.proxy.session.connections;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.cluster.replica.Replica;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendConnection;
import io.shardgate.proxy.mysql.client.HeldConnections;
import io.shardgate.proxy.mysql.client.PoolWait;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connection pools of one topology. A session gets connections to primaries or to replicas, as it has chosen. */
public final class ShardPools implements AutoCloseable {
    /** A statement's own time limit must hold on a server that hangs too. */
    private static final long KILL_PATIENCE_SECONDS = 2;

    private final Map<Shard, Pools.Shared> primaries = new HashMap<>();
    private final Map<Shard, Map<Server, Pools.Shared>> replicaPools = new HashMap<>();
    private final ControlPlane control;
    private final Replicas replicas;
    private final PendingCommits owedCommits;

    private record PrimaryAdmission(ControlPlane control, Shard shard) implements ShardPool.Admission {
        @Override
        public void beforeConnecting() {
            control.createDatabase(shard);
        }

        @Override
        public void reached(String run) {
            control.requireVetted(shard, run);
        }
    }

    public ShardPools(Config config, Pools pools, ControlPlane control, Replicas replicas) {
        this.control = control;
        this.replicas = replicas;
        this.owedCommits = pools.owedCommits();
        config.topology().locations().forEach((shard, location) -> {
            primaries.put(
                    shard,
                    pools.join(
                            shard,
                            location.primary(),
                            location.database(),
                            config.pool(),
                            new PrimaryAdmission(control, shard)));
            Function<Server, Pools.Shared> join =
                    replica -> pools.join(shard, replica, location.database(), config.pool(), () -> {});
            replicaPools.put(
                    shard,
                    location.replicas().stream().distinct().collect(Collectors.toMap(Function.identity(), join)));
        });
        config.topology().locations().values().stream()
                .flatMap(location -> Stream.concat(Stream.of(location.primary()), location.replicas().stream()))
                .distinct()
                .forEach(server -> control.watch(server, pools));
    }

    public String database(Shard shard) {
        return primary(shard).names().database();
    }

    /** Of the primary's pool. */
    public ShardPool.Counters counters(Shard shard) {
        return primary(shard).pool().counters();
    }

    public boolean hasRoom(Shard shard) {
        return primary(shard).pool().hasRoom();
    }

    /** Whether connections to the primary's server have gone silent, though it answers new ones. */
    public boolean hasDeadLinks(Shard shard) {
        return primary(shard).pool().share().links().anySeemsDead();
    }

    public boolean hasHealthyReplica(Shard shard) {
        return replicas.canServe(shard);
    }

    /** Keeps new work off the shard's primary until it has a commit that its client is about to be told of. */
    public void owe(Shard shard, CompletableFuture<?> delivered) {
        owedCommits.add(shard, delivered);
    }

    /** Whether a connection from an earlier topology goes to a database that is still its shard's. */
    boolean stillServes(ShardConnection acquire) {
        Pools.Shared primary = primaries.get(acquire.shard());
        return primary != null
                && primary.server().address().equals(acquire.server().address())
                && primary.names().database().equals(acquire.names().database());
    }

    /** On the client's event loop: an idle connection of that loop, if there is one. */
    public @Nullable ShardConnection tryAcquire(Shard shard, SessionState session) {
        Pools.Shared shared = session.readsReplicas()
                ? replicas.tryNext(shard)
                        .map(replica -> replica(shard, replica))
                        .orElse(null)
                : primary(shard);
        if (shared == null || owedCommits.exist(shard)) {
            return null;
        }
        ClientInfo client = session.client();
        BackendConnection connection =
                shared.pool().tryAcquire(client.eventLoop(), client.has(Capability.FOUND_ROWS), session.settings());
        if (connection != null && hasOthersVariables(connection, session)) {
            shared.pool().release(connection);
            return null;
        }
        return connection == null ? null : newConnection(shard, connection, shared, session);
    }

    /** A connection for work that belongs to no session's statement. The caller releases it. */
    public ShardConnection acquire(Shard shard, SessionState session, boolean holdsAnother) {
        return acquire(
                shard,
                session,
                share -> holdsAnother ? HeldConnections.ELSEWHERE : HeldConnections.NONE,
                new PoolWait());
    }

    /** See {@link ShardPool#acquire}. */
    ShardConnection acquire(
            Shard shard, SessionState session, Function<ServerShare, HeldConnections> holding, PoolWait wait) {
        if (!session.readsReplicas()) {
            // The connection comes first, so that a shard that is down says so at once.
            ShardConnection acquire = acquire(shard, primary(shard), session, holding, wait);
            try {
                owedCommits.await(shard);
            } catch (SqlError e) {
                acquire.release();
                throw e;
            }
            return acquire;
        }
        for (int others = requireNonNull(replicaPools.get(shard)).size() - 1; ; others--) {
            Replica replica = replicas.next(shard);
            try {
                return acquire(shard, replica(shard, replica), session, holding, wait);
            } catch (ShardUnavailable down) {
                replica.failed(String.valueOf(down.getMessage()));
                if (others == 0) {
                    throw down;
                }
            }
        }
    }

    private static boolean hasOthersVariables(BackendConnection connection, SessionState session) {
        Settings left = connection.attachment(Settings.class);
        return left != null && left.definesMoreThan(session.settings());
    }

    /**
     * From any thread, without blocking: hangs up, and stops the work, as a server waiting for a lock wouldn't notice.
     */
    public void abort(ShardConnection acquire) {
        if (acquire.markKilled()) {
            acquire.backend().close();
            Thread.startVirtualThread(() -> kill(acquire, ServerThreads.Kill.CONNECTION));
        }
    }

    /** From any thread that may block: stops the statement that a connection marked as killed is running. */
    void interrupt(ShardConnection acquire) {
        boolean answered = CompletableFuture.runAsync(
                        () -> kill(acquire, ServerThreads.Kill.QUERY), Thread::startVirtualThread)
                .thenApply(done -> true)
                .completeOnTimeout(false, KILL_PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
        if (!answered) {
            acquire.backend().close("its server did not answer a KILL in time");
        }
    }

    private static ShardConnection acquire(
            Shard shard,
            Pools.Shared shared,
            SessionState session,
            Function<ServerShare, HeldConnections> holding,
            PoolWait wait) {
        ClientInfo client = session.client();
        BackendConnection connection = shared.pool()
                .acquire(
                        client.eventLoop(),
                        client.has(Capability.FOUND_ROWS),
                        session.settings(),
                        holding.apply(shared.pool().share()),
                        wait);
        try {
            if (hasOthersVariables(connection, session)) {
                connection.reset();
            }
        } catch (RuntimeException e) {
            connection.close();
            shared.pool().release(connection);
            throw e;
        }
        return newConnection(shard, connection, shared, session);
    }

    /** Nothing may run under the server's own defaults, which are all that a new or reset connection has. */
    private static ShardConnection newConnection(
            Shard shard, BackendConnection connection, Pools.Shared source, SessionState session) {
        ShardConnection acquire = new ShardConnection(shard, connection, source);
        return connection.attachment(Settings.class) == null ? acquire.use(session.settings()) : acquire;
    }

    private void kill(ShardConnection acquire, ServerThreads.Kill what) {
        try {
            ServerThreads.kill(
                    control.pools(), acquire.server(), what, acquire.backend().serverThread());
        } catch (SQLException unreachable) {
            // Its work has ended too, or is ended with the other orphans when the server answers again.
            acquire.backend().close();
        }
    }

    private Pools.Shared primary(Shard shard) {
        return requireNonNull(primaries.get(shard));
    }

    private Pools.Shared replica(Shard shard, Replica replica) {
        return requireNonNull(requireNonNull(replicaPools.get(shard)).get(replica.server()));
    }

    @Override
    public void close() {
        primaries.values().forEach(Pools.Shared::leave);
        replicaPools.values().forEach(pools -> pools.values().forEach(Pools.Shared::leave));
    }
}
