package io.shardgate.proxy.ddl;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.ddl.DdlPlan;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Shard;

/**
 * DDL in a session that targets a shard: it changes that shard alone, unjudged, as one that mends a difference must.
 */
final class ShardDefinition {
    private ShardDefinition() {}

    static OkPacket run(Execution execution, DdlPlan plan, Shard shard) {
        SqlTemplate sql = plan.statements().get(shard);
        if (sql == null) {
            throw ErrorCode.NOT_ON_ONE_SHARD.error(shard, "a definition of tables that live elsewhere");
        }
        Lease lease = execution.transactions().borrow(shard);
        lease.send(execution.textRequest(sql, shard));
        OkPacket end = lease.read().drain();
        execution.answer().raise(lease.diagnostics(end));
        execution.services().control().schema().refresh(shard.keyspace());
        return end;
    }
}
