package io.shardgate.routing.planner;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.lexer.Shape;
import io.shardgate.routing.lexer.Tokens;
import org.jspecify.annotations.Nullable;

/** A bounded cache keyed on a statement without its literals. It starts afresh with each new catalog. */
final class PlanCache<P> {
    /** A plan's size follows its statement's, so a long statement counts as several. */
    private static final int SHAPE_BYTES_PER_UNIT = 1024;

    private final long capacity;
    private volatile @Nullable Generation<P> generation;

    private record Generation<P>(Catalog catalog, Cache<Key, P> plans) {}

    /** {@code variant} is whatever else the plan depends on. */
    private record Key(
            Shape shape,
            @Nullable String keyspace,
            @Nullable Object variant) {}

    PlanCache(long capacity) {
        this.capacity = capacity;
    }

    @Nullable
    P get(Tokens tokens, PlanningContext context, @Nullable Object variant) {
        return isPrivate(context)
                ? null
                : plans(context.catalog()).getIfPresent(new Key(tokens.shape(), context.keyspace(), variant));
    }

    void put(Tokens tokens, PlanningContext context, @Nullable Object variant, P plan) {
        if (!isPrivate(context)) {
            plans(context.catalog()).put(new Key(tokens.shape(), context.keyspace(), variant), plan);
        }
    }

    /** A plan over one session's temporary tables is of no use to the others. */
    private static boolean isPrivate(PlanningContext context) {
        return !context.catalog().temporary().isEmpty();
    }

    /** Catalogs are compared by identity: an unchanged schema keeps its instance. */
    @SuppressWarnings("ReferenceEquality")
    private Cache<Key, P> plans(Catalog catalog) {
        Generation<P> current = generation;
        if (current == null || current.catalog() != catalog) {
            current = new Generation<>(
                    catalog,
                    Caffeine.newBuilder()
                            .maximumWeight(capacity)
                            .<Key, P>weigher((key, plan) -> 1 + key.shape().bytes() / SHAPE_BYTES_PER_UNIT)
                            // Upkeep on the caller is cheaper than waking another thread for it.
                            .executor(Runnable::run)
                            .build());
            generation = current;
        }
        return current.plans();
    }
}
