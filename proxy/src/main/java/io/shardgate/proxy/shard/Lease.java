package io.shardgate.proxy.shard;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.backend.BackendConnection;
import io.shardgate.proxy.backend.RelayListener;
import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.backend.ShardPool;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Row;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.protocol.StatementDescription;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.state.Warning;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A pooled connection while a session holds it. Statements that only prepare the ground, such as SET and BEGIN, wait
 * here and travel with the next request as one multi-statement, which stops at its first error.
 */
public final class Lease {
    private final Shard shard;
    private final BackendConnection connection;
    private final ShardPool pool;
    private final ClientNames names;

    /** What the connection will have once the waiting statements have run. */
    private Settings settings;

    private @Nullable ByteArrayOutputStream waiting;
    private int waitingCount;
    private boolean preparedAreStale;
    /** Replies to waiting statements that come before the next real one. */
    private int repliesToSkip;

    private @Nullable SqlError failure;
    private Reply.@Nullable Rows streaming;
    private boolean released;
    private final List<String> cleanup = new ArrayList<>(0);

    Lease(Shard shard, BackendConnection connection, ShardPool pool, ClientNames names) {
        this.shard = shard;
        this.connection = connection;
        this.pool = pool;
        this.names = names;
        this.settings = Objects.requireNonNullElse(connection.attachment(Settings.class), Settings.FRESH);
    }

    public Shard shard() {
        return shard;
    }

    public BackendConnection connection() {
        return connection;
    }

    public ClientNames names() {
        return names;
    }

    public Settings settings() {
        return settings;
    }

    /** Makes later requests run under these settings. */
    public Lease use(Settings wanted) {
        if (!settings.equals(wanted)) {
            before(settings.changeTo(wanted));
            assume(wanted);
        }
        return this;
    }

    /** Notes settings that a statement has just changed on the connection. */
    public void changed(Settings actual) {
        assume(actual);
        connection.attach(actual);
    }

    private void assume(Settings next) {
        preparedAreStale |= !settings.preparesAlike(next);
        settings = next;
    }

    /** Queues a statement that returns no rows. If it fails, the connection's state is unknown, so it is closed. */
    public void before(String sql) {
        if (waiting == null) {
            waiting = new ByteArrayOutputStream();
        }
        waiting.writeBytes(encode(sql));
        waiting.write(';');
        waitingCount++;
    }

    /**
     * Queues cleanup, such as DROP TEMPORARY TABLE IF EXISTS. However the statement ends, it runs before the
     * connection does anything else, or the connection is closed.
     */
    public void atStatementEnd(String sql) {
        cleanup.add(sql);
    }

    /** Puts the cleanup ahead of the next request. */
    public void statementEnded() {
        cleanup.forEach(this::before);
        cleanup.clear();
    }

    /** Our own SQL, in the character set that the connection expects by then. */
    public byte[] encode(String sql) {
        return settings.clientCharset().encode(sql);
    }

    /** Doesn't wait for the answer, and leaves any failure for {@link #read} to throw. */
    public void send(Request request) {
        try {
            if (request.parameters() != null) {
                flush();
            }
            connection.send(withWaiting(request));
        } catch (SqlError e) {
            failure = e;
        }
    }

    public void send(String sql) {
        send(new Request(encode(sql), null));
    }

    public Reply read() {
        SqlError early = failure;
        if (early != null) {
            failure = null;
            throw early;
        }
        try {
            for (; repliesToSkip > 0; repliesToSkip--) {
                connection.read();
            }
            Reply reply = connection.read();
            streaming = reply instanceof Reply.Rows rows ? rows : null;
            return reply;
        } catch (ServerError e) {
            throw failed(e);
        }
    }

    public Reply.Rows readRows() {
        return (Reply.Rows) read();
    }

    public OkPacket execute(String sql) {
        send(sql);
        return read().drain();
    }

    /** A small result of our own, as text cells. */
    public List<byte[] @Nullable []> query(String sql) {
        send(sql);
        Reply.Rows rows = readRows();
        List<byte[] @Nullable []> cells = new ArrayList<>();
        for (byte[] row = rows.next(); row != null; row = rows.next()) {
            cells.add(Row.cells(row, rows.columns(), false));
        }
        return cells;
    }

    public StatementDescription describe(byte[] sql) {
        flush();
        try {
            return connection.describe(sql);
        } catch (ServerError e) {
            throw failed(e);
        }
    }

    /** The conditions of the statement that ended with this packet. */
    public Diagnostics diagnostics(OkPacket end) {
        if (end.warnings() == 0) {
            return Diagnostics.NONE;
        }
        List<Warning> warnings = new ArrayList<>();
        for (byte[] @Nullable [] row : query("SHOW WARNINGS LIMIT 65535")) {
            int code = Integer.parseInt(new String(requireNonNull(row[1]), US_ASCII));
            warnings.add(new Warning(
                    new String(requireNonNull(row[0]), US_ASCII), code, names.message(code, requireNonNull(row[2]))));
        }
        return new Diagnostics(warnings, end.warnings());
    }

    /** Runs the waiting statements now. */
    public void flush() {
        if (waitingCount > 0) {
            execute("DO 0");
        }
        forgetStalePrepared();
    }

    /** Whether {@link #relay} can send the request without blocking. */
    public boolean canRelay(Request request) {
        return request.parameters() == null || (waitingCount == 0 && !preparedAreStale && connection.canRelay(request));
    }

    /** On the connection's event loop. The listener passes each OK to {@link #skipsReply} and errors to {@link #failed}. */
    public void relay(Request request, RelayListener listener) {
        connection.relay(withWaiting(request), listener);
    }

    /** Whether the OK that just arrived answered a waiting statement. */
    public boolean skipsReply() {
        boolean skips = repliesToSkip > 0;
        repliesToSkip -= skips ? 1 : 0;
        return skips;
    }

    /** The error as the client should see it. */
    public ServerError failed(ServerError error) {
        if (repliesToSkip > 0) {
            repliesToSkip = 0;
            connection.close();
        }
        return names.error(error);
    }

    /** Reads and discards whatever is still to come, so that the connection can take another request. */
    public void settle() {
        try {
            if (streaming != null && !connection.isIdle()) {
                streaming.drain();
            }
            while (connection.isOpen() && !connection.isIdle()) {
                read().drain();
            }
        } catch (SqlError superseded) {
            // The statement has already failed for another reason.
        }
        failure = null;
    }

    /** Statements still waiting are dropped. One that is mid-reply or in a transaction is closed. */
    public void release() {
        if (!released) {
            released = true;
            if (!cleanup.isEmpty()) {
                connection.close();
            }
            if (connection.isOpen() && connection.isIdle()) {
                forgetStalePrepared();
            }
            pool.release(connection);
        }
    }

    private Request withWaiting(Request request) {
        streaming = null;
        ByteArrayOutputStream statements = waiting;
        if (statements == null) {
            return request;
        }
        statements.writeBytes(request.sql());
        repliesToSkip = waitingCount;
        waiting = null;
        waitingCount = 0;
        connection.attach(settings);
        return new Request(statements.toByteArray(), null);
    }

    private void forgetStalePrepared() {
        if (preparedAreStale) {
            preparedAreStale = false;
            connection.clearStatementCache();
        }
    }
}
