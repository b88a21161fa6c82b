package io.shardgate.proxy.explain;

import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.Trace;
import io.shardgate.proxy.locks.Queries;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Row;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Statement;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.function.Supplier;

/** EXPLAIN: MySQL's own plan where one shard's tells the story, and else the proxy's. */
public final class Explain {
    private Explain() {}

    public static OkPacket run(Execution outer, Statement.Explain explain, Queries queries) {
        Tokens tokens = outer.tokens();
        Trace trace = new Trace();
        Execution inner = outer.derive(
                SqlTemplate.of(new SqlTemplate.Slice(new Span(explain.from(), tokens.count()))),
                new Answer(null, trace));
        Planning.Planned planned = Planning.plan(inner);
        Plan.Routed routed = planned.routed();
        if (explain.analyze()
                && (routed.effects().access() == Effects.Access.WRITE
                        || routed.effects().leavesState()
                        || routed.footprint().namedLocks())) {
            throw ErrorCode.UNSUPPORTED.error("EXPLAIN ANALYZE of a statement that changes something");
        }
        boolean sameOnEachShard = !explain.analyze() && planned.spread() instanceof SpreadPlan.Scatter;
        Shard shard = sameOnEachShard ? routed.describedOn() : planned.shard();
        if (shard == null) {
            if (explain.analyze()) {
                queries.run(planned);
            }
            return Vexplain.sendPlan(outer, planned, trace);
        }
        queries.tableLocks().admit(routed.footprint().uses());
        Supplier<OkPacket> question = () -> ask(outer, explain, planned, shard);
        // While it plans, MySQL evaluates constant subqueries and deterministic functions.
        return routed.footprint().touchesSession()
                        || routed.footprint().namedLocks()
                        || routed.effects().leavesState()
                ? queries.hiddenState().follow(outer, List.of(shard), question)
                : question.get();
    }

    private static OkPacket ask(Execution outer, Statement.Explain explain, Planning.Planned planned, Shard shard) {
        Tokens tokens = outer.tokens();
        Plan.Routed routed = planned.routed();
        Lease lease = explain.analyze()
                ? outer.transactions()
                        .open(List.of(shard), routed.effects().access())
                        .getFirst()
                : outer.transactions().borrow(shard);
        lease.send(planned.execution().request(SqlTemplate.of(tokens.text(0, explain.from()), routed.sql()), shard));
        Reply.Rows rows = lease.readRows();
        outer.answer().columns(rows.columns());
        rows.forEach(
                outer.binary(),
                cells -> outer.answer().row(Row.of(lease.names().cells(cells), rows.columns(), outer.binary())));
        outer.answer().raise(lease.diagnostics(rows.end()));
        return rows.end();
    }
}
