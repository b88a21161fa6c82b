package io.shardgate.proxy.statement.locks;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Takes LOCK TABLES locks on the shards, over dedicated connections, for the sake of direct clients and prepared XA
 * branches. A READ lock is MySQL's own. A WRITE lock would block the session's other connections, so it is held only
 * until the table's current users finish.
 */
final class ShardLocks {
    /** Each lock attempt times out after a second, so that the session notices when it is killed. */
    private static final Map<String, String> SETTINGS = Map.of("lock_wait_timeout", "1", "wait_timeout", "31536000");

    private final Map<Shard, ShardConnection> connections = new LinkedHashMap<>();

    /** Takes the locks on their tables' shards. {@code retry} repeats an attempt until it succeeds, or throws. */
    void lock(
            StatementContext context,
            ShardPools pools,
            Set<AccessedTables.Use> locks,
            Consumer<BooleanSupplier> retry) {
        Map<ShardConnection, List<AccessedTables.Use>> byShard = new LinkedHashMap<>();
        for (AccessedTables.Use use : locks) {
            if (!use.table().name().isEmpty()) {
                connectionsOf(context, pools, use)
                        .forEach(connection -> byShard.computeIfAbsent(connection, key -> new ArrayList<>())
                                .add(use));
            }
        }
        byShard.forEach((connection, uses) -> {
            retry.accept(() -> tryLock(connection, uses));
            List<AccessedTables.Use> reads = Lists.filter(uses, use -> !use.write());
            if (reads.size() < uses.size()) {
                retry.accept(() -> tryLock(connection, reads));
            }
        });
    }

    void unlock() {
        for (ShardConnection connection : connections.values()) {
            try {
                connection.execute("UNLOCK TABLES");
            } catch (SqlError e) {
                connection.backend().close();
            }
            connection.release();
        }
        connections.clear();
    }

    /** A shard whose lock connection has closed, which has released its locks. A fence closes them all. */
    Optional<Shard> lost(boolean fenced) {
        return connections.values().stream()
                .filter(connection -> fenced || !connection.backend().isOpen())
                .map(ShardConnection::shard)
                .findFirst();
    }

    private List<ShardConnection> connectionsOf(StatementContext context, ShardPools pools, AccessedTables.Use use) {
        Keyspace keyspace = context.keyspace(use.table().keyspace());
        SessionState session = context.session();
        Function<Shard, ShardConnection> connect = shard -> pools.acquire(shard, session, !connections.isEmpty())
                .use(session.settings().with(SETTINGS));
        return Lists.map(keyspace.shardsOf(use.table().name()), shard -> connections.computeIfAbsent(shard, connect));
    }

    private static boolean tryLock(ShardConnection connection, List<AccessedTables.Use> uses) {
        String tables = Lists.join(
                ", ", uses, use -> SqlTemplate.quote(use.table().name()) + (use.write() ? " WRITE" : " READ"));
        try {
            connection.execute(uses.isEmpty() ? "UNLOCK TABLES" : "LOCK TABLES " + tables);
            return true;
        } catch (ServerError e) {
            if (e.kind() != ErrorCode.Kind.RETRYABLE) {
                throw e;
            }
            return false;
        }
    }
}
