package io.shardgate.proxy.session.connections;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.cluster.health.ServerWatch;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendSettings;
import io.shardgate.proxy.mysql.client.PoolSettings;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.vschema.Shard;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * The proxy's connection pools. A reload keeps those whose settings it leaves alone; the others close with their last
 * user.
 */
public final class Pools implements ServerWatch.Listener {
    private final EventLoopGroup loops;
    private final Map<Key, Shared> open = new HashMap<>();

    private final Map<Account, ServerShare> shares = new HashMap<>();
    private final PendingCommits owedCommits = new PendingCommits();

    /** Includes the closed pools from which a session still has a connection. */
    private final Map<ShardPool, Address> inUse = new WeakHashMap<>();

    /** A renewed file of certificate authorities takes new connections. */
    private record Key(BackendSettings backend, PoolSettings settings, long authorityModified) {}

    /** An account may have a limit of its own. */
    private record Account(Address server, String user) {}

    /** A pool, and the server that its connections go to. */
    final class Shared implements ShardPool.Admission {
        private final Key key;
        private final Server server;
        private final ClientNames names;
        private final ShardPool pool;
        private volatile ShardPool.Admission admission = () -> {};
        private int users;

        private Shared(Key key, Server server, Shard shard) {
            this.key = key;
            this.server = server;
            names = new ClientNames(key.backend().database(), shard.keyspace());
            pool = new ShardPool(key.backend(), key.settings(), shareOf(server), loops, this);
            inUse.put(pool, server.address());
        }

        @Override
        public void beforeConnecting() {
            admission.beforeConnecting();
        }

        @Override
        public void reached(String run) {
            admission.reached(run);
        }

        ShardPool pool() {
            return pool;
        }

        ClientNames names() {
            return names;
        }

        Server server() {
            return server;
        }

        void leave() {
            synchronized (Pools.this) {
                if (--users == 0) {
                    open.remove(key);
                    pool.close();
                }
            }
        }
    }

    public Pools(EventLoopGroup loops) {
        this.loops = loops;
    }

    /** They outlast a reload, as the pools do. */
    PendingCommits owedCommits() {
        return owedCommits;
    }

    public synchronized int borrowed() {
        return inUse.keySet().stream()
                .map(ShardPool::counters)
                .mapToInt(counters -> counters.open() - counters.idle())
                .sum();
    }

    @Override
    public void answering(Address server) {
        poolsOf(server).forEach(ShardPool::resume);
    }

    @Override
    public void silent(Address server, String reason) {
        poolsOf(server).forEach(pool -> pool.suspend(reason));
    }

    @Override
    public synchronized ServerShare shareOf(Server server) {
        return shares.computeIfAbsent(new Account(server.address(), server.user()), absent -> new ServerShare());
    }

    private synchronized List<ShardPool> poolsOf(Address server) {
        return inUse.keySet().stream()
                .filter(pool -> server.equals(inUse.get(pool)))
                .toList();
    }

    /** The caller must {@link Shared#leave} it. */
    synchronized Shared join(
            Shard shard, Server server, String database, PoolSettings settings, ShardPool.Admission admission) {
        Path authority = server.tls().certificateAuthority();
        Key key = new Key(
                server.backendSettings(shard, database),
                settings,
                authority == null ? 0 : authority.toFile().lastModified());
        Shared shared = open.computeIfAbsent(key, absent -> new Shared(key, server, shard));
        shared.admission = admission;
        shared.users++;
        return shared;
    }
}
