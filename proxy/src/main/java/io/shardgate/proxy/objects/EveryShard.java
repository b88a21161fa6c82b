package io.shardgate.proxy.objects;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;

/** Runs a definition that returns no rows on each shard of a keyspace in turn. */
final class EveryShard {
    private EveryShard() {}

    static OkPacket run(Execution execution, Keyspace keyspace, SqlTemplate sql) {
        for (Shard shard : keyspace.shards()) {
            Lease lease = execution.transactions().borrow(shard);
            lease.send(execution.textRequest(sql, shard));
            OkPacket end = lease.read().drain();
            if (end.hasMoreResults()) {
                lease.settle();
                throw ErrorCode.UNSUPPORTED.error("further statements after a definition whose end is unclear");
            }
            if (shard.index() == 0) {
                execution.answer().raise(lease.diagnostics(end));
            }
        }
        return Execution.DONE;
    }
}
