package io.shardgate.proxy.statement.query;

import io.shardgate.proxy.execution.Attempts;
import io.shardgate.proxy.execution.HintedSettings;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.Trace;
import io.shardgate.proxy.execution.dispatch.DataStatements;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.statement.reserved.HiddenState;
import io.shardgate.proxy.statement.reserved.NamedLocks;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.error.ErrorCode;

/** Runs a session's reads and writes, also those inside SET, SHOW and EXPLAIN. Each attempt is planned and admitted. */
public record QueryRunner(Admission admission, NamedLocks namedLocks, HiddenState hiddenState) {
    public OkPacket run(StatementContext context) {
        return run(context, Planning.plan(context));
    }

    public OkPacket run(StatementContext context, Planning.Planned first) {
        return Attempts.run(context, Restart.Scope.QUERY, restarts -> {
            Planning.Planned planned = restarts == 0 ? first : Planning.plan(context);
            if (restarts > 0 && context.listener() instanceof Trace trace) {
                trace.replanned(planned);
            }
            if (Admission.waitedFor(admission.check(planned.context(), planned.routed(), planned.shard()))) {
                throw new Restart(Restart.Reason.SCHEMA_CHANGED, ErrorCode.TABLE_LOCK_TIMEOUT.error());
            }
            return HintedSettings.apply(planned, this::runAdmitted);
        });
    }

    private OkPacket runAdmitted(Planning.Planned planned) {
        return hiddenState.follow(
                planned,
                () -> planned.routed().accessed().namedLocks() ? namedLocks.run(planned) : DataStatements.run(planned));
    }
}
