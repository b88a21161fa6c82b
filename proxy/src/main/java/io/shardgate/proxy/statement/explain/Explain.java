package io.shardgate.proxy.statement.explain;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.Trace;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.function.Supplier;

/** EXPLAIN: MySQL's own plan for a single-shard statement or a plain scatter, and otherwise the proxy's plan. */
public final class Explain {
    private Explain() {}

    public static OkPacket run(StatementContext outer, Statement.Explain explain, QueryRunner queries) {
        Tokens tokens = outer.tokens();
        Trace trace = new Trace();
        StatementContext inner =
                outer.derive(SqlTemplate.of(new Span(explain.from(), tokens.count())), new ResultStream(null, trace));
        Planning.Planned planned = Planning.plan(inner);
        Plan.Routed routed = planned.routed();
        if (explain.analyze()
                && (routed.effects().access() == Effects.Access.WRITE
                        || routed.effects().leavesState()
                        || routed.accessed().namedLocks())) {
            throw ErrorCode.UNSUPPORTED.error("EXPLAIN ANALYZE of a statement that changes something");
        }
        boolean sameOnEachShard = !explain.analyze() && planned.multiShard() instanceof MultiShardPlan.Scatter;
        Shard shard = sameOnEachShard ? routed.describedOn() : planned.shard();
        if (shard == null) {
            if (explain.analyze()) {
                queries.run(inner, planned);
            }
            return Vexplain.sendPlan(outer, planned, trace);
        }
        queries.admission().await(inner, routed.accessed().uses());
        Supplier<OkPacket> explainQuery = () -> ask(outer, explain, planned, shard);
        // Even a plain EXPLAIN can run stored code: MySQL evaluates constant subqueries and deterministic functions.
        return routed.accessed().touchesSession()
                        || routed.accessed().namedLocks()
                        || routed.effects().leavesState()
                ? queries.hiddenState().follow(outer, List.of(shard), explainQuery)
                : explainQuery.get();
    }

    private static OkPacket ask(
            StatementContext outer, Statement.Explain explain, Planning.Planned planned, Shard shard) {
        Tokens tokens = outer.tokens();
        Plan.Routed routed = planned.routed();
        ShardConnection connection = explain.analyze()
                ? outer.open(shard, routed.effects().access())
                : outer.transactions().borrowToRead(shard);
        connection.send(planned.context().request(SqlTemplate.of(tokens.text(0, explain.from()), routed.sql()), shard));
        Reply.Rows rows = connection.readRows();
        outer.answer().columns(rows.columns());
        rows.forEach(
                outer.binary(),
                cells -> outer.answer().row(Row.of(connection.names().cells(cells), rows.columns(), outer.binary())));
        outer.answer().raise(connection.diagnostics(rows.end()));
        return rows.end();
    }
}
