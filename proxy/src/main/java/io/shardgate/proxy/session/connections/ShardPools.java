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
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The connection pools of one topology. A session gets primary or replica connections, according to its target. */
public final class ShardPools implements AutoCloseable {
    /** Bounds the wait for KILL QUERY, so that a statement's timeout holds even when the server hangs. */
    private static final long KILL_TIMEOUT_SECONDS = 2;

    private final Map<Shard, Pools.Shared> primaries = new HashMap<>();
    private final Map<Shard, Map<Server, Pools.Shared>> replicaPools = new HashMap<>();
    private final ControlPlane control;
    private final Replicas replicas;
    private final PendingCommits pendingCommits;

    public ShardPools(Config config, Pools pools, ControlPlane control, Replicas replicas) {
        this.control = control;
        this.replicas = replicas;
        this.pendingCommits = pools.pendingCommits();
        config.topology().locations().forEach((shard, location) -> {
            BiFunction<Server, ShardPool.Admission, Pools.Shared> join = (server, checks) -> {
                ShardPool.Admission admission = control.membership().admission(shard, server, checks);
                return pools.join(shard, server, location.database(), config.pool(), admission);
            };
            primaries.put(shard, join.apply(location.primary(), control.admission(shard)));
            Map<Server, Pools.Shared> ofReplicas = new HashMap<>();
            location.replicas()
                    .forEach(server -> ofReplicas.computeIfAbsent(server, absent -> join.apply(server, () -> {})));
            replicaPools.put(shard, ofReplicas);
        });
        control.membership().disconnectWith(pools::closeConnections);
        control.serving().health().values().forEach(health -> health.start(pools));
    }

    public String database(Shard shard) {
        return primary(shard).names().database();
    }

    /** The counters of the primary's pool. */
    public ShardPool.Counters counters(Shard shard) {
        return primary(shard).pool().counters();
    }

    /** Whether the shard's primary answers. */
    public boolean isAnswering(Shard shard) {
        return control.serving().isAnswering(shard);
    }

    public boolean hasRoom(Shard shard) {
        return primary(shard).pool().hasRoom();
    }

    /** Whether a pooled connection to the primary seems dead, although the server answers on other connections. */
    public boolean hasDeadLinks(Shard shard) {
        return primary(shard).pool().share().links().anySeemsDead();
    }

    public boolean hasHealthyReplica(Shard shard) {
        return replicas.canServe(shard);
    }

    /** Keeps new work off the shard's primary until recovery has applied a commit that is about to be acknowledged. */
    public void addPendingCommit(Shard shard, CompletableFuture<?> delivered) {
        pendingCommits.add(shard, delivered);
    }

    /** Whether a connection taken before a reload still leads to its shard's primary and database. */
    boolean stillServes(ShardConnection connection) {
        Pools.Shared primary = primaries.get(connection.shard());
        return primary != null
                && primary.server().address().equals(connection.server().address())
                && primary.names().database().equals(connection.names().database());
    }

    /** An idle connection on the client's event loop, or null if getting one would block. Call on that loop. */
    public @Nullable ShardConnection tryAcquire(Shard shard, SessionState session) {
        Pools.Shared shared = session.readsReplicas()
                ? replicas.tryNext(shard)
                        .map(replica -> replica(shard, replica))
                        .orElse(null)
                : primary(shard);
        if (shared == null || pendingCommits.exist(shard)) {
            return null;
        }
        ClientInfo client = session.client();
        BackendConnection backend =
                shared.pool().tryAcquire(client.eventLoop(), client.has(Capability.FOUND_ROWS), session.settings());
        if (backend != null && (hasOthersVariables(backend, session) || isFenced(session))) {
            shared.pool().release(backend);
            return null;
        }
        return backend == null ? null : newConnection(shard, backend, shared, session);
    }

    /** A connection for work that belongs to no session's statement. The caller releases it. */
    public ShardConnection acquire(Shard shard, SessionState session, boolean holdsAnother) {
        return acquire(
                shard,
                session,
                share -> holdsAnother ? HeldConnections.ELSEWHERE : HeldConnections.NONE,
                new PoolWait());
    }

    /** Blocks as {@link ShardPool#acquire} does. A replica read tries the next replica if one is unavailable. */
    ShardConnection acquire(
            Shard shard, SessionState session, Function<ServerShare, HeldConnections> holding, PoolWait wait) {
        if (!session.readsReplicas()) {
            // Connect before waiting for pending commits, so that a shard that is down fails at once.
            ShardConnection connection = acquire(shard, primary(shard), session, holding, wait);
            try {
                pendingCommits.await(shard);
            } catch (SqlError e) {
                connection.release();
                throw e;
            }
            return connection;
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

    private boolean isFenced(SessionState session) {
        return control.membership().fences(session, SessionState::isOccupiedSince);
    }

    private void requireNotFenced(SessionState session) {
        if (isFenced(session)) {
            throw ErrorCode.PROXY_FENCED.error();
        }
    }

    private static boolean hasOthersVariables(BackendConnection backend, SessionState session) {
        Settings left = backend.attachment(Settings.class);
        return left != null && left.definesMoreThan(session.settings());
    }

    /** Closes the connection and kills its thread, which wouldn't notice the close in a lock wait. Never blocks. */
    public void abort(ShardConnection connection) {
        if (connection.markKilled()) {
            connection.backend().close();
            Thread.startVirtualThread(() -> kill(connection, ServerThreads.Kill.CONNECTION));
        }
    }

    /** Runs KILL QUERY for a connection that is already marked killed. Blocks. */
    void interrupt(ShardConnection connection) {
        boolean answered = CompletableFuture.runAsync(
                        () -> kill(connection, ServerThreads.Kill.QUERY), Thread::startVirtualThread)
                .thenApply(done -> true)
                .completeOnTimeout(false, KILL_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .join();
        if (!answered) {
            connection.backend().close("its server did not answer a KILL in time");
        }
    }

    private ShardConnection acquire(
            Shard shard,
            Pools.Shared shared,
            SessionState session,
            Function<ServerShare, HeldConnections> holding,
            PoolWait wait) {
        requireNotFenced(session);
        ClientInfo client = session.client();
        BackendConnection backend = shared.pool()
                .acquire(
                        client.eventLoop(),
                        client.has(Capability.FOUND_ROWS),
                        session.settings(),
                        holding.apply(shared.pool().share()),
                        wait);
        try {
            // This proxy may have been frozen, fenced and readmitted since the first check.
            requireNotFenced(session);
            if (hasOthersVariables(backend, session)) {
                backend.reset();
            }
        } catch (RuntimeException e) {
            backend.close();
            shared.pool().release(backend);
            throw e;
        }
        return newConnection(shard, backend, shared, session);
    }

    /** A new or reset connection has the server's defaults, so it gets the session's settings before anything runs. */
    private static ShardConnection newConnection(
            Shard shard, BackendConnection backend, Pools.Shared source, SessionState session) {
        ShardConnection connection = new ShardConnection(shard, backend, source);
        return backend.attachment(Settings.class) == null ? connection.use(session.settings()) : connection;
    }

    private void kill(ShardConnection connection, ServerThreads.Kill what) {
        try {
            ServerThreads.kill(
                    control.pools(),
                    connection.server(),
                    what,
                    connection.backend().serverThread());
        } catch (SQLException unreachable) {
            // If the server is down, the thread is gone. If not, it is killed as an orphan once the server answers.
            connection.backend().close();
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
