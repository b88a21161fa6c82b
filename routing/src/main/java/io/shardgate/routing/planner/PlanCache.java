package io.shardgate.routing.planner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.lexer.Shape;
import io.shardgate.routing.lexer.Tokens;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bounded cache keyed on a statement without its literals. It starts afresh with each new catalog. */
final class PlanCache<P> {
    /** A plan's size follows its statement's, so a long statement counts as several. */
    private static final int SHAPE_BYTES_PER_UNIT = 1024;

    private final long capacity;
    private volatile @Nullable Generation<P> generation;

    private record Generation<P>(Catalog catalog, Cache<Key, Entry<P>> entries) {}

    /** {@code variant} tells apart plans of one shape that depend on a literal, as when two expressions must be the same. */
    private record Key(Shape shape, @Nullable String keyspace, List<String> variant) {
        Key(Tokens tokens, PlanningContext context, List<String> variant) {
            this(tokens.shape(), context.keyspace(), variant);
        }
    }

    private record Entry<P>(P plan, List<Integer> pinned, List<String> spellings, int weight) {
        boolean fits(Tokens tokens) {
            return pinned.isEmpty() || spellings.equals(spell(pinned, tokens));
        }
    }

    PlanCache(long capacity) {
        this.capacity = capacity;
    }

    @Nullable
    P get(Tokens tokens, PlanningContext context) {
        Cache<Key, Entry<P>> entries = entries(context.catalog());
        Entry<P> entry = entries.getIfPresent(new Key(tokens, context, List.of()));
        if (entry != null && !entry.fits(tokens)) {
            entry = entries.getIfPresent(new Key(tokens, context, spell(entry.pinned(), tokens)));
        }
        return entry != null && entry.fits(tokens) ? entry.plan() : null;
    }

    void put(Tokens tokens, PlanningContext context, Collection<Integer> pinned, P plan) {
        Cache<Key, Entry<P>> entries = entries(context.catalog());
        List<Integer> indexes = List.copyOf(pinned);
        Entry<P> entry = new Entry<>(
                plan, indexes, spell(indexes, tokens), 1 + tokens.shape().bytes() / SHAPE_BYTES_PER_UNIT);
        Entry<P> first = entries.asMap().putIfAbsent(new Key(tokens, context, List.of()), entry);
        if (first != null && !first.fits(tokens)) {
            entries.put(new Key(tokens, context, spell(first.pinned(), tokens)), entry);
        }
    }

    /** Catalogs are compared by identity: an unchanged schema keeps its instance. */
    @SuppressWarnings("ReferenceEquality")
    private Cache<Key, Entry<P>> entries(Catalog catalog) {
        Generation<P> current = generation;
        if (current == null || current.catalog() != catalog) {
            current = new Generation<>(
                    catalog,
                    Caffeine.newBuilder()
                            .maximumWeight(capacity)
                            .<Key, Entry<P>>weigher((key, entry) -> entry.weight())
                            // Upkeep on the caller is cheaper than waking another thread for it.
                            .executor(Runnable::run)
                            .build());
            generation = current;
        }
        return current.entries();
    }

    private static List<String> spell(List<Integer> indexes, Tokens tokens) {
        return indexes.stream()
                .map(index -> new String(
                        tokens.text(), tokens.start(index), tokens.end(index) - tokens.start(index), ISO_8859_1))
                .toList();
    }
}
