package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.rows.RowBatch;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A list of row images that can be read any number of times, and spills to a file when it is large. */
final class RowImages implements AutoCloseable {
    private final RowSpool spool;
    private int width;
    private long count;

    RowImages(StatementContext context) {
        this.spool = new RowSpool(context.config().exchange().maxBytes());
    }

    void add(byte[] @Nullable [] cells) {
        width = cells.length;
        count++;
        spool.add(Row.of(cells, List.of(), false));
    }

    long count() {
        return count;
    }

    RowImages rewind() {
        spool.rewind();
        return this;
    }

    @Nullable
    RowImage next() {
        byte[] row = spool.next();
        return row == null ? null : new RowImage(Row.textCells(row, width));
    }

    void forEach(Consumer<RowImage> consumer) {
        rewind();
        spool.forEachRemaining(row -> consumer.accept(new RowImage(Row.textCells(row, width))));
    }

    void inBatches(Consumer<List<RowImage>> consumer) {
        RowBatch<RowImage> batch = new RowBatch<>(consumer);
        forEach(row -> batch.add(row, row.size()));
        batch.flush();
    }

    @Override
    public void close() {
        spool.close();
    }
}
