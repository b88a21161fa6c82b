package io.shardgate.proxy.mysql.server;

import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.LoginRequest;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import io.shardgate.proxy.mysql.protocol.ReplyParser;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes results to a client, and tracks whether the current command's reply is complete. */
final class ResultWriter implements ResultSink {
    private final PacketChannel channel;
    private final ClientSession session;
    private final boolean deprecateEof;
    private final boolean localFiles;
    private final Duration uploadTimeout;
    private final boolean outputParameters;
    private boolean binary;
    private boolean answered;
    private boolean receivingFile;

    // Held back with the first row: only the end packet marks OUT parameters, but some clients must know earlier.
    private @Nullable List<ColumnDefinition> heldColumns;
    private byte @Nullable [] heldRow;

    ResultWriter(PacketChannel channel, ClientSession session, LoginRequest login, Duration uploadTimeout) {
        this.uploadTimeout = uploadTimeout;
        this.channel = channel;
        this.session = session;
        this.deprecateEof = login.has(Capability.DEPRECATE_EOF);
        this.outputParameters = login.has(Capability.PS_MULTI_RESULTS);
        this.localFiles = login.has(Capability.LOCAL_FILES);
    }

    void begin(boolean binaryRows) {
        binary = binaryRows;
        answered = false;
    }

    boolean isAnswered() {
        return answered;
    }

    /** For commands without a reply, such as COM_STMT_CLOSE. */
    void answerWithNothing() {
        answered = true;
    }

    void answerWith(byte[] payload) {
        skipRestOfFile();
        write(payload);
        answered = true;
    }

    void ok() {
        ok(OkPacket.of(session.statusFlags()));
    }

    void end(int extraStatus) {
        end(OkPacket.of(session.statusFlags() | extraStatus));
    }

    void prepared(int statementId, StatementDescription description) {
        write(new PayloadWriter()
                .int1(OkPacket.HEADER)
                .int4(statementId)
                .int2(description.columns().size())
                .int2(description.parameters().size())
                .zeros(1)
                .int2(description.warnings())
                .toBytes());
        definitions(description.parameters(), session.statusFlags());
        definitions(description.columns(), session.statusFlags());
        answered = true;
    }

    /** Sends a cursor's columns and exactly one end packet, with or without CLIENT_DEPRECATE_EOF. */
    void cursorOpened(List<ColumnDefinition> columns, OkPacket end) {
        columnCount(columns);
        columns.forEach(column -> write(column.encode()));
        end(end.withStatus(end.status() | ServerStatus.CURSOR_EXISTS));
    }

    @Override
    public void columns(List<ColumnDefinition> columns) {
        heldColumns = columns;
        if (!binary || (deprecateEof && outputParameters)) {
            releaseHeld(session.statusFlags());
        }
    }

    @Override
    public void row(byte[] row) {
        if (heldColumns != null && heldRow == null) {
            heldRow = row;
        } else {
            releaseHeld();
            write(row);
        }
    }

    @Override
    public void end(OkPacket end) {
        if (heldColumns != null && !outputParameters && (end.status() & ServerStatus.OUTPUT_PARAMETERS) != 0) {
            heldColumns = null;
            heldRow = null;
            return;
        }
        releaseHeld(end.status());
        write(end.encodeAsEnd(deprecateEof));
        answered = !end.hasMoreResults();
    }

    @Override
    public void ok(OkPacket ok) {
        answerWith(ok.encode());
        answered = !ok.hasMoreResults();
    }

    @Override
    public void error(SqlError error) {
        releaseHeld();
        answerWith(ErrPacket.of(error, session.resultCharset()).encode());
    }

    @Override
    public Supplier<byte @Nullable []> requestLocalFile(byte[] name) {
        if (!localFiles) {
            throw ErrorCode.LOCAL_FILES_DISABLED.error();
        }
        write(ReplyParser.localInfileRequest(name));
        channel.flush();
        receivingFile = true;
        return this::nextChunk;
    }

    private byte @Nullable [] nextChunk() {
        if (!receivingFile) {
            return null;
        }
        // The wait is bounded because the statement holds connections and locks meanwhile.
        channel.setDeadline(uploadTimeout);
        byte[] chunk = channel.read();
        channel.setDeadline(null);
        receivingFile = chunk.length > 0;
        return receivingFile ? chunk : null;
    }

    /** Left unread, the file's contents would be taken for commands. */
    private void skipRestOfFile() {
        while (receivingFile) {
            nextChunk();
        }
    }

    private void releaseHeld() {
        if (heldColumns != null) {
            releaseHeld(session.statusFlags());
        }
    }

    private void releaseHeld(int status) {
        List<ColumnDefinition> columns = heldColumns;
        byte[] row = heldRow;
        heldColumns = null;
        heldRow = null;
        if (columns != null) {
            columnCount(columns);
            definitions(columns, status);
        }
        if (row != null) {
            write(row);
        }
    }

    private void columnCount(List<ColumnDefinition> columns) {
        write(new PayloadWriter(1).lengthEncoded(columns.size()).toBytes());
    }

    private void definitions(List<ColumnDefinition> definitions, int status) {
        for (ColumnDefinition definition : definitions) {
            write(definition.encode());
        }
        if (!deprecateEof && !definitions.isEmpty()) {
            write(OkPacket.of(status).encodeAsEnd(false));
        }
    }

    private void write(byte[] payload) {
        if (answered) {
            throw new IllegalStateException("the command has already been answered");
        }
        channel.write(payload);
    }
}
