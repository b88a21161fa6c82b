package io.shardgate.proxy.mysql.server;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.routing.error.SqlError;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A server-side cursor. It spools the result, so that no shard connection is held between the client's fetches. */
final class Cursor implements ResultSink, AutoCloseable {
    private final ResultWriter client;
    private final RowSpool rows;
    private List<ColumnDefinition> columns = List.of();
    private boolean open;
    /** Set for a CALL, whose several results can't be a cursor and are sent to the client directly. */
    private boolean passingThrough;

    Cursor(ResultWriter client, long maxBytes) {
        this.client = client;
        this.rows = new RowSpool(maxBytes);
    }

    /** Whether the client has anything left to fetch, even just the end of the rows. */
    boolean isOpen() {
        return open;
    }

    void fetch(long count) {
        open = sendRows(count);
        client.end(open ? ServerStatus.CURSOR_EXISTS : ServerStatus.LAST_ROW_SENT);
    }

    /** Returns false if the rows ran out. */
    private boolean sendRows(long count) {
        for (long sent = 0; sent < count; sent++) {
            byte[] row = rows.next();
            if (row == null) {
                return false;
            }
            client.row(row);
        }
        return true;
    }

    @Override
    public void columns(List<ColumnDefinition> definitions) {
        columns = definitions;
        if (passingThrough) {
            client.columns(definitions);
        }
    }

    @Override
    public void row(byte[] row) {
        if (passingThrough) {
            client.row(row);
        } else {
            rows.add(row);
        }
    }

    @Override
    public void end(OkPacket end) {
        if (passingThrough) {
            client.end(end);
        } else if (end.hasMoreResults()) {
            passingThrough = true;
            client.columns(columns);
            sendRows(Long.MAX_VALUE);
            client.end(end);
        } else {
            open = true;
            client.cursorOpened(columns, end);
        }
    }

    @Override
    public void ok(OkPacket ok) {
        passingThrough = true;
        client.ok(ok);
    }

    @Override
    public void error(SqlError error) {
        client.error(error);
    }

    @Override
    public Supplier<byte @Nullable []> requestLocalFile(byte[] name) {
        return client.requestLocalFile(name);
    }

    @Override
    public void close() {
        rows.close();
    }
}
