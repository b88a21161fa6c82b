package io.shardgate.proxy.execution.dispatch;

import io.shardgate.proxy.execution.Attempts;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.TableName;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * Runs a statement on several shards that READ COMMITTED protects neither by gap locks nor by a snapshot. It runs again
 * if a row may have moved meanwhile from a shard not yet searched to one already searched, or if it may have seen part
 * of a commit.
 */
final class ValidatedStatement {
    private ValidatedStatement() {}

    static OkPacket run(Planning.Planned planned, boolean readsLookups, Supplier<OkPacket> statement) {
        StatementContext context = planned.context();
        TransactionManager transactions = context.transactions();
        Effects effects = planned.routed().effects();
        if (planned.shard() != null || transactions.locksGaps()) {
            return statement.get();
        }
        Set<TableName> searched = effects.movement().searched();
        boolean runsStoredCode =
                planned.routed().accessed().routines().stream().anyMatch(AccessedTables.Routine.View.class::isInstance);
        TableSet viewed = transactions.statement().readsWithoutSnapshots(effects, runsStoredCode)
                ? effects.visibility().read()
                : null;
        if (searched.isEmpty() && viewed == null) {
            return statement.get();
        }
        // A plain scatter read is validated before its first row.
        boolean streams = effects.access() == Effects.Access.READ
                && !readsLookups
                && planned.multiShard() instanceof MultiShardPlan.Scatter;
        long maxBytes = context.config().exchange().maxBytes();
        Supplier<OkPacket> attempt = () -> transactions.validated(searched, viewed, statement);
        IntFunction<OkPacket> search =
                restarts -> streams ? attempt.get() : context.answer().allOrNothing(maxBytes, attempt);
        // A write makes all further attempts in one transaction, so that a row that one has locked can't move on.
        return Attempts.run(
                context,
                Restart.Scope.SEARCH,
                restarts -> restarts > 0 && effects.access() == Effects.Access.WRITE
                        ? transactions.atomically(() -> Attempts.run(context, Restart.Scope.SEARCH, search))
                        : search.apply(restarts));
    }
}
