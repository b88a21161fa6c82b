package io.shardgate.proxy.support.metrics;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.explain.Outline;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Statistics for all statements that differ only in their literals, like a performance_schema digest. */
public final class StatementShape {
    private static final long PLAN_LIFE_NANOS = Duration.ofMinutes(1).toNanos();

    private final long id;
    private final Key key;
    private final Map<Tier, LongAdder> runs = new EnumMap<>(Tier.class);
    private final LongAdder nanos = new LongAdder();
    private final LongAdder rows = new LongAdder();
    private final LongAdder shards = new LongAdder();
    private final LongAdder errors = new LongAdder();
    private volatile @Nullable KeptPlan plan;
    volatile boolean evicted;

    /** {@code keyspace} is empty for a session without one. */
    record Key(String keyspace, String text) {}

    private record KeptPlan(Outline outline, Tier tier, long atNanos) {}

    /** {@code shards} is the number of shards reached, summed over all executions. */
    public record Totals(
            long id,
            String keyspace,
            String text,
            Map<Tier, Long> runsByTier,
            long nanos,
            long rows,
            long shards,
            long errors,
            @Nullable Outline plan) {
        public long runs() {
            return runsByTier.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    StatementShape(long id, Key key) {
        this.id = id;
        this.key = key;
        Arrays.stream(Tier.values()).forEach(tier -> runs.put(tier, new LongAdder()));
    }

    Key key() {
        return key;
    }

    void add(Tier tier, long elapsedNanos, long rowCount, int shardCount, boolean failed) {
        requireNonNull(runs.get(tier)).increment();
        nanos.add(elapsedNanos);
        rows.add(rowCount);
        shards.add(shardCount);
        if (failed) {
            errors.increment();
        }
    }

    /** The outline is replaced when it is a minute old, or when an execution uses a costlier tier. */
    boolean wantsPlan(Tier tier, long now) {
        KeptPlan kept = plan;
        return kept == null || tier.compareTo(kept.tier()) > 0 || now - kept.atNanos() > PLAN_LIFE_NANOS;
    }

    void keepPlan(Outline outline, Tier tier, long now) {
        plan = new KeptPlan(outline, tier, now);
    }

    long nanos() {
        return nanos.sum();
    }

    Totals totals() {
        Map<Tier, Long> counts = new EnumMap<>(Tier.class);
        runs.forEach((tier, count) -> counts.put(tier, count.sum()));
        counts.values().removeIf(count -> count == 0);
        KeptPlan kept = plan;
        return new Totals(
                id,
                key.keyspace(),
                key.text(),
                counts,
                nanos(),
                rows.sum(),
                shards.sum(),
                errors.sum(),
                kept == null ? null : kept.outline());
    }
}
