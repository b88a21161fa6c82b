package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.client.RelayListener;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.mysql.server.InlineCommand;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Shard;
import java.util.List;

/** The fast path: relays a statement to its one shard, and the reply to the client, without leaving the event loop. */
record InlineRelay(
        Session session, StatementContext context, Effects effects, ShardConnection connection, InlineCommand command)
        implements RelayListener {
    /** Returns false if that would block. A connection acquired by then is kept for the blocking path. */
    static boolean tryRun(
            Session session, StatementContext context, Plan.Routed plan, Shard shard, InlineCommand command) {

        ShardConnection connection;
        try {
            if (MergedRead.tryQueue(session, context, plan, shard, command)) {
                return true;
            }
            connection = context.transactions().tryOpen(shard, plan.effects());
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        if (connection == null || !connection.backend().eventLoop().inEventLoop()) {
            return false;
        }
        Request request = context.request(plan.sql(), connection.shard());
        if (!connection.canRelay(request)) {
            return false;
        }

        InlineRelay listener = new InlineRelay(session, context, plan.effects(), connection, command);
        connection.relay(request, listener, listener::fail);
        return true;
    }

    @Override
    public void columns(List<ColumnDefinition> columns) {
        context.answer().columns(connection.names().columns(columns));
    }

    @Override
    public void row(byte[] row) {
        context.answer().row(row);
    }

    @Override
    public void readComplete() {
        if (!command.flush()) {
            connection.backend().pauseReading();
            command.whenWritable(connection.backend()::resumeReading);
        }
    }

    @Override
    public void ok(OkPacket ok) {
        if (!connection.skipsReply(ok)) {
            end(ok);
        }
    }

    @Override
    public void end(OkPacket end) {
        Runnable rest =
                () -> session.complete(context, false, () -> OneShard.finish(context, connection, effects, end));
        if (end.warnings() > 0) {
            command.continueBlocking(rest);
        } else {
            rest.run();
            command.finish();
        }
    }

    @Override
    public void error(ServerError error) {
        fail(connection.failed(error));
    }

    @Override
    public void connectionLost(ShardUnavailable error) {
        fail(error);
    }

    private void fail(SqlError error) {
        session.failInline(context, command, error);
    }
}
