package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import java.util.List;

/**
 * Takes a reply on the event loop. The last call is {@link #error}, {@link #connectionLost}, or an {@link #ok} or
 * {@link #end} without more results; the connection is free by then, and may be released from within it.
 */
public interface RelayListener {
    void columns(List<ColumnDefinition> columns);

    void row(byte[] row);

    /** The reply is unfinished and nothing more has arrived: the time to flush, and to pause if the client is slow. */
    void readComplete();

    void end(OkPacket end);

    void ok(OkPacket ok);

    void error(ServerError error);

    void connectionLost(ShardUnavailable error);
}
