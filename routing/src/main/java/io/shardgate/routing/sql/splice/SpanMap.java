package io.shardgate.routing.sql.splice;

import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A map from spans to values, in text order with the widest span first. A copy shares the existing entries, because
 * planning makes a copy for each part of a statement.
 */
final class SpanMap<V> {
    static final Comparator<Span> WIDEST_FIRST =
            Comparator.comparingInt(Span::from).thenComparing(Span::to, Comparator.reverseOrder());

    /** Newest first. Only the newest layer is ever changed, and it is never shared with a copy. */
    private final Deque<NavigableMap<Span, V>> layers = new ArrayDeque<>(2);

    SpanMap() {
        layers.push(new TreeMap<>(WIDEST_FIRST));
    }

    SpanMap<V> copy() {
        if (!layers.getFirst().isEmpty()) {
            layers.push(new TreeMap<>(WIDEST_FIRST));
        }
        SpanMap<V> copy = new SpanMap<>();
        layers.stream().skip(1).forEach(copy.layers::addLast);
        return copy;
    }

    void put(Span span, V value) {
        layers.getFirst().put(span, value);
    }

    void remove(Span span) {
        if (get(span) != null) {
            NavigableMap<Span, V> all = new TreeMap<>(WIDEST_FIRST);
            layers.reversed().forEach(all::putAll);
            all.remove(span);
            layers.clear();
            layers.push(all);
        }
    }

    @Nullable
    V get(Span span) {
        for (NavigableMap<Span, V> layer : layers) {
            V value = layer.get(span);
            if (value != null) {
                return value;
            }
        }
        return null;
    }

    boolean isEmpty() {
        return layers.stream().allMatch(Map::isEmpty);
    }

    List<Span> within(Span span) {
        if (span.isEmpty()) {
            return List.of();
        }
        return layers.stream()
                .flatMap(layer -> layer.subMap(span, new Span(span.to(), Integer.MAX_VALUE)).keySet().stream())
                .filter(span::contains)
                .sorted(WIDEST_FIRST)
                .distinct()
                .toList();
    }
}
