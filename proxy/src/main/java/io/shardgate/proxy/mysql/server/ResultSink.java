package io.shardgate.proxy.mysql.server;

import io.shardgate.proxy.mysql.net.ConnectionLost;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.routing.error.SqlError;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Receives a command's results. Each result is {@link #ok}, or {@link #columns}, rows and {@link #end}. Another must
 * follow exactly when the status has MORE_RESULTS, and {@link #error} ends the command. On a virtual thread, writes
 * block while the client is slow and throw {@link ConnectionLost} once it is gone. Ending the command flushes.
 */
public interface ResultSink {
    void columns(List<ColumnDefinition> columns);

    void row(byte[] row);

    void end(OkPacket end);

    void ok(OkPacket ok);

    void error(SqlError error);

    /** Asks the client for a LOAD DATA LOCAL file. The supplier blocks for each chunk, and gives null at the end. */
    Supplier<byte @Nullable []> requestLocalFile(byte[] name);
}
