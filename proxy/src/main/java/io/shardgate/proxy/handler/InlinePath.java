package io.shardgate.proxy.handler;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.server.InlineCommand;
import io.shardgate.proxy.statement.query.Admission;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Inline;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.routing.sql.lexer.Directives;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Set;

/**
 * The entry of every statement that runs on the event loop. Each is admitted here, as it would be on the blocking path,
 * which takes over whenever a method here returns false.
 */
final class InlinePath {
    /** Tests turn this off, to run every statement on the blocking path. */
    private static final boolean ENABLED = Boolean.parseBoolean(System.getProperty("shardgate.inline", "true"));

    /** Lexing and routing a longer statement would hold up the loop's other clients. */
    private static final int LONGEST_STATEMENT = 16 << 10;

    /** Other statements aren't worth parsing on the event loop. */
    private static final List<String> TRANSACTION_WORDS = List.of("BEGIN", "COMMIT", "START", "ROLLBACK");

    private InlinePath() {}

    static boolean takes(long bytes) {
        return ENABLED && bytes <= LONGEST_STATEMENT;
    }

    static boolean tryRun(Session session, StatementContext context, InlineCommand command) {
        if (!session.statements().mayBeBypassed()) {
            return false;
        }
        Plan cached = Planning.cached(context);
        if (cached == null) {
            return tryControl(session, context, command);
        }
        if (!(cached instanceof Plan.Routed plan) || plan.inline() == Inline.NEVER) {
            return false;
        }
        Shard shard;
        try {
            if (!context.directives().equals(Directives.NONE)) {
                return false;
            }
            shard = context.shardOf(plan.location());
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        MultiShardPlan multiShard =
                shard == null && plan.inline() == Inline.ALWAYS ? Planning.cachedMultiShard(context) : null;
        if ((shard == null && multiShard == null)
                || !(session.statements().admission().check(context, plan, shard) instanceof Admission.Verdict.Go)) {
            return false;
        }
        context.listener().planned(context.arguments(), context.catalog(), plan, shard, multiShard);
        return shard != null
                ? InlineRelay.tryRun(session, context, plan, shard, command)
                : InlineMultiShard.tryRun(session, context, requireNonNull(multiShard), plan.effects(), command);
    }

    /** BEGIN, COMMIT and ROLLBACK, whenever at most one shard must be waited for. */
    private static boolean tryControl(Session session, StatementContext context, InlineCommand command) {
        Statement statement;
        try {
            if (TRANSACTION_WORDS.stream().noneMatch(word -> context.tokens().is(0, word))) {
                return false;
            }
            statement = context.statement();
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        return statement instanceof TransactionStatement control
                && session.statements().admission().check(context, Set.of()) instanceof Admission.Verdict.Go
                && context.transactions().tryExecute(control, failure -> {
                    if (failure == null) {
                        session.statements().transactionChanged(control);
                        session.complete(context, false, () -> StatementContext.DONE);
                        command.finish();
                    } else {
                        session.failInline(context, command, failure);
                    }
                });
    }
}
