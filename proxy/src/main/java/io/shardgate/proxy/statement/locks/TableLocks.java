package io.shardgate.proxy.statement.locks;

import io.shardgate.proxy.cluster.membership.TableHold;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One session's LOCK TABLES state: the locks that it holds, and its waits for other sessions' locks. */
public final class TableLocks {
    private static final long POLL_NANOS = Duration.ofMillis(5).toNanos();
    private static final String DEFAULT_WAIT_SECONDS = "31536000";
    private static final Duration LONGEST_WAIT = Duration.ofDays(365);
    private static final Duration FIRST_ROUND = Duration.ofSeconds(1);
    private static final Duration LONGEST_ROUND = Duration.ofSeconds(16);

    private final TableGate.Member member;
    private final Activity activity;
    private final ShardLocks shardLocks = new ShardLocks();
    /** Null outside LOCK TABLES. */
    private @Nullable Map<TableName, AccessedTables.Use> held;

    public TableLocks(TableGate gate, Activity activity) {
        this.member = gate.join();
        this.activity = activity;
    }

    /** Whether a statement may use these tables now. Never blocks. Under LOCK TABLES, throws for an unlocked table. */
    public boolean tryAdmit(Set<AccessedTables.Use> uses, @Nullable Shard shard) {
        Map<TableName, AccessedTables.Use> locks = held;
        if (locks == null) {
            return member.tryUse(uses, shard) == null;
        }
        for (AccessedTables.Use use : uses) {
            AccessedTables.Use lock = locks.get(use.table());
            if (lock == null) {
                throw ErrorCode.TABLE_NOT_LOCKED.error(
                        use.table().name().isEmpty() ? "*" : use.table().name());
            }
            if (use.write() && !lock.write()) {
                throw ErrorCode.TABLE_LOCKED_FOR_READING.error(use.table().name());
            }
        }
        return true;
    }

    /** Waits after {@link #tryAdmit} has failed: for a hold up to the hold's limit, and always up to lock_wait_timeout. */
    public void admit(Set<AccessedTables.Use> uses, @Nullable Shard shard) {
        Runnable check = check(lockWaitTimeout());
        long heldSince = System.nanoTime();
        member.await(uses);
        try {
            for (TableHold hold = member.tryUse(uses, shard); hold != null; hold = member.tryUse(uses, shard)) {
                if (hold.limit() == null) {
                    heldSince = System.nanoTime();
                } else if (hasPassed(hold.limit(), heldSince)) {
                    throw ErrorCode.CLUSTER_TIMEOUT.error("a change of the cluster holds this statement's tables");
                }
                check.run();
                LockSupport.parkNanos(POLL_NANOS);
            }
        } finally {
            member.await(Set.of());
        }
    }

    /** For DDL: returns when the writes to the table that any proxy has admitted so far have ended. */
    public void awaitWriters(TableName table) {
        if (held != null) {
            // The session's WRITE lock has kept all writers out.
            return;
        }
        endUses();
        try {
            lockOnAllProxies(Set.of(new AccessedTables.Use(table, false, false)), check(LONGEST_WAIT));
        } finally {
            member.unlock();
        }
        admit(Set.of(new AccessedTables.Use(table, true, false)), null);
    }

    /** Releases the session's table uses, once neither a statement nor a transaction is in progress. */
    public void endUses() {
        member.endUses();
    }

    public boolean holdsLocks() {
        return held != null;
    }

    public @Nullable Shard lost() {
        return held == null ? null : shardLocks.lost(member.hasLostLocks()).orElse(null);
    }

    public void lock(StatementContext context, SessionStatement.LockTables statement, ShardPools pools) {
        context.transactions().commit();
        endUses();
        unlock();
        Map<TableName, AccessedTables.Use> wanted = new HashMap<>();
        for (SessionStatement.TableLock lock : statement.locks()) {
            // Planning a SELECT resolves the name, skips a temporary table, and expands a view to its base tables.
            SqlTemplate read = SqlTemplate.of(
                    "SELECT 1 FROM", new SqlTemplate.Slice(lock.table().span()));
            for (AccessedTables.Use use : Planning.routed(context.derive(read, context.answer()))
                    .accessed()
                    .uses()) {
                wanted.merge(
                        use.table(),
                        new AccessedTables.Use(use.table(), lock.write(), use.opaque()),
                        (old, added) -> old.write() ? old : added);
            }
        }
        Set<AccessedTables.Use> locks = Set.copyOf(wanted.values());
        held = wanted;
        try {
            Runnable check = check(lockWaitTimeout());
            lockOnAllProxies(locks, check);
            shardLocks.lock(context, pools, locks, attempt -> await(attempt, check));
        } catch (RuntimeException e) {
            unlock();
            throw e;
        }
    }

    public void unlock() {
        if (held != null) {
            held = null;
            shardLocks.unlock();
            member.unlock();
        }
    }

    public void close() {
        unlock();
        member.leave();
    }

    /**
     * A proxy that has granted the locks blocks its open transactions, and another proxy's grant may be waiting for one
     * of those, through a row lock or a second LOCK TABLES. So an attempt that takes long starts over, which lets the
     * blocked transactions go on.
     */
    private void lockOnAllProxies(Set<AccessedTables.Use> locks, Runnable check) {
        TableHold hold = TableHold.ofLocks(locks);
        Set<String> keyspaces =
                locks.stream().map(use -> use.table().keyspace()).collect(Collectors.toSet());
        Duration round = FIRST_ROUND;
        while (true) {
            await(() -> member.tryLock(hold), check);
            try {
                member.lockOnOtherProxies(Wait.DEFAULT
                        .upTo(round)
                        .on(shard -> keyspaces.contains(shard.keyspace()))
                        .checking(check));
                return;
            } catch (SqlError e) {
                if (!e.is(ErrorCode.CLUSTER_TIMEOUT)) {
                    throw e;
                }
                check.run();
                member.unlock();
                round = Collections.min(List.of(round.multipliedBy(2), LONGEST_ROUND));
            }
        }
    }

    private static void await(BooleanSupplier attempt, Runnable check) {
        while (!attempt.getAsBoolean()) {
            check.run();
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    /** A check that throws once the statement has been killed, or has waited this long. */
    private Runnable check(Duration limit) {
        long start = System.nanoTime();
        return () -> {
            if (activity.isInterrupted()) {
                throw ErrorCode.QUERY_INTERRUPTED.error();
            }
            if (hasPassed(limit, start)) {
                throw ErrorCode.TABLE_LOCK_TIMEOUT.error();
            }
        };
    }

    private Duration lockWaitTimeout() {
        return Duration.ofSeconds(Long.parseLong(
                activity.session().settings().plain("lock_wait_timeout").orElse(DEFAULT_WAIT_SECONDS)));
    }

    private static boolean hasPassed(Duration limit, long sinceNanos) {
        return Duration.ofNanos(System.nanoTime() - sinceNanos).compareTo(limit) >= 0;
    }
}
