package io.shardgate.proxy.cluster.ids;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.ID_COUNTERS;
import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.KEYSPACE_ID_COUNTERS;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.home.KeyspaceTable;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the next free id of each table, in a counter on the home or in a Vitess-style sequence table. Both change only
 * by compare-and-set, so a proxy that freezes blocks no other.
 */
public final class IdCounters {
    /** How long a proxy may rely on what it saw of a counter. */
    public static final Duration LEASE = Duration.ofMillis(250);

    private static final Logger LOG = LoggerFactory.getLogger(IdCounters.class);

    private static final KeyspaceTable.Definition TABLE = new KeyspaceTable.Definition(
            KEYSPACE_ID_COUNTERS, ID_COUNTERS, List.of("table_name", "next_id", "generation", "token"));
    private static final String ITEMS = "IFNULL(next_id, 0), generation, epoch, token,"
            + " TIMESTAMPDIFF(MICROSECOND, UTC_TIMESTAMP(6), generating_until)";
    private static final String LEASE_END = "UTC_TIMESTAMP(6) + INTERVAL " + LEASE.toNanos() / 1000 + " MICROSECOND";

    /** Based on the time, so that a reset gets a higher generation than earlier resets even if the row was lost or restored. */
    private static final String NEXT_GENERATION =
            "GREATEST(generation + 1, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)))";

    private final Topology topology;
    private final ControlPools pools;
    private final ShardIds shards;
    private final KeyspaceTable rows;
    private final Consumer<TableName> revoker;

    /**
     * A counter as {@link #visit} finds it.
     *
     * @param next the lowest id that no proxy has reserved; 0 if the counter hasn't been started
     * @param generation rises with each reset
     * @param epoch changes whenever the counter is started from the shards, after which it may repeat reserved ids
     * @param token the token that the last visit stored
     * @param generatingFor how much longer other proxies may hand out ids that they reserved earlier
     */
    public record Found(BigInteger next, long generation, long epoch, long token, Duration generatingFor) {
        private boolean isTrusted(Evidence evidence) {
            return next.signum() > 0
                    && !CounterToken.isBroken(token, next)
                    && next.compareTo(evidence.onShards().max(evidence.reachedIn(generation))) >= 0;
        }
    }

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

    /** The ids from {@code first} up to, but not including, {@code end}. */
    public record Block(BigInteger first, BigInteger end) {}

    private record SequenceRow(BigInteger next, BigInteger cache) {
        static SequenceRow read(ResultSet row) throws SQLException {
            return new SequenceRow(
                    row.getBigDecimal(1).toBigInteger(), row.getBigDecimal(2).toBigInteger());
        }
    }

    /** @param revoker implements {@link #revokeBlocks} */
    public IdCounters(Home home, Topology topology, ControlPools pools, Consumer<TableName> revoker) {
        this.topology = topology;
        this.pools = pools;
        this.shards = new ShardIds(topology, pools);
        this.rows = new KeyspaceTable(TABLE, home, topology, pools);
        this.revoker = revoker;
    }

    public ShardIds shards() {
        return shards;
    }

    /** Returns when no proxy relies on what it has seen of the table's counter so far. */
    public void revokeBlocks(TableName table) {
        revoker.accept(table);
    }

    /**
     * Sets a table's counter to the value that {@code advance} returns, and returns its new token. {@code advance} is
     * called again if another proxy came in between. A counter that is missing or has gone back is rebuilt instead; the
     * result is then empty, and the caller must retry.
     */
    public Optional<Long> visit(
            StoredTable table, Evidence evidence, boolean generating, Function<Found, BigInteger> advance) {
        while (true) {
            Found found = find(table.name());
            if (found.isTrusted(evidence)) {
                BigInteger next = advance.apply(found);
                long token = CounterToken.sealing(next);
                if (replace(table.name(), found, next, token, generating ? ", generating_until = " + LEASE_END : "")) {
                    return Optional.of(token);
                }
            } else if (CounterToken.isBroken(found.token(), found.next())) {
                start(table, found, evidence);
                return Optional.empty();
            } else {
                replace(table.name(), found, found.next(), CounterToken.broken(found.next()), "");
            }
        }
    }

    /** Restarts a counter that grants no blocks, above the shards' ids. Does nothing if the row has changed meanwhile. */
    private void start(StoredTable table, Found broken, Evidence evidence) {
        // Proxies may hold blocks that the row has forgotten.
        revokeBlocks(table.name());
        BigInteger next = firstFreeId(table).max(broken.next()).max(evidence.reachedIn(broken.generation()));
        long token = CounterToken.sealing(next);
        if (replace(table.name(), broken, next, token, ", generating_until = NULL, epoch = " + token)
                && broken.next().signum() > 0
                && broken.next().compareTo(next) < 0) {
            LOG.warn("The id counter of {} was behind: raised it from {} to {}", table.name(), broken.next(), next);
        }
    }

    /** The highest AUTO_INCREMENT value among the shards, which every insert and {@code AUTO_INCREMENT=n} raise. */
    public BigInteger firstFreeId(StoredTable table) {
        return shards.firstFree(table, ShardIds.Witness.COUNTERS);
    }

    /** Raises the counter to {@code free} before another table, whose ids are all lower, takes over the name. */
    public void raise(TableName table, BigInteger free) {
        Found found;
        BigInteger next;
        do {
            found = find(table);
            next = found.next().max(free);
        } while (found.isTrusted(Evidence.NONE) && !replace(table, found, next, CounterToken.sealing(next), ""));
        revokeBlocks(table);
    }

    /** Starts the counter afresh from the shards. */
    public void reset(StoredTable table) {
        long token = CounterToken.broken(BigInteger.ZERO);
        Found found;
        do {
            found = find(table.name());
        } while (!replace(table.name(), found, BigInteger.ZERO, token, ", generation = " + NEXT_GENERATION));
        start(table, new Found(BigInteger.ZERO, 0, 0, token, Duration.ZERO), Evidence.NONE);
    }

    /** Reads the counter without changing it. Empty if the counter hasn't been started. */
    public Optional<BigInteger> read(TableName table) {
        return peek(table).map(Found::next).filter(next -> next.signum() > 0);
    }

    public long generation(TableName table) {
        return find(table).generation();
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
        String select = "SELECT next_id, cache FROM " + name + " WHERE id = 0 AND next_id >= 0 AND cache > 0";
        try (Connection connection = pools.connect(topology.primary(shard))) {
            while (true) {
                SequenceRow row = Jdbc.query(connection, select, SequenceRow::read).stream()
                        .findFirst()
                        .orElseThrow(() -> ErrorCode.SEQUENCE_NOT_SET_UP.error(sequence.name()));
                // The proxy that wrote the highest id may still hold up to {@code cache} ids above it.
                boolean behind = onShards.compareTo(row.next().max(BigInteger.ONE)) > 0;
                Block block = block((behind ? onShards.add(row.cache()) : row.next()).max(reached), row.cache(), count);
                String sql = "UPDATE %s SET next_id = %s WHERE id = 0 AND next_id = %s"
                        .formatted(name, block.end(), row.next());
                if (Jdbc.update(connection, sql, List.of()) > 0) {
                    return block;
                }
            }
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    /** Reads the sequence without changing it. Empty if its table has no row yet. */
    public Optional<BigInteger> readSequence(StoredTable sequence) {
        Shard shard = sequence.shards().getFirst();
        try (Connection connection = pools.connect(topology.primary(shard))) {
            String select = "SELECT next_id FROM " + nameOf(sequence) + " WHERE id = 0 AND next_id >= 0";
            return Jdbc.firstColumn(connection, select).stream().findFirst().map(BigInteger::new);
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    private String nameOf(StoredTable sequence) {
        return sequence.quotedIn(topology.database(sequence.shards().getFirst()));
    }

    private static Block block(BigInteger first, BigInteger cache, BigInteger count) {
        BigInteger caches = count.add(cache).subtract(BigInteger.ONE).divide(cache);
        return new Block(first, first.add(caches.multiply(cache)));
    }

    /** Reads the counter's row, which it creates if need be. */
    private Found find(TableName table) {
        Optional<Found> found = peek(table);
        while (found.isEmpty()) {
            rows.moveEarlierRows(table.keyspace());
            rows.insert(table.keyspace(), List.of("table_name"), List.of(table.name()));
            found = peek(table);
        }
        return found.get();
    }

    private Optional<Found> peek(TableName table) {
        return rows.read(
                table.keyspace(),
                table.name(),
                ITEMS,
                row -> new Found(
                        row.getBigDecimal(1).toBigInteger(),
                        row.getLong(2),
                        row.getLong(3),
                        row.getLong(4),
                        Duration.ofNanos(Math.clamp(row.getLong(5), 0, LEASE.toNanos() / 1000) * 1000L)));
    }

    /** Whether the row was still as found, and so has been changed. */
    private boolean replace(TableName table, Found found, BigInteger next, long token, String moreAssignments) {
        return rows.update(
                table.keyspace(),
                table.name(),
                "next_id = NULLIF(%s, 0), token = %d%s".formatted(next, token, moreAssignments),
                List.of(),
                "IFNULL(next_id, 0) = %s AND token = %d".formatted(found.next(), found.token()));
    }

    /** Where the first shard of the table's keyspace is. */
    public Topology.Location location(TableName table) {
        return topology.location(topology.keyspace(table.keyspace()).shards().getFirst());
    }
}
