package io.shardgate.proxy.control;

import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The rows that number tables: our own counters, and Vitess's sequence tables. */
public final class IdCounters {
    /** How long a proxy may rely on what it saw of a counter. */
    public static final Duration LEASE = Duration.ofMillis(250);

    private final OwnTable counters = new OwnTable("id_counters", """
            shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(256) NOT NULL, next_id DECIMAL(21),
            generation BIGINT NOT NULL DEFAULT 0, token BIGINT NOT NULL DEFAULT 0,
            generating_until DATETIME(6), known_until DATETIME(6),
            PRIMARY KEY (shard_database, table_name)""");
    private static final String ROW = " WHERE shard_database = ? AND table_name = ?";
    private static final String LEASE_END = "UTC_TIMESTAMP(6) + INTERVAL " + LEASE.toNanos() / 1000 + " MICROSECOND";

    private final Topology topology;
    private final ControlPools pools;

    /**
     * A counter as a visit finds it.
     *
     * @param next the lowest id that no proxy has reserved
     * @param generation how often it has been reset
     * @param token that of the last visit
     * @param generatingFor how much longer earlier visitors may hand out ids
     */
    public record Found(BigInteger next, long generation, long token, Duration generatingFor) {}

    private record Stored(
            @Nullable BigDecimal next, long generation, long token, Duration generatingFor, Duration knownFor) {}

    /** The ids from {@code first} up to, but not including, {@code end}. */
    public record Block(BigInteger first, BigInteger end) {}

    IdCounters(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
    }

    /** Locks a table's counter and gives it the value that {@code advance} returns. */
    public void visit(StoredTable table, long token, boolean generating, Function<Found, BigInteger> advance) {
        while (true) {
            Optional<Long> unset = locked(table.name(), (connection, stored) -> {
                if (stored.next() == null) {
                    return Optional.of(stored.generation());
                }
                BigInteger next = advance.apply(new Found(
                        stored.next().toBigInteger(), stored.generation(), stored.token(), stored.generatingFor()));
                String leases = "known_until = " + LEASE_END + (generating ? ", generating_until = " + LEASE_END : "");
                update(connection, table.name(), "next_id = %s, token = %s, %s".formatted(next, token, leases));
                return Optional.empty();
            });
            if (unset.isEmpty()) {
                return;
            }
            start(table, unset.get());
        }
    }

    /** The shards are asked with no lock held, so the generation tells whether their answer is still good. */
    private void start(StoredTable table, long generation) {
        BigInteger first = firstFreeId(table);
        locked(table.name(), (connection, stored) -> {
            if (stored.next() == null && stored.generation() == generation) {
                update(connection, table.name(), "next_id = " + first);
            }
            return true;
        });
    }

    /** The highest of the shards' own counters, which every row written and {@code AUTO_INCREMENT=n} raise. */
    public BigInteger firstFreeId(StoredTable table) {
        BigInteger first = BigInteger.ONE;
        for (Shard shard : table.shards()) {
            Topology.Location location = topology.location(shard);
            try (Connection connection = pools.connect(location.primary())) {
                Jdbc.execute(connection, "SET information_schema_stats_expiry = 0");
                first = Jdbc.firstColumn(
                                connection,
                                """
                                SELECT AUTO_INCREMENT FROM information_schema.TABLES
                                WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND AUTO_INCREMENT IS NOT NULL""",
                                location.database(),
                                table.name().name())
                        .stream()
                        .map(BigInteger::new)
                        .reduce(first, BigInteger::max);
            } catch (SQLException e) {
                throw Jdbc.failure(shard, e);
            }
        }
        return first;
    }

    /** For a name that is about to stand for another table, whose rows have the ids below {@code free}. */
    public void raise(TableName table, BigInteger free) {
        locked(table, (connection, stored) -> {
            update(connection, table, "next_id = GREATEST(next_id, " + free + "), token = 0");
            Pause.of(stored.knownFor());
            return true;
        });
    }

    /** Waits until no proxy relies on the counter, and makes the next visit start it afresh from the shards. */
    public void reset(TableName table) {
        locked(table, (connection, stored) -> {
            Pause.of(stored.knownFor());
            update(connection, table, "next_id = NULL, generation = generation + 1, token = 0");
            return true;
        });
    }

    /** Raises a sequence's {@code next_id} by the smallest multiple of its {@code cache} that holds the count. */
    public Block takeFromSequence(StoredTable sequence, BigInteger count) {
        Shard shard = sequence.shards().getFirst();
        Topology.Location location = topology.location(shard);
        String name = SqlTemplate.quote(location.database()) + "."
                + SqlTemplate.quote(sequence.name().name());
        try (Connection connection = pools.connect(location.primary())) {
            connection.setAutoCommit(false);
            Block block = Jdbc.query(
                            connection,
                            "SELECT next_id, cache FROM " + name
                                    + " WHERE id = 0 AND next_id >= 0 AND cache > 0 FOR UPDATE",
                            List.of(),
                            row -> block(
                                    row.getBigDecimal(1).toBigInteger(),
                                    row.getBigDecimal(2).toBigInteger(),
                                    count))
                    .stream()
                    .findFirst()
                    .orElseThrow(() -> ErrorCode.SEQUENCE_NOT_SET_UP.error(sequence.name()));
            Jdbc.execute(connection, "UPDATE " + name + " SET next_id = " + block.end() + " WHERE id = 0");
            connection.commit();
            return block;
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    private static Block block(BigInteger first, BigInteger cache, BigInteger count) {
        BigInteger caches = count.subtract(BigInteger.ONE).divide(cache).add(BigInteger.ONE);
        return new Block(first, first.add(caches.multiply(cache)));
    }

    private interface Work<T> {
        T run(Connection connection, Stored stored) throws SQLException;
    }

    private <T> T locked(TableName table, Work<T> work) {
        Shard home = home(table);
        try (Connection connection = pools.connect(topology.location(home).primary())) {
            counters.ensure(topology.location(home).primary(), connection);
            connection.setAutoCommit(false);
            // This locks the row, whether or not it was there, and no gap.
            Jdbc.update(
                    connection,
                    "INSERT INTO " + counters + " (shard_database, table_name) VALUES (?, ?)"
                            + " ON DUPLICATE KEY UPDATE token = token",
                    key(table));
            String sql =
                    "SELECT next_id, generation, token, TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), generating_until),"
                            + " TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), known_until) FROM " + counters + ROW
                            + " FOR UPDATE";
            Stored stored = Jdbc.query(
                            connection,
                            sql,
                            key(table),
                            row -> new Stored(
                                    row.getBigDecimal(1),
                                    row.getLong(2),
                                    row.getLong(3),
                                    left(row.getLong(4)),
                                    left(row.getLong(5))))
                    .getFirst();
            T result = work.run(connection, stored);
            connection.commit();
            return result;
        } catch (SQLException e) {
            throw Jdbc.failure(home, e);
        }
    }

    private static Duration left(long microseconds) {
        return Duration.ofNanos(Math.clamp(microseconds, 0, LEASE.toNanos() / 1000) * 1000L);
    }

    private void update(Connection connection, TableName table, String assignments) throws SQLException {
        Jdbc.update(connection, "UPDATE " + counters + " SET " + assignments + ROW, key(table));
    }

    private List<String> key(TableName table) {
        return List.of(topology.location(home(table)).database(), table.name());
    }

    private Shard home(TableName table) {
        return topology.vschema()
                .keyspace(table.keyspace())
                .orElseThrow()
                .shards()
                .getFirst();
    }
}
