package io.shardgate.proxy.locks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.splice.SqlTemplate;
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
 * The part of LOCK TABLES that other proxies and direct clients feel, on connections that do nothing else. A READ lock
 * is MySQL's own. A WRITE lock would shut out the session itself, so it is taken only to wait for those who use the
 * table; a named lock then keeps out other proxies' LOCK TABLES.
 */
final class ShardLocks {
    private static final int LOCK_WAIT_TIMEOUT = 1205;
    /** Each attempt is short, so that the session notices when it is killed. */
    private static final Map<String, String> SETTINGS = Map.of("lock_wait_timeout", "1", "wait_timeout", "31536000");

    private final Map<Shard, Lease> leases = new LinkedHashMap<>();

    /** @param retry repeats an attempt until it succeeds, or throws */
    void lock(Execution execution, Set<Footprint.Use> locks, Consumer<BooleanSupplier> retry) {
        List<Footprint.Use> ordered = locks.stream()
                .filter(use -> !use.table().name().isEmpty())
                .sorted(Comparator.comparing(use -> use.table().toString()))
                .toList();
        Map<Lease, List<Footprint.Use>> byShard = new LinkedHashMap<>();
        for (Footprint.Use use : ordered) {
            List<Lease> holders = leasesOf(execution, use);
            holders.forEach(lease ->
                    byShard.computeIfAbsent(lease, key -> new ArrayList<>()).add(use));
            retry.accept(() -> !holders.getFirst()
                    .query("SELECT 1 FROM DUAL WHERE GET_LOCK(" + lockName(use) + ", 1) LIMIT 1")
                    .isEmpty());
        }
        byShard.forEach((lease, uses) -> {
            retry.accept(() -> tryLock(lease, uses));
            List<Footprint.Use> reads =
                    uses.stream().filter(use -> !use.write()).toList();
            if (reads.size() < uses.size()) {
                retry.accept(() -> tryLock(lease, reads));
            }
        });
        ordered.stream()
                .filter(use -> !use.write())
                .forEach(use -> leasesOf(execution, use).getFirst().execute("DO RELEASE_LOCK(" + lockName(use) + ")"));
    }

    void unlock() {
        for (Lease lease : leases.values()) {
            try {
                lease.execute("UNLOCK TABLES");
                lease.execute("DO RELEASE_ALL_LOCKS()");
            } catch (SqlError e) {
                lease.connection().close();
            }
            lease.release();
        }
        leases.clear();
    }

    /** A shard whose connection has gone, and its locks with it. */
    Optional<Shard> lost() {
        return leases.values().stream()
                .filter(lease -> !lease.connection().isOpen())
                .map(Lease::shard)
                .findFirst();
    }

    private List<Lease> leasesOf(Execution execution, Footprint.Use use) {
        Keyspace keyspace = execution.keyspace(use.table().keyspace());
        SessionState session = execution.session();
        return StoredTable.shardsOf(
                        keyspace, keyspace.tableOrUnlisted(use.table().name()))
                .stream()
                .map(shard -> leases.computeIfAbsent(
                        shard,
                        key -> execution
                                .services()
                                .shards()
                                .lease(shard, session, !leases.isEmpty())
                                .use(session.settings().with(SETTINGS))))
                .toList();
    }

    private static boolean tryLock(Lease lease, List<Footprint.Use> uses) {
        String tables = uses.stream()
                .map(use -> SqlTemplate.quote(use.table().name()) + (use.write() ? " WRITE" : " READ"))
                .collect(Collectors.joining(", "));
        try {
            lease.execute(uses.isEmpty() ? "UNLOCK TABLES" : "LOCK TABLES " + tables);
            return true;
        } catch (ServerError e) {
            if (e.code() != LOCK_WAIT_TIMEOUT && e.code() != ErrorCode.DEADLOCK.number()) {
                throw e;
            }
            return false;
        }
    }

    private static String lockName(Footprint.Use use) {
        return "SHA2(CONCAT('_shardgate table ', HEX(DATABASE()), '.%s'), 256)"
                .formatted(HexFormat.of().formatHex(use.table().name().getBytes(UTF_8)));
    }
}
