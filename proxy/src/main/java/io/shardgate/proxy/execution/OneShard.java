package io.shardgate.proxy.execution;

import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Row;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.shard.VariableCapture;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.explain.PlanOutline;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.splice.SqlTemplate;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs a statement on one connection, passes its reply on, and keeps what it left there for the session. */
public final class OneShard {
    private OneShard() {}

    public static OkPacket run(Execution execution, Lease lease, SqlTemplate sql, Effects effects) {
        return run(execution, lease, sql, effects, lease.names()::columns);
    }

    public static OkPacket run(
            Execution execution,
            Lease lease,
            SqlTemplate sql,
            Effects effects,
            UnaryOperator<List<ColumnDefinition>> asSeen) {
        return run(execution, lease, effects, () -> {
            lease.send(execution.request(sql, lease.shard()));
            return relay(lease, execution.answer(), asSeen);
        });
    }

    /** For a statement whose functions, triggers or views may ask about the client's previous one. */
    public static OkPacket runStoredCode(Execution execution, Lease lease, SqlTemplate sql, Effects effects) {
        return run(execution, lease, effects, () -> {
            PreviousStatement.sendAfter(execution.session(), lease, execution.request(sql, lease.shard()));
            return relay(lease, execution.answer(), lease.names()::columns);
        });
    }

    /** {@code statement} sends it and reads its reply. */
    public static OkPacket run(Execution execution, Lease lease, Effects effects, Supplier<OkPacket> statement) {
        if (effects.leavesInsertId()) {
            lease.before("SET last_insert_id = "
                    + Long.toUnsignedString(execution.session().lastInsertId()));
        }
        long start = System.nanoTime();
        OkPacket end;
        try {
            end = statement.get();
        } catch (ServerError e) {
            // Variables keep what a statement assigned before it failed.
            if (lease.connection().isOpen()) {
                captureVariables(execution.session(), lease, effects.assignedVariables());
            }
            throw e;
        }
        execution.measure(
                PlanOutline.RESULT,
                lease.shard(),
                execution.answer().rowCount(),
                execution.answer().bytes(),
                start);
        return finish(execution, lease, effects, end);
    }

    /** Passes one result on, and returns its last packet. */
    public static OkPacket relay(Lease lease, Answer answer, UnaryOperator<List<ColumnDefinition>> asSeen) {
        return relay(lease.read(), answer, asSeen);
    }

    static OkPacket relay(Reply reply, Answer answer, UnaryOperator<List<ColumnDefinition>> asSeen) {
        if (reply instanceof Reply.Rows rows) {
            answer.columns(asSeen.apply(rows.columns()));
            for (byte[] row = rows.next(); row != null; row = rows.next()) {
                answer.row(row);
            }
        }
        return reply.drain();
    }

    /** Blocks only when the statement raised warnings or its effects leave state. */
    public static OkPacket finish(Execution execution, Lease lease, Effects effects, OkPacket end) {
        SessionState session = execution.session();
        execution.answer().raise(lease.diagnostics(end));
        if (effects.generatesIds() == Effects.Ids.ALWAYS && end.lastInsertId() != 0) {
            session.setLastInsertId(end.lastInsertId());
        } else if (effects.countsRows() || effects.leavesInsertId()) {
            byte[] @Nullable [] cells = lease.query(
                            "SELECT CAST(FOUND_ROWS() AS BINARY), CAST(LAST_INSERT_ID() AS BINARY) LIMIT 1")
                    .getFirst();
            if (effects.countsRows()) {
                execution.answer().found(number(cells[0]));
            }
            if (effects.leavesInsertId()) {
                session.setLastInsertId(number(cells[1]));
            }
        }
        captureVariables(session, lease, effects.assignedVariables());
        return end;
    }

    private static void captureVariables(SessionState session, Lease lease, List<String> names) {
        if (!names.isEmpty()) {
            Map<String, String> values = VariableCapture.read(
                    lease, names.stream().map(Settings::userVariable).toList());
            lease.changed(lease.settings().with(values));
            session.setSettings(session.settings().with(values));
        }
    }

    private static long number(byte @Nullable [] cell) {
        return Long.parseUnsignedLong(Row.ascii(cell));
    }
}
