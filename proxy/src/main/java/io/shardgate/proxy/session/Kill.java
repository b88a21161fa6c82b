package io.shardgate.proxy.session;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.frontend.ClientInfo;
import io.shardgate.proxy.locks.Queries;
import io.shardgate.proxy.state.Activity;
import io.shardgate.proxy.variables.ComputedValues;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.SessionStatement;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.util.List;

/** KILL. A user may stop its own connections to this proxy, and with them their work on every shard. */
final class Kill {
    private Kill() {}

    static void run(Execution execution, SessionStatement.Kill kill, Queries queries) {
        SqlTemplate id = SqlTemplate.of("CAST((", new SqlTemplate.Slice(kill.id()), ") AS UNSIGNED)");
        // A plain number needs no shard, whose connections may all be taken by the very work that is to stop.
        String digits = execution.arguments().value(kill.id()) instanceof Value.Exact(BigDecimal number)
                ? number.toPlainString()
                : ComputedValues.of(execution, List.of(id), queries).getFirst().replaceAll("\\D", "");
        Activity target = execution
                .services()
                .clients()
                .all()
                .filter(activity -> Integer.toString(activity.session().client().connectionId())
                        .equals(digits))
                .findFirst()
                .orElseThrow(() -> ErrorCode.UNKNOWN_THREAD.error(digits.isEmpty() ? "0" : digits));
        ClientInfo client = target.session().client();
        if (!client.user().equals(execution.session().client().user())) {
            throw ErrorCode.NOT_OWNER_OF_THREAD.error(digits);
        }
        if (client.connectionId() == execution.session().client().connectionId()) {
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
