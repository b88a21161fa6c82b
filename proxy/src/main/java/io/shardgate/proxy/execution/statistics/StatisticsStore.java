package io.shardgate.proxy.execution.statistics;

import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.cluster.schema.TableSampler;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.routing.semantics.binding.StoredTable;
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
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the figures of the tables that plans have asked about. It does nothing while no statement needs them. */
public final class StatisticsStore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StatisticsStore.class);
    private static final Duration SIZE_CHECK_INTERVAL = Duration.ofSeconds(1);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(10);
    private static final Duration PAUSE_BETWEEN_DOUBTS = Duration.ofMinutes(1);
    /** A statement that has waited this long is planned with the figures at hand. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final SchemaTracker schema;
    private final TableSampler sampler;
    private final Map<TableName, Watched> tables = new ConcurrentHashMap<>();
    private final AtomicLong generation = new AtomicLong();
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private final ExecutorService background = Executors.newVirtualThreadPerTaskExecutor();

    public StatisticsStore(SchemaTracker schema, TableSampler sampler) {
        this.schema = schema;
        this.sampler = sampler;
    }

    /** Changes when plans should be made again. Never blocks, but has the tables' sizes checked in the background. */
    public long generation() {
        if (!sweeping.get() && sweeping.compareAndSet(false, true)) {
            background.execute(this::sweep);
        }
        return generation.get();
    }

    /** Waits for a sample if there is none, or if the table has changed much since the last. */
    public TableStatistics of(TableName table) {
        return profile(table).map(Profile::statistics).orElse(TableStatistics.UNKNOWN);
    }

    /** Samples the table now. If that fails, the old figures stay. */
    public void refresh(TableName table) {
        watched(table).update(true);
    }

    /** For an estimate that proved far off: samples the table in the background, unless that was just done. */
    public void doubt(TableName table) {
        Watched watched = watched(table);
        if (System.nanoTime() - watched.nextDoubt >= 0) {
            watched.nextDoubt = after(PAUSE_BETWEEN_DOUBTS);
            background.execute(() -> watched.update(true));
        }
    }

    @Override
    public void close() {
        background.shutdownNow();
    }

    Optional<Profile> profile(TableName table) {
        Watched watched = watched(table);
        if (watched.isDue()) {
            watched.check().join();
        }
        Profile profile = watched.profile;
        if (profile == null) {
            watched.announced = TableStatistics.UNKNOWN;
        }
        return Optional.ofNullable(profile);
    }

    private Watched watched(TableName table) {
        return tables.computeIfAbsent(table, Watched::new);
    }

    private void sweep() {
        try {
            long started = System.nanoTime();
            tables.keySet().removeIf(table -> schema.current().table(table) == null);
            tables.values().forEach(watched -> watched.update(false));
            // However many tables there are, watching them takes a small part of the time.
            Thread.sleep(SIZE_CHECK_INTERVAL.plusNanos(
                    Math.min(20 * (System.nanoTime() - started), PAUSE_AFTER_FAILURE.toNanos())));
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        } finally {
            sweeping.set(false);
        }
    }

    private static long after(Duration duration) {
        return System.nanoTime() + duration.toNanos();
    }

    private final class Watched {
        private final TableName name;
        private final ReentrantLock updating = new ReentrantLock();
        private volatile @Nullable Profile profile;
        /** The figures that cached plans rest on; null while there can be no such plan. */
        private volatile @Nullable TableStatistics announced;

        private volatile @Nullable TableSchema checkedSchema;
        private volatile long nextCheck = System.nanoTime();
        private volatile long nextDoubt = System.nanoTime();
        private @Nullable CompletableFuture<Boolean> running;
        private CompletableFuture<Boolean> awaited = CompletableFuture.completedFuture(true);

        Watched(TableName name) {
            this.name = name;
        }

        boolean isDue() {
            return System.nanoTime() - nextCheck >= 0
                    || !Objects.equals(checkedSchema, schema.current().table(name));
        }

        /** Statements share one check, and one deadline for it. */
        synchronized CompletableFuture<Boolean> check() {
            if (running == null || running.isDone()) {
                running = CompletableFuture.supplyAsync(
                        () -> {
                            update(false);
                            return true;
                        },
                        background);
                awaited = running.copy().completeOnTimeout(false, PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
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
            Profile old = profile;
            if (!forced && old != null && old.describes(definition, size)) {
                return;
            }
            Profile fresh = Profile.of(definition, size, sampler.sample(definition, sizes));
            profile = fresh;
            TableStatistics planned = announced;
            if (planned == null) {
                announced = fresh.statistics();
            } else if (!Profile.alike(planned, fresh.statistics())) {
                announced = fresh.statistics();
                generation.incrementAndGet();
            }
        }

        private List<Shard> shards() {
            Keyspace keyspace =
                    schema.current().vschema().keyspace(name.keyspace()).orElseThrow();
            Table table = keyspace.tableOrUnlisted(name.name());
            List<Shard> holders = StoredTable.shardsOf(keyspace, table);
            return table.kind() == Table.Kind.SHARDED ? holders : holders.subList(0, 1);
        }
    }
}
