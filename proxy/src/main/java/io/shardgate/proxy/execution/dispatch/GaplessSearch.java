package io.shardgate.proxy.execution.dispatch;

import io.shardgate.proxy.execution.Attempts;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.plan.Effects;
import io.shardgate.vschema.TableName;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * Runs a write or locking read that searches several shards without gap locks, as under READ COMMITTED. It runs again
 * if a row may have moved meanwhile from a shard not yet searched to a shard already searched.
 */
final class GaplessSearch {
    private GaplessSearch() {}

    static OkPacket run(Planning.Planned planned, Supplier<OkPacket> statement) {
        StatementContext context = planned.context();
        TransactionManager transactions = context.transactions();
        Effects effects = planned.routed().effects();
        Set<TableName> searched = effects.movement().searched();
        if (planned.shard() != null || searched.isEmpty() || transactions.locksGaps()) {
            return statement.get();
        }
        long maxBytes = context.config().exchange().maxBytes();
        IntFunction<OkPacket> search =
                restarts -> context.answer().allOrNothing(maxBytes, () -> transactions.searching(searched, statement));
        // A write retries inside one transaction, so that rows locked by an earlier attempt can't move again.
        return Attempts.run(
                context,
                Restart.Scope.SEARCH,
                restarts -> restarts > 0 && effects.access() == Effects.Access.WRITE
                        ? transactions.atomically(() -> Attempts.run(context, Restart.Scope.SEARCH, search))
                        : search.apply(restarts));
    }
}
