package io.shardgate.proxy.statement.locks;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One session's LOCK TABLES state: the locks that it holds, and its waits for other sessions' locks. */
public final class TableLocks {
    private static final long POLL_NANOS = Duration.ofMillis(5).toNanos();
    private static final String DEFAULT_WAIT_SECONDS = "31536000";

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
    public boolean tryAdmit(Set<AccessedTables.Use> uses) {
        Map<TableName, AccessedTables.Use> locks = held;
        if (locks == null) {
            return member.tryUse(uses);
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

    public void admit(Set<AccessedTables.Use> uses) {
        await(() -> tryAdmit(uses));
    }

    /** Releases the session's table uses, once neither a statement nor a transaction is in progress. */
    public void endUses() {
        member.endUses();
    }

    public boolean holdsLocks() {
        return held != null;
    }

    public @Nullable Shard lost() {
        return held == null ? null : shardLocks.lost().orElse(null);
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
            await(() -> member.tryLock(locks));
            shardLocks.lock(context, pools, locks, this::await);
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

    private void await(BooleanSupplier attempt) {
        long start = System.nanoTime();
        while (!attempt.getAsBoolean()) {
            long limit = Long.parseLong(
                    activity.session().settings().plain("lock_wait_timeout").orElse(DEFAULT_WAIT_SECONDS));
            if (activity.isInterrupted()) {
                throw ErrorCode.QUERY_INTERRUPTED.error();
            }
            if (Duration.ofNanos(System.nanoTime() - start).toSeconds() >= limit) {
                throw ErrorCode.TABLE_LOCK_TIMEOUT.error();
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
    }
}
