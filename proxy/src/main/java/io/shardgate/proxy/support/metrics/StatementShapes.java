package io.shardgate.proxy.support.metrics;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.routing.plan.Plan;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A bounded set of statement shapes. When it is full, the shapes with the least total time are evicted. */
final class StatementShapes {
    static final int MOST = 1000;
    private static final int EVICTED_AT_ONCE = MOST / 5;

    private final Map<StatementShape.Key, StatementShape> byText = new ConcurrentHashMap<>();
    /** Keyed by identity. Finding the shape by its cached plan saves normalizing most statements' text. */
    private final Cache<Plan.Routed, StatementShape> byPlan =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

    private long lastId;

    @Nullable
    StatementShape lastRunWith(Plan.Routed plan) {
        return byPlan.getIfPresent(plan);
    }

    void remember(Plan.Routed plan, StatementShape shape) {
        byPlan.put(plan, shape);
    }

    StatementShape named(@Nullable String keyspace, String text) {
        StatementShape.Key key = new StatementShape.Key(Objects.requireNonNullElse(keyspace, ""), text);
        StatementShape shape = byText.get(key);
        return shape != null ? shape : add(key);
    }

    List<StatementShape.Totals> costliestFirst() {
        return byText.values().stream()
                .map(StatementShape::totals)
                .filter(totals -> totals.runs() > 0)
                .sorted(Comparator.comparingLong(StatementShape.Totals::nanos).reversed())
                .toList();
    }

    private synchronized StatementShape add(StatementShape.Key key) {
        if (byText.size() >= MOST) {
            // Each total is read once, because totals keep growing during the sort.
            byText.values().stream()
                    .map(shape -> Map.entry(shape, shape.nanos()))
                    .sorted(Map.Entry.comparingByValue())
                    .limit(EVICTED_AT_ONCE)
                    .map(Map.Entry::getKey)
                    .forEach(cheap -> {
                        cheap.evicted = true;
                        byText.remove(cheap.key());
                    });
        }
        return byText.computeIfAbsent(key, absent -> new StatementShape(++lastId, key));
    }
}
