package io.shardgate.proxy.mysql.server;

import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.error.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One client's prepared statements, and the COM_STMT_* commands. Each command starts on the event loop. */
final class StatementCommands {
    private static final int READ_ONLY_CURSOR = 1;

    private final ClientSession session;
    private final ResultWriter writer;
    private final InlineCommand command;
    private final FrontendSettings settings;
    private final Map<Integer, Statement> statements = new HashMap<>();
    private final Reservation memory =
            new Reservation(HeapShare.SESSIONS, "prepared statements, their long data and cursors");
    private int lastId;
    /** The total over all statements, so that many statements can't multiply the limit. */
    private long longDataBytes;

    private final class Statement {
        final ClientSession.Prepared prepared;
        final ParameterBindings bindings;

        @Nullable
        Cursor cursor;

        Statement(ClientSession.Prepared prepared) {
            this.prepared = prepared;
            this.bindings =
                    new ParameterBindings(prepared.description().parameters().size(), memory);
        }

        void closeCursor() {
            Cursor closing = cursor;
            cursor = null;
            if (closing != null) {
                memory.add(-RowSpool.MEMORY_BYTES);
                closing.close();
            }
        }
    }

    StatementCommands(ClientSession session, ResultWriter writer, InlineCommand command, FrontendSettings settings) {
        this.session = session;
        this.writer = writer;
        this.command = command;
        this.settings = settings;
    }

    void prepare(byte[] sql) {
        if (statements.size() >= settings.maxPreparedStatements()) {
            throw ErrorCode.TOO_MANY_STATEMENTS.error(settings.maxPreparedStatements());
        }
        command.continueBlocking(() -> {
            ClientSession.Prepared prepared = session.prepare(sql);
            memory.add(prepared.bytes());
            do {
                lastId++;
            } while (lastId == 0 || statements.containsKey(lastId));
            statements.put(lastId, new Statement(prepared));
            writer.prepared(lastId, prepared.description());
        });
    }

    void execute(PayloadReader reader) {
        Statement statement = find(reader.int4());
        boolean wantsCursor = (reader.int1() & READ_ONLY_CURSOR) != 0;
        List<Parameter> parameters;
        try {
            parameters = statement.bindings.read(reader.skip(4));
        } finally {
            clearLongData(statement);
        }
        if (!wantsCursor
                && statement.cursor == null
                && session.tryExecuteInline(statement.prepared, parameters, writer, command)) {
            return;
        }
        command.continueBlocking(() -> {
            statement.closeCursor();
            if (wantsCursor) {
                memory.add(RowSpool.MEMORY_BYTES);
                Cursor cursor = new Cursor(writer, settings.maxCursorBytes());
                statement.cursor = cursor;
                useCursor(statement, cursor, () -> session.execute(statement.prepared, parameters, cursor));
            } else {
                session.execute(statement.prepared, parameters, writer);
            }
        });
    }

    void fetch(PayloadReader reader) {
        int id = reader.int4();
        long count = reader.integer(4);
        Statement statement = find(id);
        Cursor cursor = statement.cursor;
        if (cursor == null) {
            throw ErrorCode.NO_OPEN_CURSOR.error(Integer.toUnsignedLong(id));
        }
        command.continueBlocking(() -> useCursor(statement, cursor, () -> cursor.fetch(count)));
    }

    void sendLongData(PayloadReader reader) {
        Statement statement = statements.get(reader.int4());
        int index = reader.int2();
        if (statement != null) {
            long before = statement.bindings.longDataBytes();
            statement.bindings.appendLongData(index, reader.rest(), settings.maxPacketBytes() - longDataBytes);
            longDataBytes += statement.bindings.longDataBytes() - before;
        }
        writer.answerWithNothing();
        command.finish();
    }

    void reset(PayloadReader reader) {
        Statement statement = find(reader.int4());
        writer.ok();
        clearAndFinish(statement);
    }

    void close(PayloadReader reader) {
        Statement statement = statements.remove(reader.int4());
        writer.answerWithNothing();
        if (statement == null) {
            command.finish();
        } else {
            memory.add(-statement.prepared.bytes());
            clearAndFinish(statement);
        }
    }

    /** Call on a virtual thread, because closing a cursor may do file I/O. */
    void closeAll() {
        statements.values().forEach(Statement::closeCursor);
        statements.clear();
        memory.resize(0);
        longDataBytes = 0;
    }

    private void clearAndFinish(Statement statement) {
        clearLongData(statement);
        if (statement.cursor == null) {
            command.finish();
        } else {
            command.continueBlocking(statement::closeCursor);
        }
    }

    private void clearLongData(Statement statement) {
        longDataBytes -= statement.bindings.longDataBytes();
        statement.bindings.clearLongData();
    }

    private void useCursor(Statement statement, Cursor cursor, Runnable action) {
        boolean keep = false;
        try {
            action.run();
            keep = cursor.isOpen();
        } finally {
            if (!keep) {
                statement.closeCursor();
            }
        }
    }

    private Statement find(int id) {
        Statement statement = statements.get(id);
        if (statement == null) {
            throw ErrorCode.UNKNOWN_STATEMENT.error(Integer.toUnsignedLong(id), "mysql_stmt_precheck");
        }
        return statement;
    }
}
