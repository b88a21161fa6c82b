package io.shardgate.proxy.execution.rows;

import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Creates a temporary table on one shard and loads rows into it. While the connection is still streaming a result, it
 * can take no INSERT, so the rows wait in a spool, which spills to a file.
 */
public final class TempTableLoader implements AutoCloseable {
    /** A last batch this small is sent with the connection's next request. */
    private static final int PIGGYBACK_BYTES = 32 << 10;

    private final ShardConnection connection;
    private final CopyLayout layout;
    private final Reservation memory = new Reservation(HeapShare.STATEMENTS, "moving rows between shards");
    private final RowSpool spool = new RowSpool(Long.MAX_VALUE);
    private @Nullable BatchWriter writer;
    private boolean busy;
    private long rows;
    private long bytes;

    /** @param busy whether the connection is streaming a result, and so can take nothing until {@link #freed} */
    public TempTableLoader(ShardConnection connection, CopyLayout layout, boolean busy) {
        this.connection = connection;
        this.layout = layout;
        this.busy = busy;
    }

    /** As {@link BatchWriter#add(byte[])}. */
    public void add(byte[] literals) {
        if (bytes <= PIGGYBACK_BYTES && bytes + literals.length > PIGGYBACK_BYTES) {
            memory.add(2L * BatchWriter.BATCH_BYTES + RowSpool.MEMORY_BYTES);
        }
        rows++;
        bytes += literals.length;
        if (busy) {
            spool.add(literals);
        } else {
            writer().add(literals);
        }
    }

    /** Takes only one batch from the spool, as the other shards' results are still waiting to be read. */
    public void freed() {
        busy = false;
        sendSpooledBatch();
    }

    public long rows() {
        return rows;
    }

    /** Loads the remaining rows on all the shards at once. Afterwards each connection is idle and has its table. */
    public static void finish(Collection<TempTableLoader> loaders) {
        List<TempTableLoader> loading = new ArrayList<>(loaders);
        while (!loading.isEmpty()) {
            loading.removeIf(loader -> !loader.sendSpooledBatch());
        }
        loaders.forEach(loader -> loader.writer().sendOrEnqueue(PIGGYBACK_BYTES));
        loaders.forEach(loader -> loader.writer().finish());
    }

    /** False if the spool ran out before the batch was full. */
    private boolean sendSpooledBatch() {
        for (byte[] row = spool.next(); row != null; row = spool.next()) {
            if (writer().add(row)) {
                return true;
            }
        }
        return false;
    }

    private BatchWriter writer() {
        if (writer == null) {
            IntermediateTable.create(connection, layout);
            List<String> columns = Lists.map(layout.columns(), CopyLayout.Column::name);
            writer = new BatchWriter(connection, BatchWriter.insertInto(layout.table(), columns), "");
        }
        return writer;
    }

    @Override
    public void close() {
        memory.close();
        spool.close();
    }
}
