package io.shardgate.routing.planner;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.sql.lexer.Shape;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A bounded cache keyed on the catalog's version and on a statement without its literals. */
final class PlanCache<P> {
    /** Each of the planner's caches may fill this much, however few plans that is. */
    private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 32;

    private static final long FIXED_PLAN_BYTES = 1000;

    /** A plan's size follows its statement's. */
    private static final long PLAN_BYTES_PER_SHAPE_BYTE = 8;

    /** But for the columns that a star stands for. */
    private static final long BYTES_PER_COPIED_COLUMN = 400;

    private final long capacity;
    private final Cache<Key, P> plans;
    private final AtomicLong newestVersion = new AtomicLong();

    /**
     * @param visible the keyspaces of a user who doesn't see all
     * @param variant whatever else the plan depends on
     */
    private record Key(
            long version,
            Shape shape,
            @Nullable String keyspace,
            @Nullable Shard target,
            boolean onReplicas,
            @Nullable Set<String> visible,
            @Nullable Object variant) {
        static Key of(Tokens tokens, PlanningContext context, @Nullable Object variant) {
            VSchema vschema = context.catalog().vschema();
            return new Key(
                    context.catalog().version(),
                    tokens.shape(),
                    context.keyspace(),
                    context.target(),
                    context.catalog().onReplicas(),
                    vschema.isLimited() ? vschema.keyspaces().keySet() : null,
                    variant);
        }
    }

    PlanCache(long capacity) {
        this.capacity = capacity;
        this.plans = Caffeine.newBuilder()
                .maximumWeight(MOST_BYTES)
                .<Key, P>weigher(this::weight)
                // Upkeep on the caller is cheaper than waking another thread for it.
                .executor(Runnable::run)
                .build();
    }

    @Nullable
    P get(Tokens tokens, PlanningContext context, @Nullable Object variant) {
        return isPrivate(context) ? null : plans.getIfPresent(Key.of(tokens, context, variant));
    }

    void put(Tokens tokens, PlanningContext context, @Nullable Object variant, P plan) {
        long version = context.catalog().version();
        if (newestVersion.getAndAccumulate(version, Math::max) < version) {
            // Only a newer catalog empties the cache. A statement that has pinned an older one just adds its plan.
            plans.invalidateAll();
        }
        if (!isPrivate(context)) {
            plans.put(Key.of(tokens, context, variant), plan);
        }
    }

    /** No plan counts as less than its share, which bounds their number too. */
    private int weight(Key key, P plan) {
        long bytes = FIXED_PLAN_BYTES + PLAN_BYTES_PER_SHAPE_BYTE * key.shape().bytes();
        if (plan instanceof ExchangePlan exchangePlan) {
            for (Step step : exchangePlan.steps()) {
                int columns = step instanceof Step.Exchange exchange
                        ? exchange.copy().columns().size()
                        : 0;
                bytes += FIXED_PLAN_BYTES + BYTES_PER_COPIED_COLUMN * columns;
            }
        }
        return Math.clamp(Math.max(bytes, MOST_BYTES / capacity), 1, Integer.MAX_VALUE);
    }

    /** A plan over one session's temporary tables is of no use to the others. */
    private static boolean isPrivate(PlanningContext context) {
        return !context.catalog().temporary().isEmpty();
    }
}
