package io.shardgate.proxy.execution.statistics;

import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.cluster.schema.TableSampler;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Caches the statistics of the tables that plans have needed, and samples them again as they change. */
public final class StatisticsStore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StatisticsStore.class);
    private static final Duration SIZE_CHECK_INTERVAL = Duration.ofSeconds(1);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(10);
    private static final Duration PAUSE_BETWEEN_RESAMPLES = Duration.ofMinutes(1);
    /** A statement that has waited this long for a sample is planned with the existing statistics. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(3);

    private final SchemaTracker schema;
    private final TableSampler sampler;
    private final Map<TableName, Watched> tables = new ConcurrentHashMap<>();
    private final AtomicLong generation = new AtomicLong();
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private final Clock clock = Clock.SYSTEM;
    private final Scheduler scheduler = new Scheduler(clock);

    public StatisticsStore(SchemaTracker schema, TableSampler sampler) {
        this.schema = schema;
        this.sampler = sampler;
    }

    /** Changes when cached plans are outdated. Never blocks, but starts a check of table sizes in the background. */
    public long generation() {
        if (!sweeping.get() && sweeping.compareAndSet(false, true)) {
            scheduler.run("table sizes", this::sweep);
        }
        return generation.get();
    }

    /** Waits for a sample if there is none, or if the table has changed much since the last. */
    public TableStatistics of(TableName table) {
        return profile(table).map(TableProfile::statistics).orElse(TableStatistics.UNKNOWN);
    }

    /** Samples the table now. If that fails, the old statistics stay. */
    public void refresh(TableName table) {
        watched(table).update(true);
    }

    /** After an estimate proved far off: samples the table in the background, at most once a minute. */
    public void resampleSoon(TableName table) {
        Watched watched = watched(table);
        if (clock.nanos() - watched.nextResample >= 0) {
            watched.nextResample = after(PAUSE_BETWEEN_RESAMPLES);
            scheduler.run("sample " + table, () -> watched.update(true));
        }
    }

    @Override
    public void close() {
        scheduler.close();
    }

    Optional<TableProfile> profile(TableName table) {
        Watched watched = watched(table);
        if (watched.isDue()) {
            watched.check().join();
        }
        TableProfile profile = watched.profile;
        if (profile == null) {
            watched.inPlans = TableStatistics.UNKNOWN;
        }
        return Optional.ofNullable(profile);
    }

    private Watched watched(TableName table) {
        return tables.computeIfAbsent(table, Watched::new);
    }

    private void sweep() {
        long started = clock.nanos();
        try {
            tables.keySet().removeIf(table -> schema.current().table(table) == null);
            tables.values().forEach(watched -> watched.update(false));
        } finally {
            // The pause grows with the time that the checks took, which bounds their load when there are many tables.
            long extra = Math.min(20 * (clock.nanos() - started), PAUSE_AFTER_FAILURE.toNanos());
            scheduler.after("table sizes", SIZE_CHECK_INTERVAL.plusNanos(extra), () -> sweeping.set(false));
        }
    }

    private long after(Duration duration) {
        return clock.nanos() + duration.toNanos();
    }

    private final class Watched {
        private final TableName name;
        private final ReentrantLock updating = new ReentrantLock();
        private volatile @Nullable TableProfile profile;
        /** The statistics that cached plans were made with; null if no plan has used this table. */
        private volatile @Nullable TableStatistics inPlans;

        private volatile @Nullable TableSchema checkedSchema;
        private volatile long nextCheck = clock.nanos();
        private volatile long nextResample = clock.nanos();
        private @Nullable CompletableFuture<Void> running;
        private CompletableFuture<Void> awaited = CompletableFuture.completedFuture(null);

        Watched(TableName name) {
            this.name = name;
        }

        boolean isDue() {
            return clock.nanos() - nextCheck >= 0
                    || !Objects.equals(checkedSchema, schema.current().table(name));
        }

        /** Concurrent statements wait for the same check, with the same deadline. */
        synchronized CompletableFuture<Void> check() {
            if (running == null || running.isDone()) {
                running = scheduler.run("sample " + name, () -> update(false));
                awaited = running.copy().completeOnTimeout(null, MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS);
            }
            return awaited;
        }

        void update(boolean forced) {
            updating.lock();
            TableSchema definition = schema.current().table(name);
            try {
                if (definition != null && !definition.isView() && (forced || isDue())) {
                    read(definition, forced);
                    nextCheck = after(SIZE_CHECK_INTERVAL);
                }
            } catch (RuntimeException e) {
                nextCheck = after(PAUSE_AFTER_FAILURE);
                LOG.debug("Cannot sample {}: {}", name, e.getMessage());
            } finally {
                checkedSchema = definition;
                updating.unlock();
            }
        }

        private void read(TableSchema definition, boolean forced) {
            Map<Shard, Double> sizes = sampler.sizes(definition, shards());
            double size = sizes.values().stream().mapToDouble(rows -> rows).sum();
            TableProfile old = profile;
            if (!forced && old != null && old.describes(definition, size)) {
                return;
            }
            TableProfile fresh = TableProfile.of(definition, size, sampler.sample(definition, sizes));
            profile = fresh;
            TableStatistics planned = inPlans;
            if (planned == null) {
                inPlans = fresh.statistics();
            } else if (!TableProfile.alike(planned, fresh.statistics())) {
                inPlans = fresh.statistics();
                generation.incrementAndGet();
            }
        }

        private List<Shard> shards() {
            Keyspace keyspace =
                    schema.current().vschema().keyspace(name.keyspace()).orElseThrow();
            Table table = keyspace.tableOrUnlisted(name.name());
            List<Shard> holders = keyspace.shardsOf(table);
            return table.kind() == Table.Kind.SHARDED ? holders : holders.subList(0, 1);
        }
    }
}
