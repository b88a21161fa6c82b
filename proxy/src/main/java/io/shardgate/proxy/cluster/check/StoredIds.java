package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.ids.IdCounters;
import io.shardgate.proxy.cluster.ids.ShardIds;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Compares each id counter and sequence with its table's highest id, and can raise any that lag behind. */
public final class StoredIds {
    private final IdCounters counters;
    private final List<StoredTable> tables;

    StoredIds(Home home, Topology topology, ControlPools pools, List<StoredTable> tables) {
        this.counters = new IdCounters(home, topology, pools, table -> {});
        this.tables = tables;
    }

    /** Needs every shard to be up, and no proxy to be generating ids. Failures are returned as error findings. */
    public static List<Finding> raiseAll(Config config, Home home) {
        try (ControlPools pools = new ControlPools(config.control())) {
            StoredIds ids = new StoredIds(home, config.topology(), pools, tables(config.topology(), pools));
            return ids.forEachNumbered(ids::raise);
        } catch (SqlError error) {
            return List.of(Finding.error("the id counters can't be raised: " + error.getMessage()));
        }
    }

    /** Every table, as its keyspace's first shard defines it. */
    static List<StoredTable> tables(Topology topology, ControlPools pools) {
        List<StoredTable> tables = new ArrayList<>();
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            Shard first = keyspace.shards().getFirst();
            try {
                tables.addAll(SchemaTracker.tablesOf(first, topology, pools));
            } catch (SQLException e) {
                throw Jdbc.failure(first, e);
            }
        }
        tables.sort(Comparator.comparing(table -> table.name().toString()));
        return tables;
    }

    /** Reports lagging counters without raising them. */
    List<Finding> check() {
        return forEachNumbered(this::check);
    }

    private List<Finding> forEachNumbered(Function<StoredTable, Optional<Finding>> work) {
        List<Finding> findings = new ArrayList<>();
        for (StoredTable table : tables) {
            // A copy of a reference table has the ids of its source.
            if (table.generatedIdColumn().isPresent() && table.table().source() == null) {
                try {
                    work.apply(table).ifPresent(findings::add);
                } catch (SqlError error) {
                    findings.add(Finding.error("the ids of " + table.name() + " can't be read: " + error.getMessage()));
                }
            }
        }
        return findings;
    }

    /** Reads the rows before the counter. Counters only rise, so concurrent inserts can't cause a false alarm. */
    private Optional<Finding> check(StoredTable table) {
        BigInteger highest =
                counters.shards().firstFree(table, ShardIds.Witness.ROWS).subtract(BigInteger.ONE);
        Table.AutoIncrement sequenced = table.table().autoIncrement();
        Optional<BigInteger> next = sequenced == null
                ? counters.read(table.name())
                : sequenceOf(table).flatMap(counters::readSequence);
        String name = sequenced == null ? "the id counter" : "sequence " + sequenced.sequence();
        return next.filter(id -> highest.signum() > 0 && id.compareTo(highest) <= 0)
                .map(id -> {
                    String fact = "%s is behind the rows of %s: its next id is %s, and the highest row has %s. "
                            .formatted(name, table.name(), id, highest);
                    return sequenced == null || ShardIds.findsHighestRowAtOnce(table)
                            ? Finding.warning(fact + "A proxy raises it before it takes more ids.")
                            : Finding.error(fact + "Raise its next_id, or run shardgate adopt.");
                });
    }

    private Optional<Finding> raise(StoredTable table) {
        if (table.table().autoIncrement() != null) {
            BigInteger free = counters.shards().firstFree(table, ShardIds.Witness.ROWS);
            return sequenceOf(table)
                    .filter(sequence -> counters.readSequence(sequence).isPresent())
                    .map(sequence -> counters.takeFromSequence(sequence, BigInteger.ZERO, BigInteger.ZERO, free))
                    .map(block -> raised(table, block.first()));
        }
        BigInteger free = counters.firstFreeId(table);
        // A missing counter will start from the shards' rows anyway. An existing one is rebuilt if it lags them.
        if (counters.read(table.name()).isPresent()) {
            counters.visit(table, new IdCounters.Evidence(0, BigInteger.ZERO, free), false, IdCounters.Found::next);
        }
        return Optional.of(raised(table, counters.read(table.name()).orElse(free)));
    }

    private static Finding raised(StoredTable table, BigInteger next) {
        return Finding.ok("the ids of " + table.name() + " go on from " + next);
    }

    private Optional<StoredTable> sequenceOf(StoredTable table) {
        return Optional.ofNullable(table.table().autoIncrement())
                .flatMap(sequenced ->
                        Lists.find(tables, candidate -> candidate.name().equals(sequenced.sequence())));
    }
}
