package io.shardgate.proxy.execution.exchange;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.planner.Planner;
import java.util.Set;
import java.util.function.Function;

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

    /** Runs the statement by the plan that leaves it to MySQL which rows are tested. */
    public OkPacket runAgain(StatementContext context, Function<MultiShardPlan, OkPacket> run) {
        boolean maySpareRows = Planner.bind(context.tokens(), context.planningContext()).bindings().blocks().stream()
                .anyMatch(block -> block.limit() != null
                        || block.relations().size() > 1
                        || block.queryTables().findAny().isPresent());
        if (!maySpareRows) {
            throw error;
        }
        context.answer().forgetDiagnostics();
        MultiShardPlan plan =
                Planning.multiShard(context, context.session().joinSettings().withoutEarlyTests());
        context.replanned(plan);
        try {
            return run.apply(plan);
        } catch (EarlyFault again) {
            throw again.error;
        } catch (SqlError other) {
            throw other.code() == ErrorCode.EXCHANGE_TOO_LARGE.number() ? error : other;
        }
    }
}
