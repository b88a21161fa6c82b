package io.shardgate.proxy.statement.objects;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;

/** Runs a DDL statement on each shard of a keyspace in turn. */
final class EveryShard {
    private EveryShard() {}

    static OkPacket run(StatementContext context, Keyspace keyspace, SqlTemplate sql) {
        for (Shard shard : keyspace.shards()) {
            ShardConnection connection = context.borrow(shard);
            OkPacket end = connection.execute(context.textRequest(sql, shard));
            if (end.hasMoreResults()) {
                connection.settle();
                throw ErrorCode.UNSUPPORTED.error("further statements after a definition whose end is unclear");
            }
            if (keyspace.indexOf(shard) == 0) {
                context.answer().raise(connection.diagnostics(end));
            }
        }
        return StatementContext.DONE;
    }
}
