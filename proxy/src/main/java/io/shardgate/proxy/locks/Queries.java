package io.shardgate.proxy.locks;

import io.shardgate.proxy.dispatch.DataStatements;
import io.shardgate.proxy.execution.Admission;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.HintedSettings;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.pinned.HiddenState;
import io.shardgate.proxy.pinned.NamedLocks;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.routing.plan.Footprint;
import java.util.Set;

/** Runs a client's own statement that reads or writes rows, once the locks on its tables allow. */
public record Queries(TableLocks tableLocks, NamedLocks namedLocks, HiddenState hiddenState) {
    public OkPacket run(Execution execution) {
        Planning.Planned planned = Planning.plan(execution);
        Set<Footprint.Use> uses = planned.routed().footprint().uses();
        if (tableLocks.tryAdmit(uses)) {
            return run(planned);
        }
        // The wait may be long, so it holds no connection, and the tables may be different after it.
        execution.transactions().statementEnded();
        tableLocks.admit(uses);
        return run(Planning.plan(execution));
    }

    public OkPacket run(Planning.Planned planned) {
        return HintedSettings.apply(planned, this::runAsPlanned);
    }

    private OkPacket runAsPlanned(Planning.Planned planned) {
        Admission.requireNoScatter(planned);
        Footprint footprint = planned.routed().footprint();
        tableLocks.admit(footprint.uses());
        return hiddenState.follow(
                planned, () -> footprint.namedLocks() ? namedLocks.run(planned) : DataStatements.run(planned));
    }
}
