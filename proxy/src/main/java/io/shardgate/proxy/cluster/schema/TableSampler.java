package io.shardgate.proxy.cluster.schema;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Reads tables' sizes and samples from all servers in parallel, over one connection to each. */
public record TableSampler(Supplier<ServingMap> serving) {
    private static final int SAMPLE_ROWS = 8000;
    private static final int SAMPLE_CELLS = 400_000;
    private static final int FEWEST_ROWS_OF_A_SHARD = 200;

    private interface Reading<T> {
        T read(ShardSampler sampler, Shard shard) throws SQLException;
    }

    /** The storage engine's row estimate on each shard, which needs no scan. */
    public Map<Shard, Double> sizes(TableSchema table, List<Shard> shards) {
        return onEach(table, shards, (sampler, shard) -> sampler.size());
    }

    public TableSample sample(TableSchema table, Map<Shard, Double> sizes) {
        double total = sizes.values().stream().mapToDouble(size -> size).sum();
        double share =
                Math.min(SAMPLE_ROWS, (double) SAMPLE_CELLS / table.columns().size()) / Math.max(1, total);
        return new TableSample(onEach(table, sizes.keySet(), (sampler, shard) -> {
            double size = requireNonNull(sizes.get(shard));
            return sampler.sample(size, (int) Math.max(FEWEST_ROWS_OF_A_SHARD, size * share));
        }));
    }

    private <T> Map<Shard, T> onEach(TableSchema table, Collection<Shard> shards, Reading<T> reading) {
        Map<Shard, T> results = new HashMap<>();
        Map<Server, List<Shard>> byServer = shards.stream().collect(Collectors.groupingBy(serving.get()::primary));
        Parallel.map(byServer.values(), neighbours -> read(table, neighbours, reading))
                .forEach(results::putAll);
        return results;
    }

    private <T> Map<Shard, T> read(TableSchema table, List<Shard> shards, Reading<T> reading) {
        Map<Shard, T> results = new HashMap<>();
        try (Connection connection = serving.get().connect(shards.getFirst())) {
            for (Shard shard : shards) {
                String database = serving.get().topology().database(shard);
                results.put(shard, reading.read(new ShardSampler(connection, database, table), shard));
            }
            return results;
        } catch (SQLException e) {
            throw Jdbc.failure(shards.getFirst(), e);
        }
    }
}
