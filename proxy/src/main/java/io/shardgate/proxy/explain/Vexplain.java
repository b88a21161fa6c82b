package io.shardgate.proxy.explain;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.Trace;
import io.shardgate.proxy.locks.Queries;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.explain.Outline;
import io.shardgate.routing.explain.PlanOutline;
import io.shardgate.routing.lexer.MysqlCharset;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Statement;
import io.shardgate.routing.statement.StatementReader;
import io.shardgate.routing.syntax.Span;
import java.util.ArrayList;
import java.util.List;

/** VEXPLAIN: what a statement would send to the shards, or did. */
public final class Vexplain {
    private Vexplain() {}

    public static OkPacket run(Execution outer, Statement.Vexplain vexplain, Queries queries) {
        Trace trace = new Trace();
        SqlTemplate inner = SqlTemplate.of(
                new SqlTemplate.Slice(new Span(vexplain.from(), outer.tokens().count())));
        Execution execution = outer.derive(inner, new Answer(null, trace));
        if (!(StatementReader.read(execution.tokens()) instanceof Statement.Data)) {
            throw ErrorCode.UNSUPPORTED.error("VEXPLAIN of anything but SELECT, INSERT, REPLACE, UPDATE and DELETE");
        }
        Planning.Planned planned = Planning.plan(execution);
        if (vexplain.mode() == Statement.Vexplain.Mode.PLAN) {
            return sendPlan(outer, planned, trace);
        }
        if (planned.routed().effects().access() == Effects.Access.WRITE && !vexplain.mayWrite()) {
            throw ErrorCode.VEXPLAIN_WOULD_WRITE.error(vexplain.mode());
        }
        queries.run(planned);
        if (vexplain.mode() == Statement.Vexplain.Mode.ANALYZE) {
            return sendPlan(outer, planned, trace);
        }
        MysqlCharset charset = outer.tokens().dialect().charset();
        List<List<?>> rows = new ArrayList<>();
        for (Trace.Sent sent : trace.sent()) {
            rows.add(List.of(
                    rows.size(),
                    sent.shard().keyspace(),
                    sent.shard().name(),
                    charset.decode(sent.sql(), 0, sent.sql().length)));
        }
        return OwnResult.send(outer, List.of("#", "keyspace", "shard", "query"), rows);
    }

    static OkPacket sendPlan(Execution outer, Planning.Planned planned, Trace trace) {
        return OwnResult.send(
                outer,
                List.of("plan"),
                outline(planned, trace).lines().stream().map(List::of).toList());
    }

    private static Outline outline(Planning.Planned planned, Trace trace) {
        PlanOutline plans = new PlanOutline(planned.execution().rendering(), trace::measured);
        Outline outline = planned.shard() != null
                ? plans.routed(planned.routed(), planned.shard())
                : plans.spread(planned.routed(), trace.secondPlan().orElse(requireNonNull(planned.spread())));
        return outline.plus(
                planned.rewrites().stream().map(PlanOutline::rewrite).toList());
    }
}
