package io.shardgate.proxy.session.connections;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendConnection;
import io.shardgate.proxy.mysql.client.RelayListener;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pooled connection while a session holds it, with the {@link QueuedStatements} for its next request. */
public final class ShardConnection {
    private final Shard shard;
    private final BackendConnection backend;
    private final ShardPool pool;
    private final ClientNames names;
    private final Server server;

    /** The settings that the next statement must run under. */
    private Settings settings;
    /** The settings that the connection will have once the queued statements have run. */
    private Settings queuedSettings;

    private final QueuedStatements queuedStatements = new QueuedStatements();

    private @Nullable SqlError failure;
    private Reply.@Nullable Rows streaming;

    private final List<String> cleanup = new ArrayList<>(0);
    private WriteDetector writeDetector = new WriteDetector();

    /** Where requests are noted until the statement ends, and where the one in flight has been. */
    private @Nullable ReadLog readLog;

    private @Nullable ReadLog loggedIn;
    private boolean reserved;
    private boolean needsReset;

    // Guarded by {@code this}, like {@code killed}, because other threads cancel statements.
    private boolean released;
    private boolean killed;

    ShardConnection(Shard shard, BackendConnection backend, Pools.Shared source) {
        this.shard = shard;
        this.backend = backend;
        this.pool = source.pool();
        this.names = source.names();
        this.server = source.server();
        this.settings = Objects.requireNonNullElse(backend.attachment(Settings.class), Settings.FRESH);
        this.queuedSettings = settings;
    }

    public Shard shard() {
        return shard;
    }

    Server server() {
        return server;
    }

    /** Whether this connection counts against the given share of a server's connections. */
    boolean shares(ServerShare share) {
        return pool.share().equals(share);
    }

    public BackendConnection backend() {
        return backend;
    }

    public ClientNames names() {
        return names;
    }

    public Settings settings() {
        return settings;
    }

    /** Makes later requests run under these settings. */
    public ShardConnection use(Settings wanted) {
        settings = wanted;
        return this;
    }

    /** Notes settings that a statement has just changed on the connection. */
    public void changed(Settings actual) {
        settings = actual;
        queuedSettings = actual;
        backend.attach(actual);
    }

    /** Queues the SET only when a statement is about to follow, because settings often change again before then. */
    private void queueSettings() {
        if (!queuedSettings.equals(settings)) {
            queuedStatements.add(queuedSettings.clientCharset().encode(queuedSettings.changeTo(settings)));
            queuedSettings = settings;
        }
    }

    /** Queues a statement that returns no rows. If it fails, the connection's state is unknown, so it is closed. */
    public void enqueue(String sql) {
        queueSettings();
        queuedStatements.add(encode(sql));
    }

    /**
     * Queues cleanup, such as DROP TEMPORARY TABLE IF EXISTS. However the statement ends, it runs before the
     * connection does anything else, or the connection is closed.
     */
    public void atStatementEnd(String sql) {
        cleanup.add(sql);
        if (readLog != null) {
            readLog.usesTemporaryTable();
        }
    }

    /** As {@link #enqueue}, but the statement runs even if the connection is released first. */
    public void enqueueRequired(String sql) {
        enqueue(sql);
        queuedStatements.markRequired();
    }

    /** Starts a new {@link WriteDetector} for a transaction that is about to begin. */
    public WriteDetector watchTransaction() {
        writeDetector = new WriteDetector();
        return writeDetector;
    }

    /** Counts the transaction as having written here, for a statement whose replies won't show that. */
    public void assumeWrite() {
        writeDetector.assumeWrite();
    }

    /** Keeps the connection with its session between statements. On release, it is reset to clear its state. */
    public void reserve() {
        reserved = true;
        needsReset = true;
    }

    public void unreserve() {
        reserved = false;
    }

    public boolean isReserved() {
        return reserved;
    }

    public boolean isBusy() {
        return backend.isOpen() && !backend.isIdle();
    }

    /** Queues the statement's cleanup in front of the next request. */
    void statementEnded() {
        cleanup.forEach(this::enqueueRequired);
        cleanup.clear();
        readLog = null;
        writeDetector.statementEnded();
    }

    /** As {@link #statementEnded}, but runs the cleanup now, so that temporary tables free their disk space. */
    void cleanUpAfterStatement() {
        boolean cleansNow = !cleanup.isEmpty() && !isUnusable() && !isBusy();
        statementEnded();
        if (!cleansNow) {
            return;
        }
        try {
            flush();
        } catch (SqlError e) {
            // The statement has its result, so it must not fail. The next statement reports the closed connection.
            backend.close();
        }
    }

    /** Encodes the proxy's own SQL in the character_set_client that the next statement runs under. */
    public byte[] encode(String sql) {
        return settings.clientCharset().encode(sql);
    }

    /** Sends without waiting for the reply. Any failure is deferred until {@link #read}. */
    public void send(Request request) {
        try {
            List<Parameter> parameters = request.parameters();
            if (parameters != null) {
                flush();
                backend.prepareUnder(settings.atPrepare());
                if (!cleanup.isEmpty()) {
                    backend.expectNewTables(request.sql(), parameters);
                }
            }
            backend.send(withQueued(request));
        } catch (SqlError e) {
            failure = e;
        }
    }

    public void send(String sql) {
        send(new Request(encode(sql), null));
    }

    /** Sends the statements as one multi-statement request, which stops at its first error. */
    public void send(List<String> statements) {
        send(Request.inTurn(statements.stream().map(this::encode).toList()));
    }

    public void logReads(@Nullable ReadLog log) {
        readLog = log;
    }

    /** For a query of the proxy's own, which is no part of what the client has read. */
    public void sendUnlogged(String sql) {
        repeat(new Request(encode(sql), null), settings, null);
    }

    /** Sends one request under other settings, and to another log. */
    void repeat(Request request, Settings under, @Nullable ReadLog log) {
        Settings wanted = settings;
        ReadLog own = readLog;
        settings = under;
        readLog = log;
        send(request);
        settings = wanted;
        readLog = own;
    }

    public Reply read() {
        SqlError early = failure;
        if (early != null) {
            failure = null;
            throw early;
        }
        try {
            for (; queuedStatements.awaitReply(); queuedStatements.answered()) {
                writeDetector.answered(backend.read().drain());
            }
            Reply reply = backend.read();
            if (reply instanceof Reply.Ok(OkPacket ok)) {
                writeDetector.answered(ok);
                answeredWithoutRows();
            }
            streaming = reply instanceof Reply.Rows rows ? rows : null;
            if (streaming != null) {
                streaming.onError(this::failed);
            }
            return reply;
        } catch (ServerError e) {
            throw failed(e);
        }
    }

    public Reply.Rows readRows() {
        return (Reply.Rows) read();
    }

    public OkPacket execute(String sql) {
        return execute(new Request(encode(sql), null));
    }

    public OkPacket execute(Request request) {
        send(request);
        return read().drain();
    }

    /** Runs a query of the proxy's own with a small result, and returns its rows as text cells. */
    public List<byte[] @Nullable []> query(String sql) {
        send(sql);
        List<byte[] @Nullable []> cells = new ArrayList<>();
        readRows().forEach(false, cells::add);
        return cells;
    }

    public StatementDescription describe(byte[] sql) {
        flush();
        queuedStatements.bypassed();
        backend.prepareUnder(settings.atPrepare());
        try {
            return backend.describe(sql);
        } catch (ServerError e) {
            throw failed(e);
        }
    }

    /** Fetches SHOW WARNINGS for the statement that ended with this packet, if the packet reports any. */
    public Diagnostics diagnostics(OkPacket end) {
        if (end.warnings() == 0) {
            return Diagnostics.NONE;
        }
        List<Warning> warnings = new ArrayList<>();
        sendUnlogged("SHOW WARNINGS LIMIT 65535");
        readRows().forEach(false, row -> {
            int code = Integer.parseInt(Row.ascii(row[1]));
            warnings.add(new Warning(Row.ascii(row[0]), code, names.message(code, requireNonNull(row[2]))));
        });
        return new Diagnostics(warnings, end.warnings());
    }

    public boolean hasQueued() {
        return !queuedStatements.isEmpty() || !queuedSettings.equals(settings);
    }

    /** As {@link #send}, for the queued statements alone. Requires {@link #hasQueued}. */
    public void sendQueued() {
        backend.send(takeQueued());
    }

    /** Runs the queued statements now. */
    public void flush() {
        if (hasQueued()) {
            sendQueued();
            read();
        }
    }

    /** Whether {@link #relay} can send the request without blocking. */
    public boolean canRelay(Request request) {
        if (request.parameters() != null) {
            backend.prepareUnder(settings.atPrepare());
        }
        return backend.canRelay(request);
    }

    /**
     * Call on the connection's event loop. The listener must pass each OK to {@link #skipsReply} and each error to
     * {@link #failed}. Before a prepared statement, queued statements run separately and fail to {@code
     * onEarlyFailure}.
     */
    public void relay(Request request, RelayListener listener, Consumer<SqlError> onEarlyFailure) {
        if (request.parameters() != null && hasQueued()) {
            relayQueued(early -> {
                if (early == null) {
                    relay(request, listener, onEarlyFailure);
                } else {
                    onEarlyFailure.accept(early);
                }
            });
            return;
        }
        try {
            backend.relay(withQueued(request), listener);
        } catch (ShardUnavailable lost) {
            onEarlyFailure.accept(lost);
        }
    }

    /** Runs the queued statements, then calls back with their error, or null. Call on the connection's event loop. */
    public void relayQueued(Consumer<@Nullable SqlError> then) {
        try {
            backend.relay(takeQueued(), new Acknowledgement(this, then));
        } catch (ShardUnavailable lost) {
            then.accept(lost);
        }
    }

    /** Records an OK, and returns true if it answers a queued statement and so isn't for the client. */
    public boolean skipsReply(OkPacket ok) {
        writeDetector.answered(ok);
        boolean skips = queuedStatements.awaitReply();
        if (skips) {
            queuedStatements.answered();
        } else {
            answeredWithoutRows();
        }
        return skips;
    }

    /** Records an error and rewrites it for the client. Closes the connection if a queued statement failed. */
    public ServerError failed(ServerError error) {
        writeDetector.failed(error);
        answeredWithoutRows();
        if (queuedStatements.failed()) {
            backend.close();
        }
        return names.error(error);
    }

    /** Reads and discards whatever is still to come, so that the connection can take another request. */
    public void settle() {
        try {
            if (streaming != null && !backend.isIdle()) {
                streaming.drain();
            }
            while (backend.isOpen() && !backend.isIdle()) {
                read().drain();
            }
        } catch (SqlError superseded) {
            // The statement has already failed for another reason.
            writeDetector.failed(superseded);
        }
        failure = null;
    }

    /**
     * Call before a KILL, from any thread: keeps the connection from being lent again. Returns false if the KILL must
     * not be sent, because the connection is released or closed and its thread id may be another session's.
     */
    synchronized boolean markKilled() {
        killed |= !released;
        return !released && backend.isOpen();
    }

    /** Whether the connection is closed, or a KILL may be on its way to it. */
    synchronized boolean isUnusable() {
        return killed || !backend.isOpen();
    }

    /**
     * Returns the connection to its pool without blocking. Required statements run in the background, and other queued
     * statements are dropped. The pool closes a connection that is mid-reply or in a transaction.
     */
    public void release() {
        synchronized (this) {
            released = true;
            if (killed) {
                backend.close();
            }
        }
        settings = queuedSettings;
        backend.observeRows(null);
        statementEnded();
        boolean ready = backend.isOpen() && backend.isIdle();
        if (ready && needsReset) {
            Thread.startVirtualThread(this::resetAndGiveBack);
        } else if (ready && queuedStatements.areRequired()) {
            backend.eventLoop().execute(() -> relayQueued(outcome -> pool.release(backend)));
        } else {
            pool.release(backend);
        }
    }

    private void resetAndGiveBack() {
        try {
            flush();
            backend.reset();
        } catch (SqlError e) {
            backend.close();
        } finally {
            pool.release(backend);
        }
    }

    private Request withQueued(Request request) {
        aboutToSend(request.first(), readLog);
        if (readLog != null) {
            readLog.sent(request, settings);
        }
        return queuedStatements.aheadOf(request);
    }

    private Request takeQueued() {
        aboutToSend(new byte[0], null);
        return queuedStatements.alone();
    }

    private void answeredWithoutRows() {
        if (loggedIn != null) {
            loggedIn.answeredWithoutRows();
            loggedIn = null;
        }
    }

    private void aboutToSend(byte[] sql, @Nullable ReadLog log) {
        loggedIn = log;
        backend.observeRows(log == null ? null : log::received);
        streaming = null;
        writeDetector.sent(sql);
        queueSettings();
        if (hasQueued()) {
            backend.attach(settings);
        }
    }
}
