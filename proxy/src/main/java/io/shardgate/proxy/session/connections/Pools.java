package io.shardgate.proxy.session.connections;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendSettings;
import io.shardgate.proxy.mysql.client.PoolSettings;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Predicate;

/**
 * All connection pools of the proxy. A reload keeps each pool whose settings are unchanged. Any other pool closes when
 * the last configuration that uses it does.
 */
public final class Pools implements ServerHealth.Listener {
    private final EventLoopGroup loops;
    private final Map<Key, Shared> open = new HashMap<>();

    private final Map<Account, ServerShare> shares = new HashMap<>();
    private final PendingCommits pendingCommits = new PendingCommits();

    /** Each pool's server. Weak, so that a closed pool stays listed while a session holds one of its connections. */
    private final Map<ShardPool, Address> inUse = new WeakHashMap<>();

    /** A pool's identity. It includes the CA file's modification time, so that a renewed CA gets a new pool. */
    private record Key(BackendSettings backend, PoolSettings settings, long authorityModified) {}

    /** Connections are budgeted by server and user, because max_user_connections limits each account. */
    private record Account(Address server, String user) {}

    /** A pool, reference-counted by the {@link ShardPools} that use it. */
    final class Shared {
        private final Key key;
        private final Server server;
        private final ClientNames names;
        private final ShardPool pool;

        private int users;

        private Shared(Key key, Server server, Shard shard) {
            this.key = key;
            this.server = server;
            names = new ClientNames(key.backend().database(), shard.keyspace());
            pool = new ShardPool(key.backend(), key.settings(), shareOf(server), loops, () -> {});
            inUse.put(pool, server.address());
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

    /** Kept here, like the pools, so that pending commits survive a reload. */
    PendingCommits pendingCommits() {
        return pendingCommits;
    }

    public synchronized int borrowed() {
        return inUse.keySet().stream()
                .map(ShardPool::counters)
                .mapToInt(counters -> counters.open() - counters.idle())
                .sum();
    }

    void closeConnections(Predicate<Address> servers) {
        poolsOf(servers)
                .forEach(pool -> pool.closeConnections("a fence in the cluster has closed the connection; try again"));
    }

    @Override
    public void answering(Address server) {
        poolsOf(server::equals).forEach(ShardPool::resume);
    }

    @Override
    public void silent(Address server, String reason) {
        poolsOf(server::equals).forEach(pool -> pool.suspend(reason));
    }

    @Override
    public synchronized ServerShare shareOf(Server server) {
        return shares.computeIfAbsent(new Account(server.address(), server.user()), absent -> new ServerShare());
    }

    private synchronized List<ShardPool> poolsOf(Predicate<Address> servers) {
        return Lists.filter(inUse.keySet(), pool -> servers.test(inUse.get(pool)));
    }

    /** Finds or opens the pool with these settings. The caller must call {@link Shared#leave} when done. */
    synchronized Shared join(
            Shard shard, Server server, String database, PoolSettings settings, ShardPool.Admission admission) {
        Path authority = server.tls().certificateAuthority();
        Key key = new Key(
                server.backendSettings(shard, database),
                settings,
                authority == null ? 0 : authority.toFile().lastModified());
        Shared shared = open.computeIfAbsent(key, absent -> new Shared(key, server, shard));
        shared.pool.admitWith(admission);
        shared.users++;
        return shared;
    }
}
