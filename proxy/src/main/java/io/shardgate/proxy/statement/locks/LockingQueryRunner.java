package io.shardgate.proxy.statement.locks;

import io.shardgate.proxy.execution.AccessCheck;
import io.shardgate.proxy.execution.HintedSettings;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.dispatch.DataStatements;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.statement.reserved.HiddenState;
import io.shardgate.proxy.statement.reserved.NamedLocks;
import io.shardgate.routing.plan.AccessedTables;
import java.util.Set;

/** Runs a client's query or DML once no other session's LOCK TABLES blocks its tables. */
public record LockingQueryRunner(TableLocks tableLocks, NamedLocks namedLocks, HiddenState hiddenState) {
    public OkPacket run(StatementContext context) {
        Planning.Planned planned = Planning.plan(context);
        Set<AccessedTables.Use> uses = planned.routed().accessed().uses();
        if (tableLocks.tryAdmit(uses)) {
            return run(planned);
        }
        // The wait may be long, so release the connections first. Plan again after it, as DDL may have run.
        context.transactions().statementEnded();
        tableLocks.admit(uses);
        return run(Planning.plan(context));
    }

    public OkPacket run(Planning.Planned planned) {
        return HintedSettings.apply(planned, this::runAsPlanned);
    }

    private OkPacket runAsPlanned(Planning.Planned planned) {
        AccessCheck.requireNoScatter(planned);
        AccessedTables accessed = planned.routed().accessed();
        tableLocks.admit(accessed.uses());
        return hiddenState.follow(
                planned, () -> accessed.namedLocks() ? namedLocks.run(planned) : DataStatements.run(planned));
    }
}
