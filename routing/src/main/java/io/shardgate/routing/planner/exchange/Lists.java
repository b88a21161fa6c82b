package io.shardgate.routing.planner.exchange;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Concatenation of immutable lists. */
final class Lists {
    private Lists() {}

    static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }

    /** Keeps the order, and drops repeats by identity. */
    static <T> List<T> union(List<? extends T> first, List<? extends T> second) {
        Set<T> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        return Stream.<T>concat(first.stream(), second.stream())
                .filter(seen::add)
                .toList();
    }
}
