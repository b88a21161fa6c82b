package io.shardgate.proxy.execution.exchange;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import java.util.Set;

/**
 * An error on a row's values, raised by a condition that was pushed down into a fragment. An unsharded MySQL might
 * never have tested that row, as when a join or a LIMIT drops it first. So the statement is planned again without
 * pushing conditions down.
 */
public final class EarlyFault extends SqlError {
    private static final long serialVersionUID = 1L;

    /** A scalar subquery with several rows, and invalid regular expressions. */
    private static final Set<Integer> OTHER_FAULTS_OF_VALUES = Set.of(1242, 3685, 3688, 3691, 3692, 3696, 3697);

    private final ServerError error;

    public EarlyFault(ServerError error) {
        super(error);
        this.error = error;
    }

    /** Wraps a fragment's error if it depends on a row's values. Other errors are returned as they are. */
    public static SqlError ifOfValues(ServerError error) {
        boolean dataException = error.sqlState().startsWith("22");
        return dataException || OTHER_FAULTS_OF_VALUES.contains(error.code()) ? new EarlyFault(error) : error;
    }

    /** Turns an early fault into a restart if the statement may skip rows, and otherwise into MySQL's error. */
    public static RuntimeException resolve(SqlError failure, StatementContext context, Effects effects) {
        if (failure instanceof EarlyFault fault) {
            return effects.has(Effects.Trait.SKIPS_ROWS)
                    ? new Restart(Restart.Reason.EARLY_FAULT, fault.error)
                    : fault.error;
        }
        // The second plan moves more rows. If it exceeds the limit, the original error is the more useful one.
        SqlError first = context.restartedBy(Restart.Reason.EARLY_FAULT);
        return first != null && failure.is(ErrorCode.EXCHANGE_TOO_LARGE) ? first : failure;
    }
}
