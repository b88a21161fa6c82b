package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.VariableCapture;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.explain.PlanOutline;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs a statement on one connection, relays the reply, and copies the state that it set back to the session. */
public final class OneShard {
    private OneShard() {}

    public static OkPacket run(StatementContext context, ShardConnection connection, SqlTemplate sql, Effects effects) {
        return run(context, connection, sql, effects, connection.names()::columns);
    }

    public static OkPacket run(
            StatementContext context,
            ShardConnection connection,
            SqlTemplate sql,
            Effects effects,
            UnaryOperator<List<ColumnDefinition>> asSeen) {
        return run(context, connection, effects, () -> {
            context.send(connection, sql);
            return relay(connection, context.answer(), asSeen);
        });
    }

    /** For a statement whose functions, triggers or views may call FOUND_ROWS() or ROW_COUNT(). */
    public static OkPacket runStoredCode(
            StatementContext context, ShardConnection connection, SqlTemplate sql, Effects effects) {
        return run(context, connection, effects, () -> {
            PreviousStatement.sendAfter(context.session(), connection, context.request(sql, connection.shard()));
            return relay(connection, context.answer(), connection.names()::columns);
        });
    }

    /** {@code statement} sends the query and reads the reply. */
    public static OkPacket run(
            StatementContext context, ShardConnection connection, Effects effects, Supplier<OkPacket> statement) {
        if (effects.leavesInsertId()) {
            connection.enqueue("SET last_insert_id = "
                    + Long.toUnsignedString(context.session().lastInsertId()));
        }
        long start = System.nanoTime();
        OkPacket end;
        try {
            end = statement.get();
        } catch (ServerError e) {
            // Variables keep what a statement assigned before it failed.
            if (connection.backend().isOpen()) {
                captureVariables(context.session(), connection, effects.assignedVariables());
            }
            throw e;
        }
        context.listener()
                .read(
                        PlanOutline.RESULT,
                        connection.shard(),
                        context.answer().rowCount(),
                        context.answer().bytes(),
                        start);
        return finish(context, connection, effects, end);
    }

    /** Passes one result on, and returns its last packet. */
    public static OkPacket relay(
            ShardConnection connection, ResultStream answer, UnaryOperator<List<ColumnDefinition>> asSeen) {
        return relay(connection.read(), answer, asSeen);
    }

    static OkPacket relay(Reply reply, ResultStream answer, UnaryOperator<List<ColumnDefinition>> asSeen) {
        if (reply instanceof Reply.Rows rows) {
            answer.columns(asSeen.apply(rows.columns()));
            for (byte[] row = rows.next(); row != null; row = rows.next()) {
                answer.row(row);
            }
        }
        return reply.drain();
    }

    /** Blocks only when the statement raised warnings or its effects leave state. */
    public static OkPacket finish(StatementContext context, ShardConnection connection, Effects effects, OkPacket end) {
        SessionState session = context.session();
        context.answer().raise(connection.diagnostics(end));
        if (effects.generatesIds() == Effects.Ids.ALWAYS && end.lastInsertId() != 0) {
            session.setLastInsertId(end.lastInsertId());
        } else if (effects.has(Effects.Trait.COUNTS_ROWS) || effects.leavesInsertId()) {
            byte[] @Nullable [] cells = connection
                    .query("SELECT CAST(FOUND_ROWS() AS BINARY), CAST(LAST_INSERT_ID() AS BINARY) LIMIT 1")
                    .getFirst();
            if (effects.has(Effects.Trait.COUNTS_ROWS)) {
                context.answer().found(number(cells[0]));
            }
            if (effects.leavesInsertId()) {
                session.setLastInsertId(number(cells[1]));
            }
        }
        captureVariables(session, connection, effects.assignedVariables());
        return end;
    }

    private static void captureVariables(SessionState session, ShardConnection connection, List<String> names) {
        if (!names.isEmpty()) {
            Map<String, String> values = VariableCapture.read(connection, Lists.map(names, Settings::userVariable));
            connection.changed(connection.settings().with(values));
            session.setSettings(session.settings().with(values));
        }
    }

    private static long number(byte @Nullable [] cell) {
        return Long.parseUnsignedLong(Row.ascii(cell));
    }
}
