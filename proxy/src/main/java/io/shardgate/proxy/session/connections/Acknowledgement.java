package io.shardgate.proxy.session.connections;

import io.shardgate.proxy.mysql.client.RelayListener;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.routing.error.SqlError;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Waits on the event loop for queued statements to finish, then calls back with their error, or null. */
record Acknowledgement(ShardConnection connection, Consumer<@Nullable SqlError> then) implements RelayListener {

    @Override
    public void columns(List<ColumnDefinition> columns) {
        throw new IllegalStateException("a waiting statement returned rows");
    }

    @Override
    public void row(byte[] row) {}

    @Override
    public void end(OkPacket end) {}

    @Override
    public void ok(OkPacket ok) {
        if (!connection.skipsReply(ok)) {
            then.accept(null);
        }
    }

    @Override
    public void error(ServerError error) {
        then.accept(connection.failed(error));
    }

    @Override
    public void connectionLost(ShardUnavailable error) {
        then.accept(error);
    }
}
