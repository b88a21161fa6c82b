package io.shardgate.proxy.cluster.ids;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/** Reads from a table's shards which ids are in use. Unlike a counter, a shard can't lose track of an id whose row it holds. */
public final class ShardIds {
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private final Topology topology;
    private final ControlPools pools;

    /** Queries that timed out and are still running. They aren't repeated, so a frozen server delays only one insert. */
    private final Set<Asked> overdue = ConcurrentHashMap.newKeySet();

    /** {@code free} is above all ids on the shards that answered; {@code complete} tells whether all shards did. */
    public record Floor(BigInteger free, boolean complete) {}

    public enum Witness {
        /** The shards' own AUTO_INCREMENT, which also remembers deleted, uncommitted and rolled back rows. */
        COUNTERS,
        ROWS
    }

    private record Asked(Server server, String table, Witness witness) {}

    ShardIds(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
    }

    /** Whether an index starts with the id column, so that {@link Witness#ROWS} needs no table scan. */
    public static boolean findsHighestRowAtOnce(StoredTable table) {
        return table.generatedIdColumn().stream()
                .anyMatch(id -> table.schema().indexes().stream().anyMatch(index -> index.startsWith(id.name())));
    }

    /** The lowest id above all ids on all shards. Throws if a shard doesn't answer. */
    public BigInteger firstFree(StoredTable table, Witness witness) {
        List<CompletableFuture<BigInteger>> answers = new ArrayList<>();
        byServer(table).forEach((server, shards) -> answers.add(ask(server, shards, table, witness)));
        BigInteger free = BigInteger.ONE;
        for (CompletableFuture<BigInteger> answer : answers) {
            try {
                free = free.max(answer.get());
            } catch (ExecutionException e) {
                throw e.getCause() instanceof SqlError error ? error : new IllegalStateException(e);
            } catch (InterruptedException e) {
                throw interrupted();
            }
        }
        return free;
    }

    /** As {@link #firstFree}, but skips the shards that fail or take over a second. */
    public Floor look(StoredTable table, Witness witness) {
        Map<Server, List<Shard>> servers = byServer(table);
        Map<Asked, CompletableFuture<BigInteger>> answers = new LinkedHashMap<>();
        servers.forEach((server, shards) -> {
            Asked asked = new Asked(server, table.name().toString(), witness);
            if (!overdue.contains(asked)) {
                answers.put(asked, ask(server, shards, table, witness));
            }
        });
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        BigInteger free = BigInteger.ONE;
        boolean complete = answers.size() == servers.size();
        for (Map.Entry<Asked, CompletableFuture<BigInteger>> answer : answers.entrySet()) {
            try {
                free = free.max(answer.getValue().get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS));
            } catch (ExecutionException | TimeoutException e) {
                complete = false;
                overdue.add(answer.getKey());
                answer.getValue().whenComplete((id, failure) -> overdue.remove(answer.getKey()));
            } catch (InterruptedException e) {
                throw interrupted();
            }
        }
        return new Floor(free, complete);
    }

    private Map<Server, List<Shard>> byServer(StoredTable table) {
        return table.shards().stream().collect(Collectors.groupingBy(topology::primary));
    }

    private CompletableFuture<BigInteger> ask(Server server, List<Shard> shards, StoredTable table, Witness witness) {
        List<String> databases = shards.stream().map(topology::database).toList();
        return CompletableFuture.supplyAsync(
                () -> {
                    try (Connection connection = pools.connect(server)) {
                        List<BigDecimal> found = witness == Witness.COUNTERS
                                ? counters(connection, databases, table)
                                : aboveRows(connection, databases, table);
                        return found.stream().map(BigDecimal::toBigInteger).reduce(BigInteger.ONE, BigInteger::max);
                    } catch (SQLException e) {
                        throw Jdbc.failure(shards.getFirst(), e);
                    }
                },
                Thread::startVirtualThread);
    }

    private static List<BigDecimal> counters(Connection connection, List<String> databases, StoredTable table)
            throws SQLException {
        List<String> parameters = Lists.concat(databases, List.of(table.name().name()));
        return Jdbc.query(
                connection,
                "SELECT IFNULL(AUTO_INCREMENT, 1) FROM information_schema.TABLES WHERE TABLE_SCHEMA IN (%s) AND TABLE_NAME = ?"
                        .formatted(String.join(",", Collections.nCopies(databases.size(), "?"))),
                parameters,
                row -> row.getBigDecimal(1));
    }

    private static List<BigDecimal> aboveRows(Connection connection, List<String> databases, StoredTable table)
            throws SQLException {
        String column =
                SqlTemplate.quote(table.generatedIdColumn().orElseThrow().name());
        String sql = databases.stream()
                .map(database -> "SELECT CAST(IFNULL(MAX(%s), 0) AS DECIMAL(65)) + 1 FROM %s"
                        .formatted(column, table.quotedIn(database)))
                .collect(Collectors.joining(" UNION ALL "));
        // A short lock timeout, as the client that waits for this query may itself hold LOCK TABLES on the table.
        return Jdbc.query(
                connection,
                sql.replaceFirst("SELECT", "SELECT /*+ SET_VAR(lock_wait_timeout = 2) */"),
                row -> row.getBigDecimal(1));
    }

    private static SqlError interrupted() {
        Thread.currentThread().interrupt();
        return ErrorCode.QUERY_INTERRUPTED.error();
    }
}
