package io.shardgate.proxy.statement.query;

import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.execution.AccessCheck;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.TableChecks;
import io.shardgate.proxy.statement.locks.TableLocks;
import io.shardgate.proxy.statement.reserved.ReservedConnections;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Shard;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a session's statement may run now. The checks never block, and every statement passes them, on the
 * event loop as on a virtual thread. So a new guard belongs here, and nowhere else.
 */
public record Admission(TableLocks tableLocks, ReservedConnections reserved, Supplier<SchemaTracker> tracker) {
    private static final Verdict GO = new Verdict.Go();

    /** The event loop acts only on {@code Go}, and leaves other statements to a virtual thread, which checks again. */
    public sealed interface Verdict {
        record Go() implements Verdict {}

        /** {@code block} returns when the statement is worth checking again, or throws if it can't wait any longer. */
        record Wait(Runnable block) implements Verdict {}

        record Refuse(SqlError error) implements Verdict {}
    }

    /** For a planned read or write, which runs on {@code shard}, or else on several. */
    public Verdict check(StatementContext context, Plan.Routed plan, @Nullable Shard shard) {
        try {
            AccessCheck.require(context, plan);
            if (shard == null) {
                AccessCheck.requireNoScatter(context);
            }
        } catch (SqlError refusal) {
            return new Verdict.Refuse(refusal);
        }
        return TableChecks.isKnownRoutable(context, plan.accessed())
                ? check(context, plan.accessed().uses(), shard)
                : new Verdict.Wait(() -> TableChecks.requireRoutable(context, plan.accessed()));
    }

    /** For any statement, with the tables that it is known to use. Once it may go, LOCK TABLES and holds wait for it. */
    public Verdict check(StatementContext context, Set<AccessedTables.Use> uses) {
        return check(context, uses, null);
    }

    private Verdict check(StatementContext context, Set<AccessedTables.Use> uses, @Nullable Shard shard) {
        Shard lost = reserved.lost() != null ? reserved.lost() : tableLocks.lost();
        if (lost != null) {
            // With one MySQL the client would have lost its own connection, so it must not carry on.
            context.session().client().connection().closeAfterCommand();
            return new Verdict.Refuse(ErrorCode.SESSION_STATE_LOST.error(lost));
        }
        try {
            AccessCheck.requireTables(context, uses);
            if (!tableLocks.tryAdmit(uses, shard)) {
                return new Verdict.Wait(() -> {
                    // The wait may be long, so the statement gives back its connections.
                    context.transactions().statementEnded();
                    tableLocks.admit(uses, shard);
                });
            }
            // Until its admission, no hold waited for this statement, so a table may have moved since the first check.
            AccessCheck.requireCurrent(context, uses);
            return checkCatalog(context, uses);
        } catch (SqlError refusal) {
            return new Verdict.Refuse(refusal);
        }
    }

    /**
     * DDL waits for the writes that have been admitted, but not for a write that has only been planned. So a write is
     * planned again if the catalog has changed between its planning and its admission.
     */
    private Verdict checkCatalog(StatementContext context, Set<AccessedTables.Use> uses) {
        SchemaTracker schema = tracker.get();
        // A refresh publishes the catalog before it clears the mark, so the mark is read first.
        if (!schema.stale().isEmpty()) {
            for (AccessedTables.Use use : uses) {
                String keyspace = use.table().keyspace();
                if (schema.stale().contains(keyspace)) {
                    return new Verdict.Wait(() -> schema.refresh(keyspace));
                }
            }
        }
        if (schema.current().version() != context.catalog().version()
                && uses.stream().anyMatch(AccessedTables.Use::write)) {
            return new Verdict.Wait(() -> {});
        }
        return GO;
    }

    /** Blocks until a statement without a plan is admitted. Its tables may change while it waits. */
    public void await(StatementContext context, Set<AccessedTables.Use> uses) {
        while (waitedFor(check(context, uses))) {
            context.pinLatestCatalog();
        }
    }

    /** Acts on a verdict, and tells whether that took a wait. */
    static boolean waitedFor(Verdict verdict) {
        switch (verdict) {
            case Verdict.Go go -> {}
            case Verdict.Wait(Runnable block) -> block.run();
            case Verdict.Refuse(SqlError error) -> throw error;
        }
        return verdict instanceof Verdict.Wait;
    }
}
