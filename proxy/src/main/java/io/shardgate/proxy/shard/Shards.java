package io.shardgate.proxy.shard;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.backend.BackendConnection;
import io.shardgate.proxy.backend.BackendSettings;
import io.shardgate.proxy.backend.ShardPool;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.frontend.ClientInfo;
import io.shardgate.proxy.protocol.Capability;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.IdentityHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The connection pools of all shards. */
public final class Shards implements AutoCloseable {
    private final IdentityHashMap<Shard, Pooled> pools = new IdentityHashMap<>();
    private final ControlPlane control;

    private record Pooled(ShardPool pool, ClientNames names) {}

    public Shards(Config config, EventLoopGroup loops, ControlPlane control) {
        this.control = control;
        for (Keyspace keyspace : config.topology().vschema().keyspaces().values()) {
            for (Shard shard : keyspace.shards()) {
                BackendSettings backend = config.topology().location(shard).backendSettings(shard);
                ShardPool pool = new ShardPool(backend, config.pool(), loops, () -> control.createDatabase(shard));
                pools.put(shard, new Pooled(pool, new ClientNames(backend.database(), keyspace.name())));
            }
        }
    }

    public ShardPool.Counters counters(Shard shard) {
        return pooled(shard).pool().counters();
    }

    public String database(Shard shard) {
        return pooled(shard).names().database();
    }

    public boolean hasRoom(Shard shard) {
        return pooled(shard).pool().hasRoom();
    }

    /** On the client's event loop: an idle connection of that loop, if there is one. */
    public @Nullable Lease tryLease(Shard shard, SessionState session) {
        Pooled pooled = pooled(shard);
        ClientInfo client = session.client();
        BackendConnection connection =
                pooled.pool().tryAcquire(client.eventLoop(), client.has(Capability.FOUND_ROWS), session.settings());
        if (connection != null && hasOthersVariables(connection, session)) {
            pooled.pool().release(connection);
            return null;
        }
        return connection == null ? null : new Lease(shard, connection, pooled.pool(), pooled.names());
    }

    /** A connection for work that belongs to no session's statement. The caller releases it. */
    public Lease lease(Shard shard, SessionState session, boolean holdsAnother) {
        return lease(shard, session, holdsAnother, new CompletableFuture<>());
    }

    /** See {@link ShardPool#acquire}. */
    Lease lease(Shard shard, SessionState session, boolean holdsAnother, CompletableFuture<Boolean> granted) {
        Pooled pooled = pooled(shard);
        ClientInfo client = session.client();
        BackendConnection connection = pooled.pool()
                .acquire(
                        client.eventLoop(),
                        client.has(Capability.FOUND_ROWS),
                        session.settings(),
                        holdsAnother,
                        granted);
        try {
            if (hasOthersVariables(connection, session)) {
                connection.reset();
            }
        } catch (RuntimeException e) {
            connection.close();
            pooled.pool().release(connection);
            throw e;
        }
        return new Lease(shard, connection, pooled.pool(), pooled.names());
    }

    private static boolean hasOthersVariables(BackendConnection connection, SessionState session) {
        Settings left = connection.attachment(Settings.class);
        return left != null && left.definesMoreThan(session.settings());
    }

    /** From any thread, without blocking: hangs up, and stops the work, as a server waiting for a lock wouldn't notice. */
    public void abort(Lease lease) {
        if (lease.condemn()) {
            lease.connection().close();
            Thread.startVirtualThread(() -> kill(lease, control::killConnection));
        }
    }

    /** From any thread that may block: stops the statement that a condemned connection is running. */
    void interrupt(Lease lease) {
        kill(lease, control::killQuery);
    }

    private static void kill(Lease lease, BiConsumer<Shard, Long> statement) {
        try {
            statement.accept(lease.shard(), lease.connection().threadId());
        } catch (SqlError unreachable) {
            // Its work has ended too, or will when the server notices the closed socket.
            lease.connection().close();
        }
    }

    private Pooled pooled(Shard shard) {
        return requireNonNull(pools.get(shard));
    }

    @Override
    public void close() {
        pools.values().forEach(pooled -> pooled.pool().close());
    }
}
