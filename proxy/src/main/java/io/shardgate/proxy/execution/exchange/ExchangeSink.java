package io.shardgate.proxy.execution.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.execution.rows.TempTableLoader;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.vschema.Shard;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The receiving end of one exchange: loads each source row on the shards that the partitioner picks for it. */
final class ExchangeSink implements FragmentReader.Listener, AutoCloseable {
    private final CopyLayout layout;
    private final ValueKind[] kinds;
    private final Partitioner partitioner;
    private final Map<Shard, ShardConnection> connections = new HashMap<>();
    private final Function<Shard, ShardConnection> connect;
    private final Set<ShardConnection> busy;
    private final LongConsumer moved;
    private final Map<Shard, TempTableLoader> loaders = new HashMap<>();
    private final ByteArrayOutputStream literals = new ByteArrayOutputStream();

    /**
     * @param connect opens the connection to a destination that is not also a source
     * @param moved is told the size of each row, and may throw to stop the exchange
     */
    ExchangeSink(
            CopyLayout layout,
            Partitioner partitioner,
            List<ShardConnection> sources,
            Function<Shard, ShardConnection> connect,
            LongConsumer moved) {
        this.layout = layout;
        this.kinds = layout.columns().stream()
                .map(column -> ValueKind.of(requireNonNull(column.type())))
                .toArray(ValueKind[]::new);
        this.partitioner = partitioner;
        this.busy = new HashSet<>(sources);
        this.moved = moved;
        this.connect = connect;
        sources.forEach(connection -> connections.put(connection.shard(), connection));
    }

    @Override
    public void row(byte[] @Nullable [] cells, int bytes) {
        moved.accept(bytes);
        List<Shard> shards = partitioner.shardsOf(cells);
        if (shards.isEmpty()) {
            return;
        }
        literals.reset();
        for (int index = 0; index < kinds.length; index++) {
            if (index > 0) {
                literals.write(',');
            }
            ExactValues.writeLiteral(cells[index], kinds[index], literals);
        }
        byte[] row = literals.toByteArray();
        for (Shard shard : shards) {
            loader(shard).add(row);
        }
    }

    @Override
    public void freed(ShardConnection connection) {
        busy.remove(connection);
        TempTableLoader loader = loaders.get(connection.shard());
        if (loader != null) {
            loader.freed();
        }
    }

    /** The positions of the shards that have received a row. */
    Set<Shard> receivers() {
        return Set.copyOf(loaders.keySet());
    }

    /** Completes the temporary table on each of these shards, even if it is empty, and returns their row counts. */
    Map<Shard, Long> finish(List<Shard> shards) {
        TempTableLoader.finish(shards.stream().map(this::loader).toList());
        Map<Shard, Long> received = new LinkedHashMap<>();
        shards.forEach(shard -> received.put(shard, loader(shard).rows()));
        return received;
    }

    private TempTableLoader loader(Shard shard) {
        TempTableLoader loader = loaders.get(shard);
        if (loader == null) {
            ShardConnection connection = connections.computeIfAbsent(shard, connect);
            loader = new TempTableLoader(connection, layout, busy.contains(connection));
            loaders.put(shard, loader);
        }
        return loader;
    }

    @Override
    public void close() {
        loaders.values().forEach(TempTableLoader::close);
    }
}
