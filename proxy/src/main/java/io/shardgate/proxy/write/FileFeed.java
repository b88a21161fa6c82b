package io.shardgate.proxy.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Row;
import io.shardgate.proxy.protocol.RowSpool;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Load;
import io.shardgate.routing.write.LoadPlan;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Gives one server a file to load: as it is, or as INSERTs where local_infile is off. */
record FileFeed(Execution execution, Load load, LoadPlan plan, Lease lease, boolean localInfile, String charset) {
    static FileFeed to(Lease lease, Execution execution, Load load, LoadPlan plan) {
        byte[] @Nullable [] server = lease.query(
                        "SELECT CAST(@@local_infile AS BINARY), CAST(@@character_set_database AS BINARY) LIMIT 1")
                .getFirst();
        String charset = Objects.requireNonNullElse(load.charset(), Row.ascii(server[1]));
        return new FileFeed(execution, load, plan, lease, requireNonNull(server[0])[0] != '0', charset);
    }

    OkPacket run(RowSpool file, SqlTemplate sql) {
        file.rewind();
        if (!localInfile) {
            return new LoadByInserts(execution, load, plan, charset, lease)
                    .run(new DelimitedFile(file::next, load.layout()));
        }
        try {
            return lease.connection()
                    .loadLocal(execution.request(sql, lease.shard()), file::next)
                    .drain();
        } catch (ServerError error) {
            throw lease.failed(error);
        }
    }
}
