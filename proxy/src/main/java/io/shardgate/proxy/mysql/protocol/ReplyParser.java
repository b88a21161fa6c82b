package io.shardgate.proxy.mysql.protocol;

import io.shardgate.routing.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Parses the reply to COM_QUERY or COM_STMT_EXECUTE, one packet at a time. Requires CLIENT_DEPRECATE_EOF. */
public final class ReplyParser {
    public enum Event {
        /** Part of the column definitions, with more to come. */
        METADATA,
        /** The last column definition: {@link #columns} has them all. */
        COLUMNS,
        ROW,
        /** The end of the rows: see {@link #ok}. */
        END,
        /** A result without rows: see {@link #ok}. */
        OK,
        ERROR,
        LOCAL_INFILE
    }

    private enum State {
        DONE,
        RESULT,
        COLUMNS,
        ROWS
    }

    public static final int LOCAL_INFILE_HEADER = 0xFB;
    /** A row starts with the end marker 0xFE only if its first cell has 16 MB or more. */
    private static final int MIN_AMBIGUOUS_ROW_BYTES = 0xFFFFFF;

    /** Despite CLIENT_DEPRECATE_EOF, MySQL sends an EOF packet if a procedure's handler catches a query's error. */
    public static final int EOF_BYTES = 5;

    private State state = State.DONE;
    private List<ColumnDefinition> columns = List.of();
    private long columnCount;
    private OkPacket ok = OkPacket.of(0);
    private @Nullable Consumer<byte[]> rowObserver;

    public void observeRows(@Nullable Consumer<byte[]> observer) {
        rowObserver = observer;
    }

    /** Call when a command has been sent. */
    public void expectReply() {
        state = State.RESULT;
    }

    /** Whether the whole reply, with all its results, has been seen. */
    public boolean isDone() {
        return state == State.DONE;
    }

    public boolean isInRows() {
        return state == State.ROWS;
    }

    public List<ColumnDefinition> columns() {
        return columns;
    }

    /** The latest OK or end packet. */
    public OkPacket ok() {
        return ok;
    }

    public Event accept(byte[] payload) {
        if (payload.length == 0) {
            throw ErrorCode.MALFORMED_PACKET.error();
        }
        int header = payload[0] & 0xFF;
        if (header == ErrPacket.HEADER) {
            state = State.DONE;
            return Event.ERROR;
        }
        return switch (state) {
            case DONE -> throw ErrorCode.MALFORMED_PACKET.error();
            case RESULT -> startResult(header, payload);
            case COLUMNS -> addColumn(payload);
            case ROWS -> endsRows(payload) ? endResult(payload, Event.END) : row(payload);
        };
    }

    public static boolean endsRows(byte[] payload) {
        return (payload[0] & 0xFF) == OkPacket.END_HEADER && payload.length < MIN_AMBIGUOUS_ROW_BYTES;
    }

    private Event row(byte[] payload) {
        if (rowObserver != null) {
            rowObserver.accept(payload);
        }
        return Event.ROW;
    }

    private Event startResult(int header, byte[] payload) {
        if (header == OkPacket.HEADER) {
            return endResult(payload, Event.OK);
        }
        if (header == LOCAL_INFILE_HEADER) {
            return Event.LOCAL_INFILE;
        }
        columnCount = new PayloadReader(payload).lengthEncoded();
        columns = new ArrayList<>();
        state = State.COLUMNS;
        return Event.METADATA;
    }

    private Event addColumn(byte[] payload) {
        columns.add(ColumnDefinition.decode(payload));
        if (columns.size() < columnCount) {
            return Event.METADATA;
        }
        state = State.ROWS;
        return Event.COLUMNS;
    }

    private Event endResult(byte[] payload, Event event) {
        ok = payload.length == EOF_BYTES ? OkPacket.decodeEof(payload) : OkPacket.decode(payload);
        state = ok.hasMoreResults() ? State.RESULT : State.DONE;
        return event;
    }

    /** The packet with which a server asks for a client's file. */
    public static byte[] localInfileRequest(byte[] fileName) {
        return Command.encode(LOCAL_INFILE_HEADER, fileName);
    }
}
