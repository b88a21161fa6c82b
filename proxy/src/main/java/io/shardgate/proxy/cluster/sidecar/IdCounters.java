package io.shardgate.proxy.cluster.sidecar;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.ID_COUNTERS;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores the next free id of each table, in the sidecar's id counters or in Vitess-style sequence tables. */
public final class IdCounters {
    /** How long a proxy may rely on what it saw of a counter. */
    public static final Duration LEASE = Duration.ofMillis(250);

    private static final Logger LOG = LoggerFactory.getLogger(IdCounters.class);

    private static final String ROW = " WHERE shard_database = ? AND table_name = ?";
    private static final String LEASE_END = "UTC_TIMESTAMP(6) + INTERVAL " + LEASE.toNanos() / 1000 + " MICROSECOND";

    /** Based on the time, so that a reset gets a higher generation than earlier resets even if the row was lost or restored. */
    private static final String NEXT_GENERATION =
            "GREATEST(generation + 1, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)))";

    private final Topology topology;
    private final ControlPools pools;
    private final ShardIds shards;

    /**
     * A counter as {@link #visit} finds it.
     *
     * @param next the lowest id that no proxy has reserved
     * @param generation rises with each reset
     * @param token the token that the last visit stored
     * @param generatingFor how much longer other proxies may hand out ids that they reserved earlier
     */
    public record Found(BigInteger next, long generation, long token, Duration generatingFor) {}

    /**
     * Lower bounds that the caller knows for the counter. A stored value below them has been lost or restored.
     *
     * @param reached the highest value that the caller has seen in this {@code generation}
     * @param onShards the lowest id above all ids that the shards had before the visit
     */
    public record Evidence(long generation, BigInteger reached, BigInteger onShards) {
        static final Evidence NONE = new Evidence(0, BigInteger.ZERO, BigInteger.ZERO);

        private BigInteger reachedIn(long stored) {
            return stored > generation ? BigInteger.ZERO : reached;
        }
    }

    /** @param next 0 if the column is NULL */
    private record Stored(BigInteger next, long generation, long token, Duration generatingFor, Duration knownFor) {
        boolean isTrusted(Evidence evidence) {
            return next.signum() > 0
                    && !CounterToken.isBroken(token, next)
                    && next.compareTo(evidence.onShards().max(evidence.reachedIn(generation))) >= 0;
        }
    }

    /** The ids from {@code first} up to, but not including, {@code end}. */
    public record Block(BigInteger first, BigInteger end) {}

    public IdCounters(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
        this.shards = new ShardIds(topology, pools);
    }

    public ShardIds shards() {
        return shards;
    }

    /**
     * Locks a table's counter, sets it to the value that {@code advance} returns, and returns its new token. A counter
     * that is missing or has gone back is rebuilt instead; the result is then empty, and the caller must retry.
     */
    public Optional<Long> visit(
            StoredTable table, Evidence evidence, boolean generating, Function<Found, BigInteger> advance) {
        record Outcome(boolean trusted, long token) {}
        Outcome outcome = locked(table.name(), (connection, stored) -> {
            if (!stored.isTrusted(evidence)) {
                return new Outcome(false, distrust(connection, table.name(), stored));
            }
            BigInteger next = advance.apply(
                    new Found(stored.next(), stored.generation(), stored.token(), stored.generatingFor()));
            String leases = ", known_until = " + LEASE_END + (generating ? ", generating_until = " + LEASE_END : "");
            return new Outcome(true, store(connection, table.name(), next, leases));
        });
        if (outcome.trusted()) {
            return Optional.of(outcome.token());
        }
        // Other proxies may hold blocks that the row has forgotten. It grants none now, so all expire in one lease.
        Pause.of(LEASE);
        start(table, outcome.token(), evidence);
        return Optional.empty();
    }

    private long distrust(Connection connection, TableName table, Stored stored) throws SQLException {
        if (CounterToken.isBroken(stored.token(), stored.next())) {
            return stored.token();
        }
        long token = CounterToken.broken(stored.next());
        update(connection, table, "token = " + token);
        return token;
    }

    /**
     * Restarts the counter above the shards' ids. The shards are read without the row's lock, so a changed token
     * discards the result.
     */
    private void start(StoredTable table, long token, Evidence evidence) {
        BigInteger free = firstFreeId(table);
        locked(table.name(), (connection, stored) -> {
            if (stored.token() == token) {
                BigInteger next = free.max(stored.next()).max(evidence.reachedIn(stored.generation()));
                store(connection, table.name(), next, "");
                if (stored.next().signum() > 0 && stored.next().compareTo(next) < 0) {
                    LOG.warn(
                            "The id counter of {} was behind: raised it from {} to {}",
                            table.name(),
                            stored.next(),
                            next);
                }
            }
            return true;
        });
    }

    /** The highest AUTO_INCREMENT value among the shards, which every insert and {@code AUTO_INCREMENT=n} raise. */
    public BigInteger firstFreeId(StoredTable table) {
        return shards.firstFree(table, ShardIds.Witness.COUNTERS);
    }

    /** Raises the counter to {@code free} before another table, whose ids are all lower, takes over the name. */
    public void raise(TableName table, BigInteger free) {
        locked(table, (connection, stored) -> {
            if (stored.isTrusted(Evidence.NONE)) {
                store(connection, table, stored.next().max(free), "");
            }
            Pause.of(stored.knownFor());
            return true;
        });
    }

    /** Waits until no proxy relies on the counter, and starts it afresh from the shards. */
    public void reset(StoredTable table) {
        long token = CounterToken.broken(BigInteger.ZERO);
        locked(table.name(), (connection, stored) -> {
            Pause.of(stored.knownFor());
            update(connection, table.name(), "next_id = NULL, generation = " + NEXT_GENERATION + ", token = " + token);
            return true;
        });
        start(table, token, Evidence.NONE);
    }

    /** Reads the counter without changing it. Empty if the counter hasn't been started. */
    public Optional<BigInteger> read(TableName table) {
        return peek(table).map(Stored::next).filter(next -> next.signum() > 0);
    }

    public long generation(TableName table) {
        return peek(table).map(Stored::generation).orElse(0L);
    }

    private Optional<Stored> peek(TableName table) {
        Shard home = home(table);
        try (Connection connection = pools.connect(topology.location(home).primary())) {
            return read(connection, table, "");
        } catch (SQLException e) {
            throw Jdbc.failure(home, e);
        }
    }

    /**
     * Reserves at least {@code count} ids, in whole multiples of the sequence's {@code cache}.
     *
     * @param reached the end of the caller's last block
     * @param onShards the lowest id above all ids in the tables that use the sequence, read before this call
     */
    public Block takeFromSequence(StoredTable sequence, BigInteger count, BigInteger reached, BigInteger onShards) {
        Shard shard = sequence.shards().getFirst();
        String name = nameOf(sequence);
        try (Connection connection = pools.connect(topology.location(shard).primary())) {
            connection.setAutoCommit(false);
            Block block = Jdbc.query(
                            connection,
                            "SELECT next_id, cache FROM " + name
                                    + " WHERE id = 0 AND next_id >= 0 AND cache > 0 FOR UPDATE",
                            row -> {
                                BigInteger next = row.getBigDecimal(1).toBigInteger();
                                BigInteger cache = row.getBigDecimal(2).toBigInteger();
                                // The proxy that wrote the highest id may still hold up to {@code cache} ids above it.
                                boolean behind = onShards.compareTo(next.max(BigInteger.ONE)) > 0;
                                return block((behind ? onShards.add(cache) : next).max(reached), cache, count);
                            })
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

    /** Reads the sequence without changing it. Empty if its table has no row yet. */
    public Optional<BigInteger> readSequence(StoredTable sequence) {
        Shard shard = sequence.shards().getFirst();
        try (Connection connection = pools.connect(topology.location(shard).primary())) {
            return Jdbc.firstColumn(
                            connection, "SELECT next_id FROM " + nameOf(sequence) + " WHERE id = 0 AND next_id >= 0")
                    .stream()
                    .findFirst()
                    .map(BigInteger::new);
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    private String nameOf(StoredTable sequence) {
        return SqlTemplate.quote(topology.location(sequence.shards().getFirst()).database()) + "."
                + SqlTemplate.quote(sequence.name().name());
    }

    private static Block block(BigInteger first, BigInteger cache, BigInteger count) {
        BigInteger caches = count.add(cache).subtract(BigInteger.ONE).divide(cache);
        return new Block(first, first.add(caches.multiply(cache)));
    }

    private interface Work<T> {
        T run(Connection connection, Stored stored) throws SQLException;
    }

    private <T> T locked(TableName table, Work<T> work) {
        Shard home = home(table);
        try (Connection connection = pools.connect(topology.location(home).primary())) {
            connection.setAutoCommit(false);
            T result = work.run(connection, lock(connection, table));
            connection.commit();
            return result;
        } catch (SQLException e) {
            throw Jdbc.failure(home, e);
        }
    }

    private Stored lock(Connection connection, TableName table) throws SQLException {
        Optional<Stored> stored = read(connection, table, " FOR UPDATE");
        if (stored.isPresent()) {
            return stored.get();
        }
        ID_COUNTERS.write(
                connection,
                "INSERT INTO " + ID_COUNTERS + " (shard_database, table_name) VALUES (?, ?)"
                        + " ON DUPLICATE KEY UPDATE token = token",
                key(table));
        return read(connection, table, " FOR UPDATE").orElseThrow();
    }

    private Optional<Stored> read(Connection connection, TableName table, String locking) throws SQLException {
        String sql = "SELECT IFNULL(next_id, 0), generation, token,"
                + " TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), generating_until),"
                + " TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), known_until) FROM " + ID_COUNTERS + ROW + locking;
        return ID_COUNTERS
                .read(
                        connection,
                        sql,
                        key(table),
                        row -> new Stored(
                                row.getBigDecimal(1).toBigInteger(),
                                row.getLong(2),
                                row.getLong(3),
                                left(row.getLong(4)),
                                left(row.getLong(5))))
                .stream()
                .findFirst();
    }

    private static Duration left(long microseconds) {
        return Duration.ofNanos(Math.clamp(microseconds, 0, LEASE.toNanos() / 1000) * 1000L);
    }

    private long store(Connection connection, TableName table, BigInteger next, String moreAssignments)
            throws SQLException {
        long token = CounterToken.sealing(next);
        update(connection, table, "next_id = " + next + ", token = " + token + moreAssignments);
        return token;
    }

    private void update(Connection connection, TableName table, String assignments) throws SQLException {
        Jdbc.update(connection, "UPDATE " + ID_COUNTERS + " SET " + assignments + ROW, key(table));
    }

    private List<String> key(TableName table) {
        return List.of(location(table).database(), table.name());
    }

    /** The server and database under which a table's counter is stored. */
    public Topology.Location location(TableName table) {
        return topology.location(home(table));
    }

    private Shard home(TableName table) {
        return topology.vschema()
                .keyspace(table.keyspace())
                .orElseThrow()
                .shards()
                .getFirst();
    }
}
