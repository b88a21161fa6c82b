package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import java.util.List;

/**
 * Receives a reply on the event loop. The last call is {@link #error}, {@link #connectionLost}, or an {@link #ok} or
 * {@link #end} without more results. The connection is idle by then, so that call may release it.
 */
public interface RelayListener {
    void columns(List<ColumnDefinition> columns);

    void row(byte[] row);

    /** No more of the reply has arrived yet. The listener should flush, and pause reading if the client is slow. */
    default void readComplete() {}

    void end(OkPacket end);

    void ok(OkPacket ok);

    void error(ServerError error);

    void connectionLost(ShardUnavailable error);
}
