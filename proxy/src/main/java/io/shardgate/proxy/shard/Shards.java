package io.shardgate.proxy.shard;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.backend.BackendConnection;
import io.shardgate.proxy.backend.Holding;
import io.shardgate.proxy.backend.PoolWait;
import io.shardgate.proxy.backend.ServerShare;
import io.shardgate.proxy.backend.ShardPool;
import io.shardgate.proxy.backend.ShardUnavailable;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.ServerThreads;
import io.shardgate.proxy.control.replica.Replica;
import io.shardgate.proxy.control.replica.Replicas;
import io.shardgate.proxy.frontend.ClientInfo;
import io.shardgate.proxy.protocol.Capability;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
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
public final class Shards implements AutoCloseable {
    /** A statement's own time limit must hold on a server that hangs too. */
    private static final long KILL_PATIENCE_SECONDS = 2;

    private final Map<Shard, Pools.Shared> primaries = new HashMap<>();
    private final Map<Shard, Map<Server, Pools.Shared>> replicaPools = new HashMap<>();
    private final ControlPlane control;
    private final Replicas replicas;
    private final OwedCommits owedCommits;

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

    public Shards(Config config, Pools pools, ControlPlane control, Replicas replicas) {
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
    boolean stillServes(Lease lease) {
        Pools.Shared primary = primaries.get(lease.shard());
        return primary != null
                && primary.server().address().equals(lease.server().address())
                && primary.names().database().equals(lease.names().database());
    }

    /** On the client's event loop: an idle connection of that loop, if there is one. */
    public @Nullable Lease tryLease(Shard shard, SessionState session) {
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
        return connection == null ? null : newLease(shard, connection, shared, session);
    }

    /** A connection for work that belongs to no session's statement. The caller releases it. */
    public Lease lease(Shard shard, SessionState session, boolean holdsAnother) {
        return lease(shard, session, share -> holdsAnother ? Holding.ELSEWHERE : Holding.NONE, new PoolWait());
    }

    /** See {@link ShardPool#acquire}. */
    Lease lease(Shard shard, SessionState session, Function<ServerShare, Holding> holding, PoolWait wait) {
        if (!session.readsReplicas()) {
            // The connection comes first, so that a shard that is down says so at once.
            Lease lease = acquire(shard, primary(shard), session, holding, wait);
            try {
                owedCommits.await(shard);
            } catch (SqlError e) {
                lease.release();
                throw e;
            }
            return lease;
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
    public void abort(Lease lease) {
        if (lease.condemn()) {
            lease.connection().close();
            Thread.startVirtualThread(() -> kill(lease, ServerThreads.Kill.CONNECTION));
        }
    }

    /** From any thread that may block: stops the statement that a condemned connection is running. */
    void interrupt(Lease lease) {
        boolean answered = CompletableFuture.runAsync(
                        () -> kill(lease, ServerThreads.Kill.QUERY), Thread::startVirtualThread)
                .thenApply(done -> true)
                .completeOnTimeout(false, KILL_PATIENCE_SECONDS, TimeUnit.SECONDS)
                .join();
        if (!answered) {
            lease.connection().close("its server did not answer a KILL in time");
        }
    }

    private static Lease acquire(
            Shard shard,
            Pools.Shared shared,
            SessionState session,
            Function<ServerShare, Holding> holding,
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
        return newLease(shard, connection, shared, session);
    }

    /** Nothing may run under the server's own defaults, which are all that a new or reset connection has. */
    private static Lease newLease(
            Shard shard, BackendConnection connection, Pools.Shared source, SessionState session) {
        Lease lease = new Lease(shard, connection, source);
        return connection.attachment(Settings.class) == null ? lease.use(session.settings()) : lease;
    }

    private void kill(Lease lease, ServerThreads.Kill what) {
        try {
            ServerThreads.kill(
                    control.pools(), lease.server(), what, lease.connection().serverThread());
        } catch (SQLException unreachable) {
            // Its work has ended too, or is ended with the other orphans when the server answers again.
            lease.connection().close();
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
