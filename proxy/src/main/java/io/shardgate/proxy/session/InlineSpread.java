package io.shardgate.proxy.session;

import io.shardgate.proxy.execution.Begun;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ScatterRead;
import io.shardgate.proxy.frontend.InlineCommand;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.write.Writes;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.WritePlan;
import java.util.List;

/**
 * Runs a small scatter read, or an INSERT of one numbered row, on the event loop. It waits until the replies have come
 * whole, and then runs the code that would otherwise have blocked for them. Long replies, warnings and errors hand that
 * code to a virtual thread.
 */
final class InlineSpread {
    /** Combining more would hold up the loop's other clients. */
    private static final int MOST_BYTES = 128 << 10;

    private final Session session;
    private final Execution execution;
    private final InlineCommand command;
    private final Begun begun;
    private int unanswered;
    private boolean complete = true;

    private InlineSpread(Session session, Execution execution, InlineCommand command, Begun begun) {
        this.session = session;
        this.execution = execution;
        this.command = command;
        this.begun = begun;
    }

    static boolean tryRun(Session session, Execution execution, Plan.Routed routed, InlineCommand command) {
        SpreadPlan plan = Planning.spreadAtHand(execution, routed);
        if (plan == null || !session.tryAdmit(routed.footprint())) {
            return false;
        }
        execution.measurePlan(routed, null, plan);
        Begun begun;
        try {
            begun = switch (plan) {
                case SpreadPlan.Scatter scatter -> ScatterRead.tryBegin(execution, scatter, routed.effects());
                case WritePlan.SplitInsert insert -> Writes.tryBegin(execution, insert, routed.effects());
                default -> null;
            };
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        if (begun != null) {
            new InlineSpread(session, execution, command, begun).await();
        }
        return begun != null;
    }

    private void await() {
        List<Lease> leases = begun.awaited();
        // The extra one keeps a reply that is already here from ending the wait before all have begun.
        unanswered = leases.size() + 1;
        for (Lease lease : leases) {
            if (complete) {
                lease.connection().readAhead(MOST_BYTES / leases.size(), this::answered);
            } else {
                answered(false);
            }
        }
        answered(true);
    }

    private void answered(boolean whole) {
        if (complete && !whole) {
            complete = false;
            begun.awaited().forEach(lease -> lease.connection().stopReadingAhead());
        }
        if (--unanswered == 0) {
            finish();
        }
    }

    private void finish() {
        if (!complete || !begun.mayStay().getAsBoolean()) {
            command.continueBlocking(() -> session.complete(execution, false, begun.rest()));
            return;
        }
        try {
            OkPacket end = begun.rest().get();
            session.complete(execution, false, () -> end);
        } catch (RuntimeException failure) {
            command.continueBlocking(() -> session.complete(execution, false, () -> {
                throw failure;
            }));
            return;
        }
        command.finish();
    }
}
