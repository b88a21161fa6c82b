package io.shardgate.proxy.support.time;

import io.shardgate.routing.support.Lists;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;

/** Runs blocking work for several items at once, and waits for all. Interrupting the caller interrupts the work. */
public final class Parallel {
    private Parallel() {}

    /** The results are in the items' order. A failure is thrown in a CompletionException. */
    public static <T, R> List<R> map(Collection<T> items, Function<T, R> work) {
        List<CompletableFuture<R>> results;
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            results = Lists.map(items, item -> CompletableFuture.supplyAsync(() -> work.apply(item), threads));
        }
        return Lists.map(results, CompletableFuture::join);
    }

    /** A failure goes to the handler of uncaught exceptions, and not to the caller. */
    public static <T> void forEach(Collection<T> items, Consumer<T> work) {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            items.forEach(item -> threads.execute(() -> work.accept(item)));
        }
    }
}
