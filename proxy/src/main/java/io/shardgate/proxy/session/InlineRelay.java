package io.shardgate.proxy.session;

import io.shardgate.proxy.backend.RelayListener;
import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.backend.ShardUnavailable;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.frontend.InlineCommand;
import io.shardgate.proxy.frontend.ResultSink;
import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Shard;
import java.util.List;

/**
 * The fast path: a statement with a cached plan, for one shard with a connection at hand, runs on the event loop from
 * end to end. Whatever would block is handed to a virtual thread.
 */
final class InlineRelay implements RelayListener {
    /** Lexing and routing a longer statement would hold up the loop's other clients. */
    static final int LONGEST_STATEMENT = 16 << 10;

    private final Session session;
    private final Execution execution;
    private final Effects effects;
    private final Lease lease;
    private final ResultSink sink;
    private final InlineCommand command;

    private InlineRelay(
            Session session,
            Execution execution,
            Effects effects,
            Lease lease,
            ResultSink sink,
            InlineCommand command) {
        this.session = session;
        this.execution = execution;
        this.effects = effects;
        this.lease = lease;
        this.sink = sink;
        this.command = command;
    }

    /** A connection taken before giving up stays with the statement, which the blocking path then runs. */
    static boolean tryRun(Session session, Execution execution, ResultSink sink, InlineCommand command) {
        Plan cached = Planning.atHand(execution);
        if (cached == null) {
            return InlineControl.tryRun(session, execution, command);
        }
        if (!(cached instanceof Plan.Routed plan)
                || plan.effects().leavesState()
                || !plan.joinHints().isEmpty()
                || !plan.footprint().endangered().isEmpty()
                || plan.footprint().touchesSession()
                || plan.footprint().namedLocks()) {
            return false;
        }
        Lease lease;
        try {
            Shard shard = execution.shardOf(plan.location());
            if (shard == null) {
                return plan.footprint().settingHints().isEmpty()
                        && InlineSpread.tryRun(session, execution, plan, command);
            }
            if (!session.tryAdmit(plan.footprint())) {
                return false;
            }
            execution.measurePlan(plan, shard, null);
            if (MergedRead.tryQueue(session, execution, plan, shard, command)) {
                return true;
            }
            lease = execution.transactions().tryOpen(shard, plan.effects());
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        if (lease == null || !lease.connection().eventLoop().inEventLoop()) {
            return false;
        }
        Request request = execution.request(plan.sql(), lease.shard());
        if (!lease.canRelay(request)) {
            return false;
        }

        InlineRelay listener = new InlineRelay(session, execution, plan.effects(), lease, sink, command);
        lease.relay(request, listener, listener::fail);
        return true;
    }

    @Override
    public void columns(List<ColumnDefinition> columns) {
        execution.answer().columns(lease.names().columns(columns));
    }

    @Override
    public void row(byte[] row) {
        execution.answer().row(row);
    }

    @Override
    public void readComplete() {
        sink.flush();
        if (!sink.isWritable()) {
            lease.connection().pauseReading();
            sink.whenWritable(lease.connection()::resumeReading);
        }
    }

    @Override
    public void ok(OkPacket ok) {
        if (!lease.skipsReply(ok)) {
            end(ok);
        }
    }

    @Override
    public void end(OkPacket end) {
        Runnable rest = () -> session.complete(execution, false, () -> OneShard.finish(execution, lease, effects, end));
        if (end.warnings() > 0) {
            command.continueBlocking(rest);
        } else {
            rest.run();
            command.finish();
        }
    }

    @Override
    public void error(ServerError error) {
        fail(lease.failed(error));
    }

    @Override
    public void connectionLost(ShardUnavailable error) {
        fail(error);
    }

    private void fail(SqlError error) {
        session.failInline(execution, command, error);
    }
}
