package io.shardgate.proxy.statement.locks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Takes LOCK TABLES locks on the shards, over dedicated connections, so that other proxies and direct clients see them.
 * A READ lock is MySQL's own. A WRITE lock would block the session's other connections, so it is held only until the
 * table's current users finish. After that, a GET_LOCK() lock keeps out other proxies' LOCK TABLES.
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
        List<AccessedTables.Use> ordered = locks.stream()
                .filter(use -> !use.table().name().isEmpty())
                .sorted(Comparator.comparing(use -> use.table().toString()))
                .toList();
        Map<ShardConnection, List<AccessedTables.Use>> byShard = new LinkedHashMap<>();
        for (AccessedTables.Use use : ordered) {
            List<ShardConnection> holders = connectionsOf(context, pools, use);
            holders.forEach(connection -> byShard.computeIfAbsent(connection, key -> new ArrayList<>())
                    .add(use));
            retry.accept(() -> !holders.getFirst()
                    .query("SELECT 1 FROM DUAL WHERE GET_LOCK(" + lockName(use) + ", 1) LIMIT 1")
                    .isEmpty());
        }
        byShard.forEach((connection, uses) -> {
            retry.accept(() -> tryLock(connection, uses));
            List<AccessedTables.Use> reads =
                    uses.stream().filter(use -> !use.write()).toList();
            if (reads.size() < uses.size()) {
                retry.accept(() -> tryLock(connection, reads));
            }
        });
        ordered.stream()
                .filter(use -> !use.write())
                .forEach(use -> connectionsOf(context, pools, use)
                        .getFirst()
                        .execute("DO RELEASE_LOCK(" + lockName(use) + ")"));
    }

    void unlock() {
        for (ShardConnection connection : connections.values()) {
            try {
                connection.execute("UNLOCK TABLES");
                connection.execute("DO RELEASE_ALL_LOCKS()");
            } catch (SqlError e) {
                connection.backend().close();
            }
            connection.release();
        }
        connections.clear();
    }

    /** A shard whose lock connection has closed, which has released its locks. */
    Optional<Shard> lost() {
        return connections.values().stream()
                .filter(connection -> !connection.backend().isOpen())
                .map(ShardConnection::shard)
                .findFirst();
    }

    private List<ShardConnection> connectionsOf(StatementContext context, ShardPools pools, AccessedTables.Use use) {
        Keyspace keyspace = context.keyspace(use.table().keyspace());
        SessionState session = context.session();
        return StoredTable.shardsOf(
                        keyspace, keyspace.tableOrUnlisted(use.table().name()))
                .stream()
                .map(shard -> connections.computeIfAbsent(
                        shard,
                        key -> pools.acquire(shard, session, !connections.isEmpty())
                                .use(session.settings().with(SETTINGS))))
                .toList();
    }

    private static boolean tryLock(ShardConnection connection, List<AccessedTables.Use> uses) {
        String tables = uses.stream()
                .map(use -> SqlTemplate.quote(use.table().name()) + (use.write() ? " WRITE" : " READ"))
                .collect(Collectors.joining(", "));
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

    private static String lockName(AccessedTables.Use use) {
        return "SHA2(CONCAT('_shardgate table ', HEX(DATABASE()), '.%s'), 256)"
                .formatted(HexFormat.of().formatHex(use.table().name().getBytes(UTF_8)));
    }
}
