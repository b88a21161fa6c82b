package io.shardgate.proxy.execution.exchange;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import java.util.Set;

/**
 * A shard has failed on a row's values before the statement itself ran. One MySQL might never have tested that row, as
 * when a join or a LIMIT leaves it out, so the statement is planned again with its conditions left in place.
 */
public final class EarlyFault extends SqlError {
    private static final long serialVersionUID = 1L;

    /** A subquery with several rows, and a pattern that is no regular expression. */
    private static final Set<Integer> OTHER_FAULTS_OF_VALUES = Set.of(1242, 3685, 3688, 3691, 3692, 3696, 3697);

    private final ServerError error;

    public EarlyFault(ServerError error) {
        super(error);
        this.error = error;
    }

    /** What to throw for an error that came before the statement itself ran. */
    public static SqlError ifOfValues(ServerError error) {
        boolean dataException = error.sqlState().startsWith("22");
        return dataException || OTHER_FAULTS_OF_VALUES.contains(error.code()) ? new EarlyFault(error) : error;
    }

    /** What to throw in place of an error of a statement with these effects. */
    public static RuntimeException resolve(SqlError failure, StatementContext context, Effects effects) {
        if (failure instanceof EarlyFault fault) {
            return effects.has(Effects.Trait.SKIPS_ROWS)
                    ? new Restart(Restart.Reason.EARLY_FAULT, fault.error)
                    : fault.error;
        }
        // The plan without early tests moves more rows. If it moves too many, the first fault says more.
        SqlError first = context.restartedBy(Restart.Reason.EARLY_FAULT);
        return first != null && failure.is(ErrorCode.EXCHANGE_TOO_LARGE) ? first : failure;
    }
}
