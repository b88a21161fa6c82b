package io.shardgate.proxy.execution.write;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Hands items on in lists that are large enough to save round trips, and small enough for one statement. */
final class RowBatch<T> {
    private static final int MOST_ITEMS = 500;
    private static final long MOST_BYTES = 512 << 10;

    private final Consumer<List<T>> consumer;
    private List<T> items = new ArrayList<>();
    private long bytes;

    RowBatch(Consumer<List<T>> consumer) {
        this.consumer = consumer;
    }

    /** For items that are small. */
    static <T> void each(List<T> all, Consumer<List<T>> consumer) {
        RowBatch<T> batch = new RowBatch<>(consumer);
        all.forEach(item -> batch.add(item, 0));
        batch.flush();
    }

    void add(T item, long size) {
        items.add(item);
        bytes += size;
        if (items.size() >= MOST_ITEMS || bytes >= MOST_BYTES) {
            flush();
        }
    }

    void flush() {
        List<T> full = items;
        items = new ArrayList<>();
        bytes = 0;
        if (!full.isEmpty()) {
            consumer.accept(full);
        }
    }
}
