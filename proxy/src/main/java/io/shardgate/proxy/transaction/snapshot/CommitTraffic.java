package io.shardgate.proxy.transaction.snapshot;

import io.shardgate.proxy.support.time.Clock;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** When this proxy last committed to each table on each shard. Every write passes here, so it takes no lock. */
final class CommitTraffic {
    private final Clock clock;
    private final Map<Shard, OnShard> shards = new ConcurrentHashMap<>();

    private final class OnShard {
        final Commits toAnyTable = new Commits();
        final Commits toUnknownTables = new Commits();
        final Map<TableName, Commits> byTable = new ConcurrentHashMap<>();

        void count(TableSet tables, int change) {
            toAnyTable.count(change);
            if (tables.all()) {
                toUnknownTables.count(change);
            }
            for (TableName table : tables.names()) {
                byTable.computeIfAbsent(table, absent -> new Commits()).count(change);
            }
        }
    }

    private final class Commits {
        final AtomicInteger running = new AtomicInteger();
        final AtomicLong lastEnded = new AtomicLong(clock.nanos() - TimeUnit.DAYS.toNanos(365));

        /** The time is stored before the count falls, so that a reader can't miss both. */
        void count(int change) {
            if (change < 0) {
                lastEnded.accumulateAndGet(clock.nanos(), (known, now) -> now - known > 0 ? now : known);
            }
            running.addAndGet(change);
        }
    }

    CommitTraffic(Clock clock) {
        this.clock = clock;
    }

    void started(Shard shard, TableSet tables) {
        on(shard).count(tables, 1);
    }

    void ended(Shard shard, TableSet tables) {
        on(shard).count(tables, -1);
    }

    /** Whether a commit to one of the tables is running on the shard, or has ended there since {@code time}. */
    boolean wasRunningSince(Shard shard, TableSet tables, long time) {
        Predicate<Commits> test = commits -> commits.running.get() > 0 || commits.lastEnded.get() - time >= 0;
        OnShard seen = on(shard);
        if (tables.isEmpty() || !test.test(seen.toAnyTable)) {
            return false;
        }
        return tables.all()
                || test.test(seen.toUnknownTables)
                || tables.names().stream()
                        .map(seen.byTable::get)
                        .anyMatch(commits -> commits != null && test.test(commits));
    }

    private OnShard on(Shard shard) {
        OnShard seen = shards.get(shard);
        return seen != null ? seen : shards.computeIfAbsent(shard, absent -> new OnShard());
    }
}
