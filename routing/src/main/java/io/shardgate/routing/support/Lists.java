package io.shardgate.routing.support;

import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One-step derivations of immutable lists, in the order of their input. Use a stream for several steps. */
public final class Lists {
    private Lists() {}

    public static <T, R> List<R> map(Collection<T> items, Function<? super T, ? extends R> mapper) {
        return items.stream().<R>map(mapper).toList();
    }

    public static <T, R> List<R> flatMap(
            Collection<T> items, Function<? super T, ? extends Stream<? extends R>> mapper) {
        return items.stream().<R>flatMap(mapper).toList();
    }

    public static <T> List<T> filter(Collection<T> items, Predicate<? super T> test) {
        return items.stream().filter(test).toList();
    }

    /** The first item that passes the test. */
    public static <T> Optional<T> find(Collection<T> items, Predicate<? super T> test) {
        return items.stream().filter(test).findFirst();
    }

    /** The groups are in the order of their first items. */
    public static <T, K> Map<K, List<T>> groupBy(Collection<T> items, Function<? super T, ? extends K> key) {
        return items.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }

    /** An item for each index below the count. */
    public static <T> List<T> generate(int count, IntFunction<? extends T> item) {
        return IntStream.range(0, count).<T>mapToObj(item).toList();
    }

    /** The text of each item, with the separator between them. */
    public static <T> String join(String separator, Collection<T> items, Function<? super T, String> text) {
        return items.stream().map(text).collect(Collectors.joining(separator));
    }

    public static <T> List<T> concat(Collection<? extends T> first, Collection<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }

    /** Keeps the order, and drops repeats by identity. */
    public static <T> List<T> union(List<? extends T> first, List<? extends T> second) {
        Set<T> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        return Stream.<T>concat(first.stream(), second.stream())
                .filter(seen::add)
                .toList();
    }
}
