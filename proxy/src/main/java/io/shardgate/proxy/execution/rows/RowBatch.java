package io.shardgate.proxy.execution.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Groups rows into batches that are large enough to save round trips, and small enough to search for in one query. */
public final class RowBatch<T> {
    private static final int MAX_ITEMS = 500;
    private static final long MAX_BYTES = 512 << 10;

    private final Consumer<List<T>> consumer;
    private List<T> items = new ArrayList<>();
    private long bytes;

    public RowBatch(Consumer<List<T>> consumer) {
        this.consumer = consumer;
    }

    /** Splits by count alone, so the items must be small. */
    public static <T> List<List<T>> split(List<T> items) {
        return IntStream.iterate(0, from -> from < items.size(), from -> from + MAX_ITEMS)
                .mapToObj(from -> items.subList(from, Math.min(items.size(), from + MAX_ITEMS)))
                .toList();
    }

    public void add(T item, long size) {
        items.add(item);
        bytes += size;
        if (items.size() >= MAX_ITEMS || bytes >= MAX_BYTES) {
            flush();
        }
    }

    public void flush() {
        List<T> full = items;
        items = new ArrayList<>();
        bytes = 0;
        if (!full.isEmpty()) {
            consumer.accept(full);
        }
    }
}
