package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.proxy.statement.set.ComputedValues;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.util.List;

/** KILL. A user may stop its own connections to this proxy, and with them their work on every shard. */
final class Kill {
    private Kill() {}

    static void run(StatementContext context, SessionStatement.Kill kill, QueryRunner queries, Clients clients) {
        SqlTemplate id = SqlTemplate.of("CAST((", kill.id(), ") AS UNSIGNED)");
        // A literal id is not evaluated on a shard, as the statements to kill may hold all its connections.
        String digits = context.arguments().value(kill.id()) instanceof Value.Exact(BigDecimal number)
                ? number.toPlainString()
                : ComputedValues.of(context, List.of(id), queries).getFirst().replaceAll("\\D", "");
        Activity target = clients.all()
                .filter(activity -> Integer.toString(activity.session().client().connectionId())
                        .equals(digits))
                .findFirst()
                .orElseThrow(() -> ErrorCode.UNKNOWN_THREAD.error(digits.isEmpty() ? "0" : digits));
        ClientInfo client = target.session().client();
        if (!client.user().equals(context.session().client().user())) {
            throw ErrorCode.NOT_OWNER_OF_THREAD.error(digits);
        }
        if (client.connectionId() == context.session().client().connectionId()) {
            if (!kill.queryOnly()) {
                client.connection().closeAfterCommand();
            }
            throw ErrorCode.QUERY_INTERRUPTED.error();
        }
        if (kill.queryOnly()) {
            target.interrupt();
        } else {
            client.connection().close();
        }
    }
}
