package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.InFlightStatement;
import io.shardgate.proxy.execution.ScatterRead;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.write.WriteExecutor;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.server.InlineCommand;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.WritePlan;
import java.util.List;

/**
 * Runs a small scatter read, or a one-row INSERT with a generated id, on the event loop. The replies are buffered
 * first, so that the blocking path's code reads them without blocking. After a long reply, a warning or an error, that
 * code runs on a virtual thread instead.
 */
final class InlineMultiShard {
    /** Merging larger replies would hold up the event loop's other clients. */
    private static final int MOST_BYTES = 128 << 10;

    private final Session session;
    private final StatementContext context;
    private final InlineCommand command;
    private final InFlightStatement begun;
    private int unanswered;
    private boolean complete = true;

    private InlineMultiShard(
            Session session, StatementContext context, InlineCommand command, InFlightStatement begun) {
        this.session = session;
        this.context = context;
        this.command = command;
        this.begun = begun;
    }

    static boolean tryRun(
            Session session, StatementContext context, MultiShardPlan plan, Effects effects, InlineCommand command) {
        InFlightStatement begun;
        try {
            begun = switch (plan) {
                case MultiShardPlan.Scatter scatter -> ScatterRead.tryBegin(context, scatter, effects);
                case WritePlan.SplitInsert insert -> WriteExecutor.tryBegin(context, insert, effects);
                default -> null;
            };
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        if (begun != null) {
            new InlineMultiShard(session, context, command, begun).await();
        }
        return begun != null;
    }

    private void await() {
        List<ShardConnection> connections = begun.awaited();
        // The extra count keeps a reply that has already arrived from ending the wait while this loop runs.
        unanswered = connections.size() + 1;
        for (ShardConnection connection : connections) {
            if (complete) {
                connection.backend().readAhead(MOST_BYTES / connections.size(), this::answered);
            } else {
                answered(false);
            }
        }
        answered(true);
    }

    private void answered(boolean whole) {
        if (complete && !whole) {
            complete = false;
            begun.awaited().forEach(connection -> connection.backend().stopReadingAhead());
        }
        if (--unanswered == 0) {
            finish();
        }
    }

    private void finish() {
        if (!complete || !begun.mayStay().getAsBoolean()) {
            command.continueBlocking(() -> session.complete(context, false, begun.rest()));
            return;
        }
        try {
            OkPacket end = begun.rest().get();
            session.complete(context, false, () -> end);
        } catch (RuntimeException failure) {
            session.failInline(context, command, failure);
            return;
        }
        command.finish();
    }
}
