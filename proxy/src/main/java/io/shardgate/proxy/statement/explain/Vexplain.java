package io.shardgate.proxy.statement.explain;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.Trace;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.explain.Outline;
import io.shardgate.routing.plan.explain.PlanOutline;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;

/** VEXPLAIN: shows the proxy's plan for a statement, or runs it and lists the queries sent to the shards. */
public final class Vexplain {
    private Vexplain() {}

    public static OkPacket run(StatementContext outer, Statement.Vexplain vexplain, QueryRunner queries) {
        Trace trace = new Trace();
        SqlTemplate inner =
                SqlTemplate.of(new Span(vexplain.from(), outer.tokens().count()));
        StatementContext context = outer.derive(inner, new ResultStream(null, trace));
        if (!(context.statement() instanceof Statement.Data)) {
            throw ErrorCode.UNSUPPORTED.error("VEXPLAIN of anything but SELECT, INSERT, REPLACE, UPDATE and DELETE");
        }
        Planning.Planned planned = Planning.plan(context);
        if (vexplain.mode() == Statement.Vexplain.Mode.PLAN) {
            return sendPlan(outer, planned, trace);
        }
        if (planned.routed().effects().access() == Effects.Access.WRITE && !vexplain.mayWrite()) {
            throw ErrorCode.VEXPLAIN_WOULD_WRITE.error(vexplain.mode());
        }
        queries.run(context, planned);
        if (vexplain.mode() == Statement.Vexplain.Mode.ANALYZE) {
            return sendPlan(outer, planned, trace);
        }
        MysqlCharset charset = outer.tokens().dialect().charset();
        List<List<?>> rows = new ArrayList<>();
        for (Trace.Sent sent : trace.sent()) {
            rows.add(List.of(rows.size(), sent.shard().keyspace(), sent.shard().name(), charset.decode(sent.sql())));
        }
        return OwnResult.send(outer, List.of("#", "keyspace", "shard", "query"), rows);
    }

    static OkPacket sendPlan(StatementContext outer, Planning.Planned planned, Trace trace) {
        return OwnResult.send(
                outer,
                List.of("plan"),
                Lists.map(outline(trace.secondPlan().orElse(planned), trace).lines(), List::of));
    }

    private static Outline outline(Planning.Planned planned, Trace trace) {
        PlanOutline plans = new PlanOutline(planned.context().rendering(), trace::measured);
        Outline outline = planned.shard() != null
                ? plans.routed(planned.routed(), planned.shard())
                : plans.multiShard(planned.routed(), requireNonNull(planned.multiShard()));
        return outline.plus(Lists.map(planned.rewrites(), PlanOutline::rewrite));
    }
}
