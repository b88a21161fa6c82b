package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.ddl.DdlPlan;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.util.List;

/**
 * DDL in a session that targets a shard. It changes that shard alone, and skips validation so that schema drift can be
 * repaired.
 */
final class ShardDefinition {
    private ShardDefinition() {}

    static OkPacket run(StatementContext context, DdlPlan plan, Shard shard, ControlPlane control) {
        SqlTemplate sql = plan.statements().get(shard);
        if (sql == null) {
            throw ErrorCode.NOT_ON_ONE_SHARD.error(shard, "a definition of tables that live elsewhere");
        }
        ShardConnection connection = context.transactions().borrow(shard);
        connection.send(context.textRequest(sql, shard));
        OkPacket end = connection.read().drain();
        context.answer().raise(connection.diagnostics(end));
        control.publishSchema(context.keyspace(shard.keyspace()), List.of(shard));
        return end;
    }
}
