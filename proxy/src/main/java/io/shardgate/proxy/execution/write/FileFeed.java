package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.planner.write.LoadPlan;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Loads a file on one server: by LOAD DATA LOCAL, or by INSERTs if the server has local_infile off. */
record FileFeed(
        StatementContext context,
        Load load,
        LoadPlan plan,
        ShardConnection connection,
        boolean localInfile,
        String charset) {
    static FileFeed to(ShardConnection connection, StatementContext context, Load load, LoadPlan plan) {
        byte[] @Nullable [] server = connection
                .query("SELECT CAST(@@local_infile AS BINARY), CAST(@@character_set_database AS BINARY) LIMIT 1")
                .getFirst();
        String charset = Objects.requireNonNullElse(load.charset(), Row.ascii(server[1]));
        return new FileFeed(context, load, plan, connection, requireNonNull(server[0])[0] != '0', charset);
    }

    OkPacket run(RowSpool file, SqlTemplate sql) {
        file.rewind();
        if (!localInfile) {
            return new LoadByInserts(context, load, plan, charset, connection)
                    .run(new DelimitedFile(file::next, load.layout()));
        }
        // Loading goes straight to the backend, past the queue of SET and SAVEPOINT statements.
        connection.flush();
        try {
            Request request = context.request(sql, connection.shard());
            return connection.backend().loadLocal(request, file::next).drain();
        } catch (ServerError error) {
            throw connection.failed(error);
        }
    }
}
